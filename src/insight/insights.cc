#include "insight/insights.h"

#include "base/as_span.h"
#include "base/checks.h"
#include "base/status.h"
#include "insight/sampler.h"
#include "insight/sheets.h"
#include "insight/traffic.h"
#include "insight/trends.h"
#include "lede/stored/journal.pb.h"

namespace lede {
namespace {

using namespace insight;

constexpr size_t kMaxItemsAsked = 200;
constexpr Tally kOneClick{.clicks = 1};
constexpr Tally kOneRead{.count = 1};

// Adds to each of these items, in a module's sheet and in those of the visit's slices.
void AddTraffic(TallyBook& book, uint64_t module, const Slices& slices,
                std::span<const ItemKey> items, const Tally& each, const Tally& total,
                const Tally& visits = {}) {
  const auto add = [&](Sheet& sheet) {
    sheet.total += total;
    for (const ItemKey item : items) book.Add(sheet, item, each);
  };
  add(book.Open(module));
  for (const Slice& slice : slices) {
    Sheet& sheet = book.Open(slice.KeyIn(module));
    if (!sheet.is_slice()) {
      sheet.module = module;
      sheet.attribute = std::string(slice.attribute);
      sheet.value = std::string(slice.value);
    }
    sheet.visits += visits;
    add(sheet);
    if (visits.count > 0)
      book.Add(book.Open(kAttributesSheet), StableHash(slice.attribute), visits);
  }
}

std::optional<uint64_t> ReaderOf(const stored::Event& event) {
  if (!event.user_id().empty()) return StableHash(event.user_id(), 1);
  if (!event.session_id().empty()) return StableHash(event.session_id(), 2);
  return std::nullopt;
}

template <typename Request>
absl::StatusOr<Micros> PeriodOf(const Request& request, Micros usual, Micros longest) {
  if (!request.has_period()) return usual;
  const int64_t seconds = request.period().seconds();
  if (seconds >= 0 && seconds <= longest / kSecond) {
    const Micros period = ToMicros(request.period());
    if (period > 0 && period <= longest) return period;
  }
  return Invalid("period is ", seconds, " s: give more than 0 and up to ", longest / kSecond,
                 " s (", longest / kHour, " hours), or leave it out");
}

absl::Status CheckSlice(const v1::Slice& slice, const Breakdowns& breakdowns) {
  if (slice.attribute().empty() && slice.value().empty()) return absl::OkStatus();
  if (std::ranges::find(breakdowns, slice.attribute()) == breakdowns.end()) {
    return Invalid("slice.attribute is ", Quote(slice.attribute()),
                   ": give one of the config's breakdowns: ", absl::StrJoin(breakdowns, ", "));
  }
  if (slice.value().empty()) return Invalid("slice.value is empty: give one, or leave slice out");
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> BreakdownsOf(const v1::Config& config) {
  if (config.breakdowns().empty()) return {"device", "country", "region", "city", "segment"};
  return {config.breakdowns().begin(), config.breakdowns().end()};
}

struct Insights::Parts {
  void AddRead(const stored::Event& event, bool is_click, Micros now, const ItemTable& items) {
    const Item* item = items.Find(event.item());
    if (item) forecaster.AddRead(*item, is_click, event.time(), now);
    const v1::Item& story = IsPublic(item, now) ? item->fields() : v1::Item::default_instance();
    const Audience::Tags tags = audience.AddRead(ReaderOf(event), story, event.time());
    const Tally& one = is_click ? kOneClick : kOneRead;
    reads.Record(event.time(), [&](TallyBook& book) {
      Sheet& stories = book.Open(kStoriesSheet);
      stories.total += one;
      book.Add(stories, event.item(), one);
      Sheet& topics = book.Open(kTopicsSheet);
      for (const Tag tag : tags) book.Add(topics, tag, one);
    });
  }

  Breakdowns breakdowns = BreakdownsOf({});
  Sampler sampler;
  Chronicle traffic{kTrafficRow};
  Chronicle reads{kReadsRow};
  Forecaster forecaster;
  Audience audience;
};

Insights::Insights() : parts_(std::make_unique<Parts>()) {}
Insights::~Insights() = default;

void Insights::Configure(const v1::Config& config) { parts_->breakdowns = BreakdownsOf(config); }

void Insights::Observe(const stored::Decision& decision, Micros time) {
  if (decision.no_learning() || time <= 0) return;
  const uint64_t module = KeyOfModule(decision.module());
  const uint32_t weight = parts_->sampler.Weigh(module, time);
  if (weight == 0) return;
  const Slices slices = SlicesOf(decision.context(), parts_->breakdowns);
  std::span<const ItemKey> shown = AsSpan(decision.items());
  if (decision.awaits_impressions()) shown = {};
  const Tally one = Tally::Sampled(1, weight);
  parts_->traffic.Record(time, [&](TallyBook& book) {
    AddTraffic(book, module, slices, shown, one,
               Tally::Sampled(static_cast<double>(shown.size()), weight), /*visits=*/one);
  });
}

void Insights::Observe(const stored::Events& events, Micros now, const ItemTable& items) {
  const uint64_t module = KeyOfModule(events.module());
  std::optional<Slices> slices;
  // A record's impressions are sampled together.
  std::optional<uint32_t> weight;
  double shown = 0;
  for (const stored::Event& event : events.events()) {
    if (event.no_learning() || event.time() <= 0) continue;
    const absl::string_view type = event.type();
    const bool is_click = type == "click";
    if (is_click || type == "read") parts_->AddRead(event, is_click, now, items);
    if (events.module().empty() || !(is_click || type == "impression")) continue;
    Tally each = kOneClick;
    Tally total = kOneClick;
    if (!is_click) {
      if (!weight) weight = parts_->sampler.Weigh(module, now);
      if (*weight == 0) continue;
      total = each = Tally::Sampled(1, *weight);
      // Each adds what it takes to make the square of their number.
      total.variance *= static_cast<float>(2 * shown++ + 1);
    }
    if (!slices) slices = SlicesOf(events.context(), parts_->breakdowns);
    const ItemKey item = event.item();
    parts_->traffic.Record(event.time(), [&](TallyBook& book) {
      AddTraffic(book, module, *slices, {&item, 1}, each, total);
    });
  }
}

void Insights::Tick(Micros now, const ItemTable& items) {
  if (now <= 0) return;
  parts_->traffic.Tick(now);
  parts_->reads.Tick(now);
  parts_->forecaster.Tick(now, items);
  parts_->audience.Tick(now);
}

void Insights::Save(RowVisitor visit) {
  parts_->sampler.Save(visit);
  parts_->traffic.Save(visit);
  parts_->reads.Save(visit);
  parts_->forecaster.Save(visit);
  parts_->audience.Save(visit);
}

absl::Status Insights::Restore(absl::string_view key, absl::string_view value) {
  if (key.size() == RowKey::kBytes) {
    const RowKey row = RowKey::Of(key);
    switch (row.row) {
      case kAudienceRow:
        return parts_->audience.Restore(row, value);
      case kForecastRow:
        return parts_->forecaster.Restore(row, value);
      case kLoadRow:
        return parts_->sampler.Restore(value);
      case kReadsRow:
        return parts_->reads.Restore(row, value);
      case kTrafficRow:
        return parts_->traffic.Restore(row, value);
    }
  }
  return Damaged("key of the insights");
}

absl::Status Insights::GetTraffic(const v1::GetTrafficRequest& request,
                                  v1::GetTrafficResponse& response, const ItemTable& items,
                                  Micros now) const {
  LEDE_RETURN_IF_ERROR(CheckId("module", request.module()));
  LEDE_ASSIGN_OR_RETURN(const Micros period, PeriodOf(request, kHour, Chronicle::kSpan));
  LEDE_RETURN_IF_ERROR(CheckSlice(request.slice(), parts_->breakdowns));
  LEDE_RETURN_IF_ERROR(CheckIds("item_ids", request.item_ids(), kMaxItemsAsked));
  DescribeTraffic(request, parts_->traffic.Last(period, period, now), parts_->breakdowns, items,
                  now, response);
  return absl::OkStatus();
}

absl::Status Insights::GetTrends(const v1::GetTrendsRequest& request,
                                 v1::GetTrendsResponse& response, const ItemTable& items,
                                 Micros now) const {
  LEDE_ASSIGN_OR_RETURN(const Micros period, PeriodOf(request, 15 * kMinute, Chronicle::kSpan / 2));
  ListRises(parts_->reads, period, parts_->forecaster, parts_->audience, items, now, response);
  ListShifts(parts_->traffic, period, parts_->breakdowns, now, response);
  response.mutable_horizon()->set_seconds(Forecaster::kHorizon / kSecond);
  return absl::OkStatus();
}

absl::Status Insights::GetAudience(const v1::GetAudienceRequest& request,
                                   v1::GetAudienceResponse& response) const {
  LEDE_RETURN_IF_ERROR(CheckIds("topics", request.topics(), 2));
  for (const std::string& topic : request.topics()) {
    if (TopicTag(topic) == 0)
      return Invalid("topics has ", Quote(topic), ": give a name, such as \"sport/tennis\"");
  }
  parts_->audience.Describe(request, response);
  return absl::OkStatus();
}

}  // namespace lede
