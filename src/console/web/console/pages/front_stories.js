// The front page's table of stories.

import { h } from "../dom.js";
import { counted, moment, percent, whole } from "../format.js";
import { startTest } from "../headline_tests.js";
import { coarsen, direction, range, sparkline } from "../marks.js";
import { removeRule, standingOf, steeringButtons } from "../rule_dialog.js";
import { ACTIONS } from "../rule_form.js";
import { badge, headline, rowButton, stacked, table } from "../widgets.js";
import { ctrInterval } from "./front_traffic.js";

/**
 * @typedef {object} Row
 * @property {ItemStats} item
 * @property {{number: number, reason: ListedItem["explanation"]}} [slot]
 * @property {StoryTraffic} [history]
 * @property {number} [goneSince] When it was last shown, if that was not lately.
 * @property {Rule[]} rules Those that name the story.
 */

// With less of the busiest step's traffic, a step's click rate is mostly chance.
const LEAST_TRAFFIC = 0.1;

/**
 * Over the time in which the story was shown.
 * @param {Series} series
 */
function ctrLine({ impressions, clicks }) {
  const least = LEAST_TRAFFIC * Math.max(...impressions);
  const isBusy = (/** @type {number} */ shown) => shown > least;
  const ends = [impressions.findIndex(isBusy), impressions.findLastIndex(isBusy) + 1];
  const clicked = coarsen(clicks.slice(...ends));
  const shown = coarsen(impressions.slice(...ends));
  return sparkline(shown.map((count, i) => (isBusy(count) ? clicked[i] / count : NaN)));
}

/** @param {Rule} rule */
function ruleChip(rule) {
  const label = Object.entries(ACTIONS).find(([action]) => action === rule.action)?.[1];
  const hint = `Remove rule: ${rule.text}`;
  return h(
    "button.badge.rule",
    { "data-key": rule.id, title: hint, "aria-label": hint, onclick: () => removeRule(rule) },
    `${label} by ${rule.author} ✕`,
  );
}

/**
 * @param {Row} row
 * @param {import("../view.js").View} view
 */
function storyCell({ item, slot, goneSince, rules }, view) {
  const live = rules.filter((rule) => standingOf(rule, view.overview) === "In force");
  const reason = slot?.reason?.reason !== "item" && !live.length && slot?.reason?.text;
  const canTest = item.title && !item.variants.length;
  return h(
    "div.story",
    {},
    slot && h("span.slot", {}, `${slot.number}`),
    h(
      "div",
      {},
      headline(item),
      h(
        "p.meta",
        {},
        h("span", {}, [item.topics[0], item.source, reason].filter(Boolean).join(" · ")),
        goneSince !== undefined && badge(`Last shown ${moment(goneSince)}`),
        item.variants.length > 0 && badge("Headline test"),
        live.map(ruleChip),
      ),
      h(
        "p.actions",
        {},
        steeringButtons(item, view),
        canTest && rowButton("Test", item.title, () => startTest(item, view.module.name)),
      ),
    ),
  );
}

/**
 * @param {Row[]} rows
 * @param {number} top The click rate at the end of every row's scale.
 * @param {import("../view.js").View} view
 * @param {string} ifEmpty
 */
export function storyTable(rows, top, view, ifEmpty) {
  /** @type {(cell: (t: Traffic, story: StoryTraffic) => import("../dom.js").Child) => (row: Row) => import("../dom.js").Child} */
  const ifShown =
    (cell) =>
    ({ history }) =>
      history?.traffic?.impressions ? cell(history.traffic, history) : "–";
  const cells = {
    Story: (/** @type {Row} */ row) => storyCell(row, view),
    "Click rate": ifShown((traffic) => [
      h("b", {}, percent(traffic.ctr)),
      range(ctrInterval(traffic), 0, top),
      h("small", {}, `${percent(traffic.ctr_low)} to ${percent(traffic.ctr_high)}`),
    ]),
    Impressions: ifShown(({ impressions, clicks }) =>
      stacked(whole(impressions), counted(clicks, "click")),
    ),
    Trend: ifShown((_, { series, trend }) => [
      series && ctrLine(series),
      h("small", {}, direction(trend)),
    ]),
  };
  return table(rows, (row) => row.item.item_id, cells, ifEmpty);
}
