// How many readers follow a topic, and how far two topics' readers overlap.

import { call } from "../api.js";
import { field, queryForm } from "../controls.js";
import { h } from "../dom.js";
import { moment, percent, whole } from "../format.js";
import { bar } from "../marks.js";
import { changeView } from "../view.js";
import { columns, empty, heading, panel, table, tiles } from "../widgets.js";

/** @param {Count} count */
const interval = ({ low, high }) => (low < high ? `${whole(low)} to ${whole(high)}` : "");

/** @param {Audience} audience */
function overlap({ topics, all, both, either }) {
  /** @type {(label: string, count: Count) => [string, string, string]} */
  const tile = (label, count) => [label, whole(count.readers), interval(count)];
  const figures = topics.map(({ topic, count }) => tile(`Follow ${topic}`, count));
  if (!both || !either || topics.length < 2) return tiles(figures);
  const sentences = topics.map(({ topic, count }, i) => {
    const other = topics[1 - i];
    const share = Math.min(1, both.readers / count.readers);
    const usual = other.count.readers / (all?.readers || 1);
    return (
      count.readers > 0 &&
      h(
        "li",
        {},
        h(
          "p",
          {},
          h("b", {}, percent(share, 0)),
          ` of those who follow ${topic} also follow ${other.topic}`,
        ),
        bar(share, usual),
        h("small", {}, `The tick is at ${percent(usual, 0)}, the share of all readers who do.`),
      )
    );
  });
  return [
    tiles([...figures, tile("Both", both), tile("Either", either)]),
    h("ul.meters", {}, sentences),
  ];
}

/**
 * @param {string[]} asked
 * @param {string[]} known
 */
function question(asked, known) {
  const input = (/** @type {string} */ name, value = "") =>
    h("input", { name, value, list: "topics", autocomplete: "off" });
  return queryForm(
    field("Topic", input("first", asked[0])),
    field("Compared with", input("second", asked[1])),
    h(
      "datalist",
      { id: "topics" },
      known.map((value) => h("option", { value })),
    ),
    h("button.primary", {}, "Count readers"),
  );
}

/** @param {import("../view.js").View} view */
export async function audiencePage({ params }) {
  const largest = await call("get_audience");
  const known = largest.topics.map(({ topic }) => topic);
  const named = ["first", "second"].flatMap((name) => params.get(name)?.trim() || []);
  const asked = named.length ? named : known.slice(0, 2);
  const answer = asked.length > 0 && (await call("get_audience", { topics: asked }));
  const everyone = largest.all?.readers ?? 0;
  const since = largest.since ? ` since ${moment(largest.since)}` : "";
  return [
    heading("Audience", `A reader follows a topic if they have read one of its stories${since}.`),
    columns(
      panel(
        "Who follows what",
        "",
        question(named.length ? named : asked, known),
        answer
          ? overlap(answer)
          : empty("Readers are counted once their clicks come with a user or session id."),
      ),
      panel(
        "Largest topics",
        `Of ${whole(everyone)} readers`,
        table(
          largest.topics,
          (row) => row.topic,
          {
            Topic: ({ topic }) =>
              h(
                "button.link",
                {
                  onclick: () =>
                    changeView({
                      first: topic,
                      second: asked.find((other) => other !== topic) ?? "",
                    }),
                },
                topic,
              ),
            Share: ({ count }) =>
              h(
                "span.beside",
                {},
                bar(count.readers / everyone),
                percent(Math.min(1, count.readers / everyone), 0),
              ),
            Readers: ({ count }) => [whole(count.readers), h("small", {}, interval(count))],
          },
          "No story with a topic has been read.",
        ),
      ),
    ),
  ];
}
