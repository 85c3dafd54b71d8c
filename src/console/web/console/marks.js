// Drawings small enough for a table's cell. The figures beside them say the same in words.

import { h } from "./dom.js";

/**
 * @param {string} kind
 * @param {Node[]} shapes
 */
const drawing = (kind, ...shapes) => h(`svg.mark.${kind}`, { "aria-hidden": "true" }, shapes);

/** @param {number} share */
const across = (share) => `${(100 * Math.min(1, Math.max(0, share || 0))).toFixed(1)}%`;

/**
 * @param {number} share From 0 to 1.
 * @param {number} [goal] Where to draw a tick.
 */
export function bar(share, goal) {
  const box = { y: 3, height: 6, rx: 3 };
  const tick =
    goal === undefined ? [] : [h("line", { x1: across(goal), x2: across(goal), y2: 12 })];
  return drawing(
    "bar",
    h("rect.track", { ...box, width: "100%" }),
    h("rect", { ...box, width: across(share) }),
    ...tick,
  );
}

/**
 * An estimate in its interval, on a scale from `min` to `max`, with a tick at 0 if that is inside.
 * @param {Interval} interval
 * @param {number} min
 * @param {number} max
 */
export function range({ estimate, low, high }, min, max) {
  const at = (/** @type {number} */ value) => across((value - min) / (max - min));
  return drawing(
    "range",
    h("rect.track", { y: 5, height: 2, width: "100%" }),
    h("line.interval", { x1: at(low), x2: at(high), y1: 6, y2: 6 }),
    ...(min < 0 ? [h("line", { x1: at(0), x2: at(0), y2: 12 })] : []),
    h("circle", { cx: at(estimate), cy: 6, r: 3.5 }),
  );
}

const SPARK_POINTS = 12;

/**
 * Averages runs of steps, to leave as many points as a small line can show.
 * @param {number[]} values
 */
export function coarsen(values) {
  const width = Math.ceil(values.length / SPARK_POINTS) || 1;
  return Array.from({ length: Math.ceil(values.length / width) }, (_, point) => {
    const run = values.slice(point * width, (point + 1) * width);
    return run.reduce((a, b) => a + b) / run.length;
  });
}

/** @param {number[]} values Oldest first. The line passes over any that is NaN. */
export function sparkline(values) {
  const top = Math.max(...values.filter(Number.isFinite)) || 1;
  const points = values.flatMap((value, i) =>
    Number.isFinite(value)
      ? `${((80 * i) / (values.length - 1 || 1)).toFixed(1)},${(21 - (20 * value) / top).toFixed(1)}`
      : [],
  );
  return drawing("spark", h("polyline", { points: points.join(" ") }));
}

/** @param {number} score In standard errors. */
export function direction(score) {
  if (score > 2) return h("span.up", {}, "▲ Rising");
  return score < -2 ? h("span.down", {}, "▼ Falling") : h("span", {}, "Steady");
}
