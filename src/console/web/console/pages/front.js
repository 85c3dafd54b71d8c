// What a module shows now, and how its stories are doing.

import { call } from "../api.js";
import { modulePicker, periodOf, picker } from "../controls.js";
import { h } from "../dom.js";
import { percent, whole, words } from "../format.js";
import { headlineTests } from "../headline_tests.js";
import { changeView } from "../view.js";
import { columns, heading, panel, tiles } from "../widgets.js";
import { storyTable } from "./front_stories.js";
import { breakdowns, sliceKey, sliceOf, trafficChart } from "./front_traffic.js";

const MAX_SLOTS = 30;
const FEW_OTHERS = 8;
const RECENT_STEPS = 5;

/**
 * When a story was last shown, unless that was lately.
 * @param {number[]} impressions
 * @param {TrafficReport} report
 */
function goneSince(impressions, { start_time, step }) {
  const last = impressions.findLastIndex((shown) => shown > 0);
  if (last >= impressions.length - RECENT_STEPS) return undefined;
  return Date.parse(start_time) + 1000 * parseFloat(step) * last;
}

/**
 * @param {import("../view.js").View} view
 * @param {Slice | undefined} slice
 * @param {number} seconds
 */
async function load({ module }, slice, seconds) {
  const request = { module: module.name, period: `${seconds}s`, slice };
  const visit = {
    module: module.name,
    count: Math.min(module.usual_count || 10, MAX_SLOTS),
    attributes: slice && { [slice.attribute]: slice.value },
    dry_run: true,
    explain: true,
  };
  const [report, { rules }, { items: slots }] = await Promise.all([
    call("get_traffic", request),
    call("list_rules", { module: module.name }),
    module.needs_context ? { items: [] } : call("recommend", visit),
  ]);
  const placed = slots.map(({ item_id }) => item_id);
  const busiest = report.stories.map(({ item_id }) => item_id);
  const ids = [...new Set([...placed, ...busiest])];
  const quiet = placed.filter((id) => !busiest.includes(id));
  // With no ids, these calls would list everything.
  const [{ items }, { stories }] = await Promise.all([
    ids.length ? call("get_item_stats", { module: module.name, item_ids: ids }) : { items: [] },
    quiet.length ? call("get_traffic", { ...request, item_ids: quiet }) : { stories: [] },
  ]);
  const rows = items.map((item, at) => {
    const history = [...report.stories, ...stories].find(({ item_id }) => item_id === item.item_id);
    return {
      item,
      history,
      slot: slots[at] && { number: at + 1, reason: slots[at].explanation },
      goneSince: slots[at] ? undefined : goneSince(history?.series?.impressions ?? [], report),
      rules: rules.filter(({ item_id }) => item_id === item.item_id),
    };
  });
  // Stories that have left the page, by expiry perhaps, go last.
  const others = [
    ...rows.filter((row) => !row.slot && !row.goneSince),
    ...rows.filter((row) => row.goneSince),
  ];
  return { report, placed: rows.filter((row) => row.slot), others };
}

/** @param {import("../view.js").View} view */
export async function frontPage(view) {
  const { module, params } = view;
  const period = periodOf(params, [15, 60, 360, 1440, 2880], 60);
  const slice = sliceOf(params.get("slice") ?? "");
  const { report, placed, others } = await load(view, slice, period.seconds);

  const slices = [...report.slices.map((entry) => entry.slice), ...(slice ? [slice] : [])];
  const choices = new Map(slices.map((s) => [sliceKey(s), `${words(s.attribute)}: ${s.value}`]));
  const total = report.traffic?.impressions ? report.traffic : undefined;
  const who = slice ? `a new reader whose ${slice.attribute} is ${slice.value}` : "a new reader";
  const showsAll = params.has("all");
  const listed = showsAll ? others : others.slice(0, FEW_OTHERS);
  const top = Math.max(
    ...[...placed, ...listed].map((row) => 1.3 * (row.history?.traffic?.ctr ?? 0)),
    0.01,
  );
  const current = [...placed, ...others.filter((row) => !row.goneSince || listed.includes(row))];
  const toggle = h(
    "button.more",
    { onclick: () => changeView({ all: showsAll ? "" : "yes" }) },
    showsAll ? "Show fewer" : `Show all ${others.length}`,
  );
  return [
    heading(
      "Front page",
      "What readers are being shown, and how they respond.",
      modulePicker(view),
      picker("Readers", "slice", [["", "Everyone"], ...choices], slice ? sliceKey(slice) : ""),
      period.picker,
    ),
    columns(
      [
        tiles([
          [
            "Click rate",
            total ? percent(total.ctr) : "–",
            total && `${percent(total.ctr_low)} to ${percent(total.ctr_high)}`,
          ],
          ["Clicks", whole(total?.clicks ?? 0)],
          ["Impressions", whole(total?.impressions ?? 0)],
        ]),
        !module.needs_context &&
          panel(
            "On the page now",
            `As ${who} would see it, exploring aside`,
            storyTable(
              placed,
              top,
              view,
              "This module has no live stories. Add some with “lede import”, or from your CMS with UpsertItems.",
            ),
          ),
        panel(
          module.needs_context ? "Most shown" : "Also shown",
          "Most shown first",
          storyTable(listed, top, view, "No other story has been shown in this period."),
          others.length > FEW_OTHERS && toggle,
        ),
      ],
      [
        trafficChart(report),
        headlineTests(
          current.map((row) => row.item),
          module.name,
        ),
        breakdowns(report, view.overview),
      ],
    ),
  ];
}
