// The fields of proto/lede/v1 that the pages use, as JSON has them: 64-bit integers, times and
// durations are strings.

interface Replies {
  list_modules: Overview;
  get_item_stats: { items: ItemStats[] };
  get_trade_off: { points: TradeOffPoint[]; current?: TradeOffPoint };
  get_traffic: TrafficReport;
  get_trends: Trends;
  get_audience: Audience;
  list_users: { users: { id: string }[] };
  list_experiments: { experiments: Experiment[] };
  list_rules: { rules: Rule[]; changes: { rule: Rule; is_deletion: boolean }[] };
  preview_rule: { text: string; costs: RuleCost[] };
  put_rule: { rule: Rule };
  delete_rule: object;
  recommend: List;
  batch_recommend: { responses: List[] };
  feedback: object;
  upsert_items: { results: { outcome: string; reason: string }[] };
}

interface Overview {
  modules: ModuleStatus[];
  breakdowns: string[];
  time: string;
}
interface ModuleStatus {
  name: string;
  kind: string;
  needs_context: boolean;
  usual_count: number;
  arms: string[];
  objective: Record<string, number>;
  outcomes: string[];
  constraints: Constraint[];
}
interface Constraint {
  text: string;
  target: number;
  achieved?: number;
  is_infeasible: boolean;
  rule_id: string;
}
interface TradeOffPoint {
  first: number;
  second: number;
  first_weight: number;
  second_weight: number;
}

interface ItemStats {
  item_id: string;
  title: string;
  url: string;
  topics: string[];
  source: string;
  variants: VariantStats[];
}
interface VariantStats {
  variant_id: string;
  title: string;
  impression_count: string;
  click_count: string;
  estimated_ctr: number;
  chance_of_being_best: number;
}

interface List {
  decision_id: string;
  items: ListedItem[];
  arm: string;
  error?: { message: string };
}
interface ListedItem {
  item_id: string;
  title: string;
  url: string;
  payload: string;
  ctr: number;
  variant_id: string;
  explanation?: {
    reason: string;
    text: string;
    contributions: { name: string; log_odds: number }[];
    rule_ids: string[];
  };
}

interface Rule {
  id: string;
  action: string;
  item_id: string;
  topic: string;
  source: string;
  module: string;
  segment: Record<string, string>;
  start_time?: string;
  end_time?: string;
  slot: number;
  factor: number;
  min_impressions: string;
  min_share: number;
  note: string;
  author: string;
  update_time: string;
  impression_count: string;
  text: string;
}
interface RuleCost {
  module: string;
  lost_click_share: number;
  lost_clicks_per_day: number;
  changed_share: number;
  request_count: number;
  item_count: number;
}

interface Slice {
  attribute: string;
  value: string;
}
interface Traffic {
  impressions: number;
  clicks: number;
  ctr: number;
  ctr_low: number;
  ctr_high: number;
}
interface Series {
  impressions: number[];
  clicks: number[];
}
interface StoryTraffic {
  item_id: string;
  traffic?: Traffic;
  series?: Series;
  trend: number;
}
interface TrafficReport {
  start_time: string;
  step: string;
  traffic?: Traffic;
  series?: Series;
  stories: StoryTraffic[];
  slices: { slice: Slice; traffic: Traffic }[];
}

interface Rise {
  reads: number;
  expected_reads: number;
  score: number;
  series: number[];
}
interface RisingStory {
  item_id: string;
  title: string;
  url: string;
  publish_time?: string;
  rise: Rise;
  reads_so_far: number;
  forecast?: { reads: number; low: number; high: number };
}
interface Shift {
  slice: Slice;
  share: number;
  earlier_share: number;
  score: number;
}
interface Trends {
  stories: RisingStory[];
  topics: { topic: string; rise: Rise }[];
  shifts: Shift[];
  horizon?: string;
}

interface Count {
  readers: number;
  low: number;
  high: number;
}
interface Audience {
  since?: string;
  all?: Count;
  topics: { topic: string; count: Count }[];
  both?: Count;
  either?: Count;
}

interface Interval {
  estimate: number;
  low: number;
  high: number;
}
interface Metric {
  name: string;
  value: number;
  interval?: Interval;
  difference?: Interval;
}
interface Arm {
  name: string;
  share: number;
  reader_count: string;
  metrics: Metric[];
  verdict: string;
}
interface Experiment {
  module: string;
  name: string;
  start_time: string;
  end_time?: string;
  promoted_arm: string;
  goal: string;
  arms: Arm[];
  split_is_off: boolean;
  warnings: string[];
}

// Chart.js, which a script of its own defines.
declare class Chart {
  constructor(canvas: HTMLCanvasElement, config: object);
  static defaults: { color: string; borderColor: string; font: { family: string } };
  data: object;
  options: object;
  update(): void;
  destroy(): void;
}
