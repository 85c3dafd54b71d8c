// The name that this browser's changes are recorded under.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { field } from "./controls.js";

const KEY = "lede.editor";

export const knownName = () => localStorage.getItem(KEY) ?? "";

export function askName() {
  const input = { name: "editor", value: knownName(), required: true, pattern: ".*\\S.*" };
  return openDialog({
    title: "Who is making changes?",
    body: field(
      "Your name",
      h("input", { ...input, maxlength: 60, autocomplete: "name" }),
      "Other editors see it beside your rules. This browser will remember it.",
    ),
    action: "Save",
    submit: async (values) => localStorage.setItem(KEY, values.editor.trim()),
  }).closed;
}

/** Asks the first time, and throws if the editor will not say. */
export async function editorName() {
  if (!knownName()) await askName();
  if (!knownName()) throw new Error("Nothing was changed: a change needs your name.");
  return knownName();
}
