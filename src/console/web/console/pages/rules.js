// The editors' rules, and who changed what.

import { call } from "../api.js";
import { h } from "../dom.js";
import { counted, moment, whole } from "../format.js";
import { bar } from "../marks.js";
import { editRule, removeRule, standingOf } from "../rule_dialog.js";
import { changeView } from "../view.js";
import { badge, columns, empty, heading, panel, rowButton, table } from "../widgets.js";

const FEW_CHANGES = 15;

/** @param {Rule} rule */
function progress({ action, impression_count, min_impressions }) {
  if (action !== "GUARANTEE") return undefined;
  const [shown, promised] = [Number(impression_count), Number(min_impressions)];
  return promised
    ? h("p.meta", {}, bar(shown / promised), `${whole(shown)} of ${whole(promised)} impressions`)
    : h("p.meta", {}, `${counted(shown, "impression")} so far`);
}

/**
 * @param {Rule[]} rules
 * @param {Overview} overview
 */
const ruleTable = (rules, overview) =>
  table(
    rules.toReversed(),
    (rule) => rule.id,
    {
      Rule: (rule) => [
        h("p.sentence", {}, rule.text),
        rule.note && h("p.reason", {}, rule.note),
        progress(rule),
        h(
          "p.actions",
          {},
          rowButton("Edit", rule.text, () => editRule(rule, overview)),
          rowButton("Remove", rule.text, () => removeRule(rule)),
        ),
      ],
      Status: (rule) => {
        const standing = standingOf(rule, overview);
        return badge(standing, standing === "In force" ? "good" : "plain");
      },
      When: ({ start_time, end_time }) => [
        start_time && h("small", {}, `From ${moment(start_time)}`),
        h("small", {}, end_time ? `Until ${moment(end_time)}` : "Until removed"),
      ],
      By: (rule) => [h("span.name", {}, rule.author), h("small", {}, moment(rule.update_time))],
    },
    "No rules: lede is choosing on its own. Pin, boost, bury or block a story, topic or source, or guarantee it impressions.",
  );

/**
 * @param {Replies["list_rules"]} listing
 * @param {import("../view.js").View} view
 */
function history({ rules, changes }, { overview, params }) {
  if (!changes.length) return empty("Nobody has changed a rule yet.");
  const shown = params.has("all") ? changes : changes.slice(0, FEW_CHANGES);
  const entries = shown.map(({ rule, is_deletion }) =>
    h(
      "li",
      { "data-key": rule.id + rule.update_time },
      h(
        "small",
        {},
        h("b", {}, rule.author),
        is_deletion ? " removed" : " applied",
        ` · ${moment(rule.update_time)}`,
      ),
      h(is_deletion ? "s" : "span", {}, rule.text),
      is_deletion &&
        !rules.some(({ id }) => id === rule.id) &&
        h(
          "p.actions",
          {},
          rowButton("Restore", rule.text, () => editRule(rule, overview)),
        ),
    ),
  );
  return [
    h("ol.history", {}, entries),
    shown.length < changes.length &&
      h("button.more", { onclick: () => changeView({ all: "yes" }) }, `Show all ${changes.length}`),
  ];
}

/** @param {import("../view.js").View} view */
export async function rulesPage(view) {
  const listing = await call("list_rules");
  const onclick = () => editRule({ module: view.module.name }, view.overview);
  return [
    heading(
      "Rules",
      "A rule acts from the next request. You see its cost in clicks before you apply it.",
      h("button.primary", { type: "button", onclick }, "New rule"),
    ),
    columns(
      panel("All rules", "Newest first", ruleTable(listing.rules, view.overview)),
      panel("History", "", history(listing, view)),
    ),
  ];
}
