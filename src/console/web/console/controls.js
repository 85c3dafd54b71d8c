// Labelled inputs, and the pickers that change what a page shows.

import { valuesOf } from "./dialog.js";
import { h } from "./dom.js";
import { span } from "./format.js";
import { changeView } from "./view.js";

/** @typedef {string | [value: string, label: string]} Choice */

/**
 * @param {string} label
 * @param {import("./dom.js").Child} control
 */
export const field = (label, control, hint = "") =>
  h(
    "label.field",
    { "data-key": label },
    h("span", {}, label),
    control,
    hint && h("small", {}, hint),
  );

/**
 * @param {Record<string, unknown>} attributes
 * @param {Choice[]} choices
 * @param {string} chosen
 */
export function select(attributes, choices, chosen) {
  const options = choices.map((choice) => {
    const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value, "data-key": value, selected: value === chosen }, label);
  });
  return h("select", attributes, options);
}

/**
 * A list that sets one parameter of the address.
 * @param {string} label
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} chosen
 */
export function picker(label, name, choices, chosen) {
  const onchange = (/** @type {Event} */ event) =>
    changeView({ [name]: /** @type {HTMLSelectElement} */ (event.target).value });
  return field(label, select({ name, onchange }, choices, chosen));
}

/**
 * A form whose values go into the address.
 * @param {import("./dom.js").Children} controls
 */
export function queryForm(...controls) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    changeView(valuesOf(/** @type {HTMLFormElement} */ (event.target)));
  };
  return h("form.controls", { onsubmit }, controls);
}

/** @param {import("./view.js").View} view */
export const modulePicker = ({ overview, module }) =>
  picker(
    "Module",
    "module",
    overview.modules.map(({ name }) => name),
    module.name,
  );

/**
 * The period that the address asks for, in seconds, and a picker for it.
 * @param {URLSearchParams} params
 * @param {number[]} offered In minutes.
 * @param {number} usual
 */
export function periodOf(params, offered, usual) {
  const minutes = offered.find((minutes) => minutes === Number(params.get("minutes"))) ?? usual;
  /** @type {Choice[]} */
  const choices = offered.map((n) => [`${n}`, `Last ${span(60 * n).replace(/^1 /, "")}`]);
  return { seconds: 60 * minutes, picker: picker("Period", "minutes", choices, `${minutes}`) };
}
