// The demo's sample news site: a front page, and with ?story=ID an article.

import { call, messageOf } from "../console/api.js";
import { byId, h, patch } from "../console/dom.js";
import { forgetReader, readerId, recommend, reportReading } from "./reader.js";

const FILLER = [
  "This story is invented, and so are the other readers of this site: a simulator publishes the " +
    "news and clicks on it. You are the only real person here.",
  "Opening this page told lede what you read, and leaving it will say for how long. The related " +
    "stories were chosen after that. Go back to the front page, and “For you” will have changed.",
];

const params = new URLSearchParams(location.search);
const storyId = params.get("story");

/** The demo's stories have their topic as their payload. */
const picture = (/** @type {string} */ topic) => h("div.picture", { "data-topic": topic });

/**
 * @param {string} id
 * @param {string} title
 * @param {List} list
 */
function module(id, title, { items, decision_id }) {
  const teasers = items.map(({ item_id, title, payload, explanation }) =>
    h(
      "li",
      { "data-key": item_id },
      h(
        "a",
        { href: `?${new URLSearchParams({ story: item_id, from: decision_id })}` },
        picture(payload),
        h("span.topic", {}, payload),
        h("h3", { dir: "auto" }, title || item_id),
        id === "for-you" && h("small", {}, explanation?.text),
      ),
    ),
  );
  return teasers.length > 0 && h("section", { id }, h("h2", {}, title), h("ul", {}, teasers));
}

async function frontPage() {
  const [featured, forYou] = await recommend(
    { module: "home", count: 5 },
    { module: "for_you", count: 4 },
  );
  return [module("featured", "Top stories", featured), module("for-you", "For you", forYou)];
}

/** @param {string} id */
async function articlePage(id) {
  const [story] = (await call("get_item_stats", { module: "home", item_ids: [id] })).items;
  const back = h("a.back", { href: "./" }, "← Front page");
  if (!story.title) return h("article", {}, h("h1", {}, "There is no such story"), back);
  document.title = story.title;
  await reportReading(id, params.get("from"));
  const [related, forYou] = await recommend(
    { module: "related", count: 3, context_item_id: id },
    { module: "for_you", count: 4, context_item_id: id },
  );
  const article = h(
    "article",
    {},
    h("span.topic", {}, story.topics[0]),
    h("h1", { dir: "auto" }, story.title),
    h("small", {}, story.source),
    picture(story.topics[0]),
    FILLER.map((text) => h("p", {}, text)),
    back,
  );
  return [
    h("div.spread", {}, article, module("related", "Related", related)),
    module("for-you", "For you", forYou),
  ];
}

async function draw() {
  const asYou = new URLSearchParams({ module: "for_you", user: readerId() });
  byId("as-you").setAttribute("href", `../console/#/reader?${asYou}`);
  const page = storyId ? articlePage(storyId) : frontPage();
  patch(byId("page"), await page.catch((error) => h("p", { role: "alert" }, messageOf(error))));
}

byId("forget").onclick = () => {
  forgetReader();
  location.assign("./");
};
// Coming back, from an article or from the console's tab, shows what has changed.
document.addEventListener("visibilitychange", () => !document.hidden && !storyId && draw());
void draw();
