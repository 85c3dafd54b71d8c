// The fields of a rule, and the rule that they describe.

import { field, select } from "./controls.js";
import { valuesOf } from "./dialog.js";
import { h } from "./dom.js";
import { formatAttributes, parseAttributes } from "./format.js";
import { storyInput } from "./story_input.js";

export const ACTIONS = {
  PIN: "Pin",
  BOOST: "Boost",
  BURY: "Bury",
  BLOCK: "Block",
  GUARANTEE: "Guarantee",
};

/** As a datetime-local input holds it. */
function localTime(time = "") {
  if (!time) return "";
  const date = new Date(time);
  return new Date(+date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 16);
}

/**
 * Fields that `showRelevantFields` shows only while the control `name` has this value.
 * @param {string} name
 * @param {string} value
 * @param {Node[]} fields
 */
const when = (name, value, ...fields) =>
  h("fieldset.when", { "data-name": name, "data-value": value }, fields);

/**
 * @param {Partial<Rule>} draft Of its item_id, topic and source, the first that it has is chosen.
 * @param {Overview} overview
 */
export function ruleFields(draft, { modules }) {
  const names = modules.map(({ name }) => name);
  const pool = draft.module || names[0];
  const kind = /** @type {const} */ (["item_id", "topic", "source"]).find((kind) => draft[kind]);
  const unit = draft.min_share ? "share" : "count";
  const amount =
    +(100 * (draft.min_share ?? 0)).toPrecision(12) || Number(draft.min_impressions) || 1000;
  /** @type {(name: string, value: unknown, limits: object) => Node} */
  const number = (name, value, limits) => h("input", { type: "number", name, value, ...limits });
  const time = (/** @type {"start_time" | "end_time"} */ name) =>
    h("input", { type: "datetime-local", name, value: localTime(draft[name]) });
  const actions = Object.entries(ACTIONS).map(([value, label]) => {
    const checked = value === (draft.action ?? "PIN");
    const radio = h("input", { type: "radio", name: "action", value, checked, autofocus: checked });
    return h("label", {}, radio, label);
  });
  const segment = formatAttributes(draft.segment ?? {});
  return h(
    "div.fields",
    {},
    h("div.choices.full", { role: "radiogroup", "aria-label": "Action" }, actions),
    field(
      "Applies to",
      select(
        { name: "kind" },
        [
          ["item_id", "A story"],
          ["topic", "A topic"],
          ["source", "A source"],
        ],
        kind ?? "item_id",
      ),
    ),
    when("kind", "item_id", field("Story", storyInput("item_id", draft.item_id ?? "", pool))),
    when("kind", "topic", field("Topic", storyInput("topic", draft.topic ?? "", pool))),
    when("kind", "source", field("Source", storyInput("source", draft.source ?? "", pool))),
    when("action", "PIN", field("Slot", number("slot", draft.slot || 1, { min: 1 }))),
    when(
      "action",
      "BOOST",
      field(
        "Multiply its odds of a click by",
        number("factor", draft.factor || 2, { min: 0, step: "any" }),
      ),
    ),
    when(
      "action",
      "GUARANTEE",
      field("At least", number("amount", amount, { min: 0, step: "any" })),
      field(
        "Counted in",
        select(
          { name: "unit" },
          [
            ["count", "impressions"],
            ["share", "% of impressions"],
          ],
          unit,
        ),
      ),
    ),
    field(
      "Module",
      select(
        { name: "module" },
        [["", "All modules"], ...new Set([...names, pool])],
        draft.module ?? "",
      ),
    ),
    field(
      "Only for readers with",
      h("input", { name: "segment", value: segment, placeholder: "device=phone, region=north" }),
    ),
    field("Note for other editors", h("input", { name: "note", value: draft.note })),
    field("Starts (at once, if empty)", time("start_time")),
    field("Ends (never, if empty)", time("end_time")),
  );
}

/** @param {HTMLFormElement} form */
export function showRelevantFields(form) {
  const values = valuesOf(form);
  for (const fields of form.querySelectorAll("fieldset")) {
    fields.hidden = fields.disabled = values[fields.dataset.name ?? ""] !== fields.dataset.value;
  }
}

/**
 * Throws what to tell the editor if the form is not yet a rule.
 * @param {Record<string, string>} values
 * @param {Partial<Rule>} draft What the form began with. It is more exact than the fields are.
 */
export function ruleOf(values, draft) {
  const { action, kind, module, note, slot, factor, unit, amount } = values;
  const time = (/** @type {"start_time" | "end_time"} */ name) =>
    values[name] === localTime(draft[name]) ? draft[name] : new Date(values[name]).toJSON();
  const isSameSegment = values.segment === formatAttributes(draft.segment ?? {});
  return {
    id: draft.id,
    action,
    [kind]: values[kind] === draft.item_id ? values[kind] : values[kind].trim(),
    module,
    note,
    segment: isSameSegment ? draft.segment : parseAttributes(values.segment),
    start_time: time("start_time"),
    end_time: time("end_time"),
    slot: Number(slot ?? 0),
    factor: Number(factor ?? 0),
    min_impressions: unit === "count" ? Math.ceil(Number(amount)) : 0,
    min_share: unit === "share" ? Number(amount) / 100 : 0,
  };
}
