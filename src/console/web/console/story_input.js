// An input for a story, topic or source, which suggests those that are live.

import { call } from "./api.js";
import { h } from "./dom.js";

/**
 * Fills the input's list of suggestions. It reads a module's whole pool, so it is not for polls.
 * @param {HTMLInputElement} input
 * @param {string} kind "item_id", "topic" or "source".
 * @param {string} module
 */
async function suggest(input, kind, module) {
  // Without suggestions the input still works.
  const { items } = await call("get_item_stats", { module }).catch(() => ({ items: [] }));
  const names = items.flatMap((item) => (kind === "topic" ? item.topics : item.source || []));
  const options =
    kind === "item_id"
      ? items.map(({ item_id, title }) => new Option(title, item_id))
      : [...new Set(names)].sort().map((name) => new Option(name));
  input.list?.replaceChildren(...options);
}

/**
 * @param {"item_id" | "topic" | "source"} kind Also the input's name.
 * @param {string} value
 * @param {string} module Where the suggestions come from.
 */
export function storyInput(kind, value, module) {
  const list = `suggestions-${kind}`;
  if (!document.getElementById(list)) document.body.append(h("datalist", { id: list }));
  let asked = false;
  const onfocus = (/** @type {Event} */ { target }) => {
    if (!asked) void suggest(/** @type {HTMLInputElement} */ (target), kind, module);
    asked = true;
  };
  const placeholder = kind === "item_id" && "Search headlines, or give an id";
  return h("input", { name: kind, value, list, onfocus, placeholder, autocomplete: "off" });
}
