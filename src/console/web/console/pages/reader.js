// One reader's list, with the reasons for each slot.

import { call, messageOf, Unreachable } from "../api.js";
import { field, modulePicker, queryForm, select } from "../controls.js";
import { notify } from "../dialog.js";
import { h } from "../dom.js";
import { parseAttributes, percent, words } from "../format.js";
import { storyInput } from "../story_input.js";
import { changeView } from "../view.js";
import { badge, empty, heading, headline, panel, table } from "../widgets.js";

const NAMES = new Map([
  ["reader", "Readers like them"],
  ["fatigue", "Times shown before"],
  ["taste", "Topics they click"],
  ["category", "Interest in the topic"],
  ["session_content", "Like this visit’s reads"],
  ["reader_content", "Like what they read"],
  ["context_content", "Like this story"],
  ["covisits", "Read with their reads"],
  ["context_covisits", "Read with this story"],
  ["item_neighbours", "Shares its readers"],
  ["context_neighbours", "Shares this story’s readers"],
  ["user_neighbours", "Read by similar readers"],
]);
// In log-odds. Anything smaller changes the odds by under 3%.
const LEAST_EFFECT = 0.03;

/** @param {ListedItem} item */
function effects({ explanation }) {
  const parts = (explanation?.contributions ?? [])
    .filter(({ name, log_odds }) => name !== "item" && Math.abs(log_odds) >= LEAST_EFFECT)
    .sort((a, b) => Math.abs(b.log_odds) - Math.abs(a.log_odds))
    .map(({ name, log_odds }) =>
      badge(
        `${NAMES.get(name) ?? words(name)} ×${Math.exp(log_odds).toFixed(2)}`,
        log_odds > 0 ? "good" : "bad",
      ),
    );
  return h("p.meta", {}, parts);
}

async function pickAnyone() {
  try {
    const { users } = await call("list_users", { page_size: 100 });
    if (!users.length) return notify("No users have been stored. Give an id from your site.");
    changeView({ user: users[Math.floor(Math.random() * users.length)].id, session: "" });
  } catch (error) {
    notify(messageOf(error));
  }
}

/** @param {import("../view.js").View} view */
function readerForm({ module, params }) {
  const input = (/** @type {string} */ name, placeholder = "") =>
    h("input", { name, value: params.get(name) ?? "", placeholder, autocomplete: "off" });
  return queryForm(
    field("User id", input("user", "A new reader")),
    field("Or session id", input("session")),
    field("Attributes", input("attributes", "device=phone")),
    module.needs_context &&
      field("On the page of", storyInput("item_id", params.get("item_id") ?? "", module.name)),
    module.arms.length > 0 &&
      field(
        "Arm",
        select(
          { name: "arm" },
          [["", "The reader’s own"], ...module.arms],
          params.get("arm") ?? "",
        ),
      ),
    h("button.primary", {}, "Show"),
    h("button", { type: "button", onclick: pickAnyone }, "Pick anyone"),
  );
}

/** @param {import("../view.js").View} view */
async function readerList({ module, params }) {
  const context = module.needs_context ? params.get("item_id") : "";
  if (module.needs_context && !context)
    return empty("This module stands on a story’s page. Choose the story.");
  const list = await call("recommend", {
    module: module.name,
    count: Math.min(module.usual_count || 10, 50),
    user_id: params.get("user"),
    session_id: params.get("session"),
    attributes: parseAttributes(params.get("attributes") ?? ""),
    context_item_id: context,
    arm: module.arms.find((arm) => arm === params.get("arm")),
    dry_run: true,
    explain: true,
  });
  const isSteered = list.items.some((item) => item.explanation?.rule_ids.length);
  const { rules } = isSteered ? await call("list_rules", { module: module.name }) : { rules: [] };
  return table(
    list.items,
    (item) => item.item_id,
    {
      Story: (item) =>
        h(
          "div.story",
          {},
          h("span.slot", {}, `${list.items.indexOf(item) + 1}`),
          h(
            "div",
            {},
            headline(item),
            h("p.reason", {}, item.explanation?.text),
            effects(item),
            h(
              "p.meta",
              {},
              rules
                .filter(({ id }) => item.explanation?.rule_ids.includes(id))
                .map((rule) => badge(rule.text, "rule")),
            ),
          ),
        ),
      Chance: (item) => h("b", {}, percent(item.ctr)),
    },
    "This module has nothing to show this reader.",
  );
}

/** @param {import("../view.js").View} view */
export async function readerPage(view) {
  // What was typed may be at fault, and the form has to stay for it to be put right.
  const list = await readerList(view).catch((error) => {
    if (error instanceof Unreachable) throw error;
    return h("p.problem", { role: "alert" }, messageOf(error));
  });
  return [
    heading(
      "View as reader",
      "What one reader would be shown, and why. Looking records nothing.",
      modulePicker(view),
    ),
    panel("Reader", "", readerForm(view)),
    panel("Their list", "Their chance of a click, and what multiplies the story’s own odds", list),
  ];
}
