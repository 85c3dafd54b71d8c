// Forms that open over the page, and the notices that they leave.

import { messageOf } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { redraw } from "./view.js";

const NOTICE_MS = 6000;
let noticeTimer = 0;

/** @param {string} text */
export function notify(text) {
  patch(byId("notice"), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => patch(byId("notice")), NOTICE_MS);
}

/** @param {HTMLFormElement} form */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/**
 * The dialog closes once `submit` succeeds, and shows the reason if it throws.
 * @param {object} options
 * @param {string} options.title
 * @param {import("./dom.js").Child} options.body
 * @param {string} options.action The label of the button that submits.
 * @param {(values: Record<string, string>) => Promise<unknown>} options.submit
 */
export function openDialog({ title, body, action, submit }) {
  const problem = h("p.problem", { role: "alert" });
  const button = /** @type {HTMLButtonElement} */ (h("button.primary", {}, action));
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = /** @type {HTMLFormElement} */ (
    h("form", {}, h("h2", {}, title), body, problem, h("footer", {}, button, cancel))
  );
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title }, form));

  form.oninput = () => patch(problem);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit(valuesOf(form));
      dialog.close();
      redraw();
    } catch (error) {
      patch(problem, messageOf(error));
    }
    form.ariaBusy = null;
  };
  const closed = new Promise((resolve) => (dialog.onclose = () => resolve(dialog.remove())));
  document.body.append(dialog);
  dialog.showModal();
  return { form, button, closed };
}
