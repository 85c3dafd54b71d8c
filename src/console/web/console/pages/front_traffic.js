// The front page's traffic over time, and by kind of reader.

import { chart, colour, LEGEND } from "../charts.js";
import { h } from "../dom.js";
import { clock, percent, span, whole, words } from "../format.js";
import { range } from "../marks.js";
import { changeView } from "../view.js";
import { empty, panel, table } from "../widgets.js";

const SLICES_SHOWN = 6;

/** @param {Slice} slice */
export const sliceKey = ({ attribute, value }) => `${attribute}=${value}`;

/** @param {string} key */
export function sliceOf(key) {
  const at = key.indexOf("=");
  return at < 0 ? undefined : { attribute: key.slice(0, at), value: key.slice(at + 1) };
}

/** @param {Traffic} traffic */
export const ctrInterval = ({ ctr, ctr_low, ctr_high }) => ({
  estimate: ctr,
  low: ctr_low,
  high: ctr_high,
});

/** @param {TrafficReport} report */
export function trafficChart({ start_time, step, traffic, series }) {
  if (!series || !traffic?.impressions)
    return panel("Over time", "", empty("No traffic in this period."));
  const { impressions, clicks } = series;
  const seconds = parseFloat(step);
  const line = {
    type: "line",
    label: "Click rate (%)",
    data: impressions.map((shown, i) => (shown ? (100 * clicks[i]) / shown : null)),
    borderColor: colour("data"),
    backgroundColor: colour("data"),
    borderWidth: 2,
    // A lone step has no line.
    pointRadius: impressions.map((_, i) => (impressions[i - 1] || impressions[i + 1] ? 0 : 3)),
  };
  const bars = {
    label: "Impressions",
    data: impressions.map(Math.round),
    yAxisID: "volume",
    backgroundColor: colour("line"),
  };
  const config = {
    type: "bar",
    data: {
      labels: impressions.map((_, i) => clock(Date.parse(start_time) + 1000 * seconds * i)),
      datasets: [line, bars],
    },
    options: {
      interaction: { mode: "index", intersect: false },
      plugins: { legend: LEGEND },
      scales: {
        x: { grid: { display: false }, ticks: { maxTicksLimit: 4, maxRotation: 0 } },
        y: {
          beginAtZero: true,
          ticks: { maxTicksLimit: 5, callback: (/** @type {number} */ y) => `${y}%` },
        },
        volume: { display: false, max: 2.5 * Math.max(...impressions) },
      },
    },
  };
  return panel(
    "Over time",
    `In steps of ${span(seconds)}`,
    chart("Click rate and impressions over time", config),
  );
}

/**
 * @param {TrafficReport} report
 * @param {Overview} overview
 */
export function breakdowns({ slices }, overview) {
  const top = 1.2 * Math.max(...slices.map(({ traffic }) => traffic.ctr), 0.001);
  const attributes = [...new Set(slices.map(({ slice }) => slice.attribute))];
  const tables = attributes.map((attribute) =>
    table(
      slices.filter(({ slice }) => slice.attribute === attribute).slice(0, SLICES_SHOWN),
      ({ slice }) => slice.value,
      {
        [words(attribute)]: ({ slice }) =>
          h("button.link", { onclick: () => changeView({ slice: sliceKey(slice) }) }, slice.value),
        "Click rate": ({ traffic }) =>
          h("span.beside", {}, range(ctrInterval(traffic), 0, top), percent(traffic.ctr)),
        Impressions: ({ traffic }) => whole(traffic.impressions),
      },
    ),
  );
  const hint = `Readers are grouped by these attributes of their requests: ${overview.breakdowns.join(", ")}.`;
  return panel("Who clicks", "", tables.length ? tables : empty(hint));
}
