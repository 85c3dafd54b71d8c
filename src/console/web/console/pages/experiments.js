// Experiments, and the intervals of their arms.

import { call } from "../api.js";
import { picker } from "../controls.js";
import { h } from "../dom.js";
import { figure, moment, percent, signed, whole, words } from "../format.js";
import { range } from "../marks.js";
import { badge, empty, heading, panel, stacked, table } from "../widgets.js";

const nameOf = (/** @type {string} */ metric) =>
  metric === "ctr" ? "Click rate" : `${words(metric)} per reader`;

/**
 * @param {Arm} arm
 * @param {Experiment} experiment
 */
function verdict(arm, { arms, promoted_arm, split_is_off }) {
  if (arm.name === promoted_arm) return badge("Promoted", "rule");
  if (arm === arms[0]) return badge("Control");
  if (arm.verdict === "UNDECIDED") return badge(split_is_off ? "No verdict" : "Undecided");
  return arm.verdict === "BETTER" ? badge("Better", "good") : badge("Worse", "bad");
}

/**
 * @param {Experiment} experiment
 * @param {string} name The metric to show.
 */
function armTable(experiment, name) {
  const { arms, goal } = experiment;
  const metricOf = (/** @type {Arm} */ arm) => arm.metrics.find((metric) => metric.name === name);
  const format = name === "ctr" ? (/** @type {number} */ rate) => percent(rate, 2) : figure;
  const gap = (/** @type {number} */ value) =>
    signed(value, name === "ctr" ? (size) => (100 * size).toFixed(2) : figure);
  const ends = arms
    .flatMap((arm) => metricOf(arm)?.difference ?? [])
    .flatMap(({ low, high }) => [-low, high]);
  const reach = 1.1 * Math.max(0, ...ends);
  return table(arms, (arm) => arm.name, {
    Arm: (arm) => stacked(arm.name, `${percent(arm.share, 0)} of readers`),
    Readers: (arm) => whole(arm.reader_count),
    [nameOf(name)]: (arm) => {
      const { value = 0, interval } = metricOf(arm) ?? {};
      return stacked(
        format(value),
        interval ? `${format(interval.low)} to ${format(interval.high)}` : "Too early",
      );
    },
    "Against the control": (arm) => {
      const difference = metricOf(arm)?.difference;
      if (!difference) return "–";
      return [
        h("b", {}, gap(difference.estimate), name === "ctr" && " pts"),
        h("span.long", {}, range(difference, -reach, reach)),
        h("small", {}, `${gap(difference.low)} to ${gap(difference.high)}`),
      ];
    },
    [name === goal ? "Verdict" : `Verdict on ${nameOf(goal).toLowerCase()}`]: (arm) =>
      verdict(arm, experiment),
  });
}

/** @param {import("../view.js").View} view */
export async function experimentsPage({ params }) {
  const { experiments } = await call("list_experiments");
  const metrics = new Set(
    experiments.flatMap(({ arms }) => arms.flatMap((arm) => arm.metrics.map(({ name }) => name))),
  );
  const chosen = [...metrics].find((name) => name === params.get("metric")) ?? "";
  const panels = experiments.map((experiment) => {
    const { name, module, start_time, end_time, goal, warnings } = experiment;
    return panel(
      `${words(name)}, in ${module}`,
      end_time
        ? `Ran from ${moment(start_time)} to ${moment(end_time)}`
        : `Running since ${moment(start_time)}`,
      warnings.map((warning) => h("p.problem", {}, warning)),
      armTable(experiment, chosen || goal),
    );
  });
  /** @type {[string, string][]} */
  const choices = [...metrics].map((name) => [name, nameOf(name)]);
  return [
    heading(
      "Experiments",
      "The 95% intervals hold however often you look.",
      metrics.size > 0 &&
        picker("Measure", "metric", [["", "Each one’s goal"], ...choices], chosen),
    ),
    panels.length
      ? panels
      : panel(
          "No experiments yet",
          "",
          empty(
            "Give a module an experiment in lede’s config file, and its arms are compared here.",
          ),
        ),
  ];
}
