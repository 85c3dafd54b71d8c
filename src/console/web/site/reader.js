// The person at this browser, and what the site tells lede about them.

import { call } from "../console/api.js";

const KEY = "lede.sample-reader";

export function readerId() {
  const id = localStorage.getItem(KEY) ?? `visitor-${Math.random().toString(36).slice(2, 8)}`;
  localStorage.setItem(KEY, id);
  return id;
}

export const forgetReader = () => localStorage.removeItem(KEY);

/**
 * Fills the modules of one page, with no story twice.
 * @param {{module: string, count: number, context_item_id?: string}[]} modules
 */
export async function recommend(...modules) {
  const device = matchMedia("(max-width: 640px)").matches ? "phone" : "desktop";
  const visit = { user_id: readerId(), attributes: { device, segment: "member" }, explain: true };
  const requests = modules.map((module) => ({ ...module, ...visit }));
  const { responses } = await call("batch_recommend", { requests, distinct: true });
  for (const { error } of responses) if (error) throw new Error(error.message);
  return responses;
}

/**
 * Reports that a story was opened, and later how long it was read for.
 * @param {string} item_id
 * @param {string | null} decision_id Of the list that led here, if one did.
 */
export async function reportReading(item_id, decision_id) {
  const read = { type: "read", item_id, user_id: readerId(), time: new Date() };
  if (!decision_id) return call("feedback", { events: [read] });
  const opened = Date.now();
  window.addEventListener("pagehide", () => {
    const dwell = { type: "dwell", item_id, decision_id, value: (Date.now() - opened) / 1000 };
    // With the page gone, there is nobody to tell of a failure.
    call("feedback", { events: [dwell] }).catch(() => {});
  });
  return call("feedback", { events: [{ type: "click", item_id, decision_id }, read] });
}
