// The pieces that pages are made of.

import { h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} title
 * @param {string} summary
 * @param {Child[]} controls
 */
export const heading = (title, summary, ...controls) =>
  h(
    "div.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p", {}, summary)),
    h("form.controls", {}, controls),
  );

/**
 * @param {string} title
 * @param {string} note
 * @param {Child[]} content
 */
export const panel = (title, note, ...content) =>
  h(
    "section.panel",
    { "data-key": title },
    h("header", {}, h("h2", {}, title), note && h("p", {}, note)),
    content,
  );

/**
 * @param {Child} wide
 * @param {Child} narrow
 */
export const columns = (wide, narrow) =>
  h("div.columns", {}, h("div", {}, wide), h("div", {}, narrow));

/** @param {string} text */
export const empty = (text) => h("p.empty", {}, text);

/** @param {[label: string, value: string, note?: string][]} figures */
export const tiles = (figures) =>
  h(
    "dl.tiles",
    {},
    figures.map(([label, value, note]) =>
      h("div", {}, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note))),
    ),
  );

/**
 * @param {string} text
 * @param {"plain" | "good" | "bad" | "rule"} tone
 */
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, {}, text);

/** A figure with a smaller line below it. */
export const stacked = (/** @type {Child} */ main, /** @type {Child} */ note) => [
  h("b", {}, main),
  h("small", {}, note),
];

/**
 * The first column names each row. On a phone, the others go below it under their own labels.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {Record<string, (row: Row) => Child>} cells By heading.
 * @param {string} ifEmpty
 */
export function table(rows, keyOf, cells, ifEmpty = "") {
  if (!rows.length) return empty(ifEmpty);
  const headings = Object.keys(cells).map((text) => h("th", { scope: "col" }, text));
  const body = rows.map((row) =>
    h(
      "tr",
      { "data-key": keyOf(row) },
      Object.entries(cells).map(([label, cell], column) =>
        column ? h("td", { "data-label": label }, cell(row)) : h("th", { scope: "row" }, cell(row)),
      ),
    ),
  );
  const style = headings.length > 3 ? "table.wide" : "table";
  return h(style, {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body));
}

/**
 * A story's title, as a link only if its address is on the web.
 * @param {{item_id: string, title: string, url: string}} story
 */
export function headline({ item_id, title, url }) {
  return /^https?:\/\//i.test(url)
    ? h(
        "a.headline",
        { href: url, target: "_blank", rel: "noreferrer", dir: "auto" },
        title || item_id,
      )
    : h("span.headline", { dir: "auto" }, title || item_id);
}

/**
 * A small button in a row.
 * @param {string} label
 * @param {string} subject What it acts on, for those who cannot see the row.
 * @param {() => unknown} onclick
 */
export const rowButton = (label, subject, onclick) =>
  h("button.small", { type: "button", onclick, "aria-label": `${label}: ${subject}` }, label);
