// What is rising across the site, and how its audience has shifted.

import { call } from "../api.js";
import { periodOf } from "../controls.js";
import { h } from "../dom.js";
import { percent, signed, span, whole, words } from "../format.js";
import { coarsen, direction, sparkline } from "../marks.js";
import { steeringButtons } from "../rule_dialog.js";
import { columns, heading, headline, panel, stacked, table } from "../widgets.js";

/** @param {{rise: Rise}} row */
const reads = ({ rise }) =>
  stacked(
    whole(rise.reads),
    rise.expected_reads < 0.5 ? "from none" : `${whole(rise.expected_reads)} expected`,
  );

/** @param {{rise: Rise}} row */
function trend({ rise }) {
  // From just before the first read. The last step is still under way.
  const start = Math.max(0, rise.series.findIndex(Boolean) - 1);
  return [sparkline(coarsen(rise.series.slice(start, -1))), h("small", {}, direction(rise.score))];
}

/**
 * @param {Trends} trends
 * @param {import("../view.js").View} view
 */
function risingStories({ stories, horizon }, view) {
  const age = (/** @type {string} */ time) =>
    span((Date.parse(view.overview.time) - Date.parse(time)) / 1000);
  return panel(
    "Rising stories",
    horizon
      ? `Forecasts are of all reads by expiry, or an age of ${span(parseFloat(horizon))}, with a 90% interval`
      : "",
    table(
      stories,
      (story) => story.item_id,
      {
        Story: (story) => [
          headline(story),
          h(
            "p.meta",
            {},
            story.publish_time && `${age(story.publish_time)} old · `,
            `${whole(story.reads_so_far)} reads so far`,
          ),
          h("p.actions", {}, steeringButtons(story, view)),
        ],
        Reads: reads,
        Trend: trend,
        Forecast: ({ forecast }) =>
          forecast
            ? stacked(whole(forecast.reads), `${whole(forecast.low)} to ${whole(forecast.high)}`)
            : h("small", {}, "Too early"),
      },
      "Nothing is rising. Stories appear here as clicks and reads are reported.",
    ),
  );
}

/** @param {Shift} shift */
function change({ share, earlier_share }) {
  const tone = share > earlier_share ? "span.up" : "span.down";
  return h(tone, {}, `${signed(100 * (share - earlier_share), (points) => points.toFixed(1))} pts`);
}

/** @param {import("../view.js").View} view */
export async function trendsPage(view) {
  const period = periodOf(view.params, [5, 15, 60, 360, 1440], 15);
  const trends = await call("get_trends", { period: `${period.seconds}s` });
  return [
    heading("Trends", "Across the whole site, against the time before.", period.picker),
    columns(risingStories(trends, view), [
      panel(
        "Rising topics",
        "",
        table(
          trends.topics,
          (row) => row.topic,
          { Topic: (row) => row.topic, Reads: reads, Trend: trend },
          "No topic is rising.",
        ),
      ),
      panel(
        "Shifts in the audience",
        "",
        table(
          trends.shifts,
          ({ slice }) => JSON.stringify(slice),
          {
            Readers: ({ slice }) => [slice.value, h("small", {}, words(slice.attribute))],
            "Of visits": (shift) =>
              stacked(percent(shift.share), `was ${percent(shift.earlier_share)}`),
            Change: change,
          },
          "No shifts to report.",
        ),
      ),
    ]),
  ];
}
