// Starting, watching and ending tests of a story's headlines.

import { call } from "./api.js";
import { field } from "./controls.js";
import { notify, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { counted, percent } from "./format.js";
import { bar } from "./marks.js";
import { empty, panel, rowButton } from "./widgets.js";

/**
 * @param {string} module
 * @param {{id: string} & Record<string, unknown>} item
 */
async function change(module, item) {
  // An upsert would bring back a story that has been retracted, which has no title.
  const { items } = await call("get_item_stats", { module, item_ids: [item.id] });
  if (!items[0].title) throw new Error("This story has been retracted.");
  const { results } = await call("upsert_items", { items: [item] });
  if (results[0].outcome !== "ACCEPTED") throw new Error(results[0].reason);
}

/**
 * @param {ItemStats} story
 * @param {string} module
 */
export function startTest(story, module) {
  openDialog({
    title: "Test headlines",
    body: [
      h("p.headline", {}, story.title),
      h(
        "p.hint",
        {},
        "Each reader sees one headline, and the better ones are shown more and more.",
      ),
      field("Rival headline", h("input", { name: "b", required: true, pattern: ".*\\S.*" })),
      field("Another (optional)", h("input", { name: "c" })),
      field("And another (optional)", h("input", { name: "d" })),
    ],
    action: "Start test",
    submit: async (values) => {
      const rivals = Object.entries(values).map(([id, title]) => ({ id, title: title.trim() }));
      const variants = [{ id: "a" }, ...rivals.filter(({ title }) => title)];
      await change(module, { id: story.item_id, variants });
      notify(`Testing ${variants.length} headlines.`);
    },
  });
}

/**
 * @param {ItemStats} story
 * @param {string} title
 * @param {string} module
 */
function endTest(story, title, module) {
  openDialog({
    title: "End the test",
    body: [
      field(
        "The story’s headline from now on, in every module",
        h("input", { name: "title", value: title, required: true }),
      ),
      h("p.hint", {}, "Its variants are removed. It keeps its own address and picture."),
    ],
    action: "Use this headline",
    submit: async (values) => {
      const rewrite = values.title === story.title ? {} : { title: values.title };
      await change(module, { id: story.item_id, clear_fields: ["variants"], ...rewrite });
      notify(`The headline is now: ${values.title}`);
    },
  });
}

/**
 * @param {ItemStats} story
 * @param {string} module
 */
function testCard(story, module) {
  const rows = story.variants.map((variant) => {
    const title = variant.title || story.title;
    const shown = Number(variant.impression_count);
    return h(
      "li",
      { "data-key": variant.variant_id },
      h("span.headline", { dir: "auto" }, title),
      h("b", {}, percent(variant.chance_of_being_best, 0)),
      bar(variant.chance_of_being_best),
      h(
        "small",
        {},
        shown > 0 && `${percent(variant.estimated_ctr)} CTR · `,
        counted(shown, "impression"),
      ),
      rowButton("Use", title, () => endTest(story, title, module)),
    );
  });
  return h("ul.test", { "data-key": story.item_id }, rows);
}

/**
 * @param {ItemStats[]} stories
 * @param {string} module
 */
export function headlineTests(stories, module) {
  const cards = stories.filter(({ variants }) => variants.length).map((s) => testCard(s, module));
  return panel(
    "Headline tests",
    "Each headline’s chance of being best",
    cards.length ? cards : empty("None running. Choose Test beside any story."),
  );
}
