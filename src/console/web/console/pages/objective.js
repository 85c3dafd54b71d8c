// What a module aims for, and what one objective costs in another.

import { call } from "../api.js";
import { chart, colour, LEGEND } from "../charts.js";
import { modulePicker, picker } from "../controls.js";
import { h } from "../dom.js";
import { figure, percent, words } from "../format.js";
import { bar } from "../marks.js";
import { badge, columns, empty, heading, panel, table } from "../widgets.js";

const NAMES = new Map([
  ["click", "Clicks"],
  ["dwell", "Seconds read"],
  ["share", "Shares"],
  ["comment", "Comments"],
  ["like", "Likes"],
]);
const nameOf = (/** @type {string} */ event) => NAMES.get(event) ?? words(event);

/** @param {Constraint} constraint */
function meter({ text, target, achieved, is_infeasible }) {
  const verdict = is_infeasible
    ? badge("Cannot be met", "bad")
    : achieved === undefined && badge("No traffic yet");
  return h(
    "li",
    {},
    h("p", {}, words(text), " ", verdict),
    bar(achieved ?? 0, target),
    achieved !== undefined &&
      h("small", {}, `${percent(achieved)} lately, against ${percent(target)}`),
  );
}

/**
 * @param {Replies["get_trade_off"]} tradeOff
 * @param {string} first
 * @param {string} second
 */
function curve({ points, current }, first, second) {
  const place = (/** @type {TradeOffPoint} */ point) => ({ x: point.first, y: point.second });
  const axis = (/** @type {string} */ event) => ({
    title: { display: true, text: `${nameOf(event)} per 1,000 lists` },
    grace: "8%",
    ticks: { maxTicksLimit: 7 },
  });
  const now = {
    label: "Now",
    data: current ? [place(current)] : [],
    backgroundColor: colour("accent"),
    pointRadius: 7,
    pointStyle: "rectRot",
  };
  const best = {
    label: "The best that can be had",
    data: points.map(place),
    showLine: true,
    borderColor: colour("data"),
    backgroundColor: colour("data"),
    borderWidth: 2,
  };
  const [start, end] = [points[0], points[points.length - 1]];
  const [a, b] = [nameOf(first).toLowerCase(), nameOf(second).toLowerCase()];
  const summary =
    start.second > 0 && end.second > start.second
      ? `From end to end: +${percent(end.second / start.second - 1, 0)} in ${b}, for −${percent(1 - end.first / start.first, 0)} in ${a}.`
      : `For now, the same lists are best for both ${a} and ${b}.`;
  const options = { plugins: { legend: LEGEND }, scales: { x: axis(first), y: axis(second) } };
  return [
    h("p.sentence", {}, summary),
    h(
      "div.tall",
      {},
      chart(summary, { type: "scatter", data: { datasets: [now, best] }, options }),
    ),
  ];
}

/** @param {import("../view.js").View} view */
async function tradeOff({ module, params }) {
  const events = [...new Set(["click", ...module.outcomes])];
  if (events.length < 2) {
    return empty(
      "There is nothing to trade clicks for yet. Report dwell, shares or revenue after clicks.",
    );
  }
  /** @type {(among: string[], ...wishes: (string | null)[]) => string} */
  const choose = (among, ...wishes) =>
    wishes.find((wish) => wish && among.includes(wish)) ?? among[0];
  /** @type {(among: string[]) => [string, string][]} */
  const choices = (among) => among.map((event) => [event, nameOf(event)]);
  const first = choose(events, params.get("first"));
  const rest = events.filter((event) => event !== first);
  const second = choose(rest, params.get("second"), "dwell");
  const reply = await call("get_trade_off", { module: module.name, first, second });
  return [
    h(
      "form.controls",
      {},
      picker("Give up", "first", choices(events), first),
      picker("For", "second", choices(rest), second),
    ),
    reply.points.length ? curve(reply, first, second) : empty("There are no lists to go by yet."),
  ];
}

/** @param {import("../view.js").View} view */
export async function objectivePage(view) {
  const { objective, constraints } = view.module;
  return [
    heading(
      "Objective",
      "What a module aims for is set in lede’s config file.",
      modulePicker(view),
    ),
    columns(panel("Trade-off", "Predicted from the latest requests", await tradeOff(view)), [
      panel(
        "It maximises",
        "",
        table(
          Object.entries(objective).sort(),
          ([event]) => event,
          {
            Outcome: ([event]) => nameOf(event),
            Weight: ([, weight]) => figure(weight),
          },
          "Clicks.",
        ),
      ),
      panel(
        "Constraints",
        "",
        constraints.length
          ? h("ul.meters", {}, constraints.map(meter))
          : empty("No floor or quota is set."),
      ),
    ]),
  ];
}
