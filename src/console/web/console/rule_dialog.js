// Making, changing and removing rules. None is applied until its cost has been shown.

import { call, messageOf } from "./api.js";
import { notify, openDialog, valuesOf } from "./dialog.js";
import { byId, h, patch } from "./dom.js";
import { editorName } from "./editor.js";
import { counted, percent } from "./format.js";
import { ACTIONS, ruleFields, ruleOf, showRelevantFields } from "./rule_form.js";
import { redraw } from "./view.js";
import { rowButton } from "./widgets.js";

const TYPING_PAUSE_MS = 250;

/** @param {RuleCost} cost */
function describeCost(cost) {
  if (!cost.item_count) {
    const why =
      "Check the name. If the story has expired, or is not yet published, nothing changes.";
    return h(
      "li",
      {},
      h("b", {}, "Covers no live story"),
      ` in ${cost.module}`,
      h("small", {}, why),
    );
  }
  const share = Math.abs(cost.lost_click_share);
  const daily = Math.abs(cost.lost_clicks_per_day);
  const verb = cost.lost_click_share > 0 ? "Costs" : "Gains";
  const perDay = daily >= 1 && `, about ${counted(Number(daily.toPrecision(2)), "click")} a day`;
  const basis = cost.request_count
    ? `Changes ${percent(cost.changed_share, 0)} of the latest ${counted(cost.request_count, "list")}.`
    : "There are no requests to go by, so this is for a new reader.";
  return h(
    "li",
    {},
    share < 0.0005
      ? h("b", {}, "No cost in clicks")
      : h("b", {}, `${verb} ${percent(share)} of clicks`),
    ` in ${cost.module}`,
    perDay,
    h("small", {}, `Covers ${counted(cost.item_count, "live story", "live stories")}. ${basis}`),
  );
}

/**
 * @param {Partial<Rule>} start With an id, the rule to replace.
 * @param {Overview} overview
 */
export function editRule(start, overview) {
  // With an id of its own, a rule that is sent twice is made once.
  const draft = { ...start, id: start.id ?? Math.random().toString(36).slice(2) };
  const preview = h("div.preview", { "aria-live": "polite" });
  const { form, button } = openDialog({
    title: start.id ? "Edit rule" : "New rule",
    body: [ruleFields(draft, overview), preview],
    action: "Apply rule",
    submit: async (values) => {
      const request = { rule: ruleOf(values, draft), author: await editorName() };
      notify(`Applied: ${(await call("put_rule", request)).rule.text}`);
    },
  });

  let timer = 0;
  /** @param {number} turn */
  async function showCost(turn) {
    const values = valuesOf(form);
    if (!values[values.kind].trim()) {
      return patch(
        preview,
        h("p.hint", {}, "Say what it applies to, and its cost will show here."),
      );
    }
    try {
      const { text, costs } = await call("preview_rule", { rule: ruleOf(values, draft) });
      if (turn !== timer) return;
      patch(preview, h("p", {}, text), h("ul", {}, costs.map(describeCost)));
      button.disabled = false;
    } catch (error) {
      if (turn === timer) patch(preview, h("p.problem", {}, messageOf(error)));
    }
  }
  /** @param {number} delay */
  function onChange(delay) {
    showRelevantFields(form);
    button.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => showCost(timer), delay);
  }
  form.addEventListener("input", ({ target }) => {
    if (target !== form.elements.namedItem("note")) onChange(TYPING_PAUSE_MS);
  });
  onChange(0);
}

/** @param {Rule} rule */
export async function removeRule({ id, text }) {
  try {
    await call("delete_rule", { id, author: await editorName() });
    notify(`Removed: ${text}`);
    // The button that had the focus is about to go.
    byId("page").focus({ preventScroll: true });
  } catch (error) {
    notify(messageOf(error));
  }
  redraw();
}

/**
 * Pin, Boost, Bury and Block, for one story.
 * @param {{item_id: string, title: string, topics?: string[], source?: string}} story
 * @param {import("./view.js").View} view
 */
export function steeringButtons({ item_id, title, topics, source }, { overview, module }) {
  return /** @type {const} */ (["PIN", "BOOST", "BURY", "BLOCK"]).map((action) => {
    const draft = { action, item_id, topic: topics?.[0], source };
    // A story that must not be seen must not be seen anywhere.
    const where = action === "BLOCK" ? "" : module.name;
    return rowButton(ACTIONS[action], title || item_id, () =>
      editRule({ ...draft, module: where }, overview),
    );
  });
}

/**
 * @param {Rule} rule
 * @param {Overview} overview
 */
export function standingOf({ start_time, end_time }, { time }) {
  if (end_time && Date.parse(end_time) <= Date.parse(time)) return "Ended";
  return start_time && Date.parse(start_time) > Date.parse(time) ? "Scheduled" : "In force";
}
