#include "insight/audience.h"

#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/as_span.h"
#include "base/checks.h"
#include "base/status.h"
#include "lede/stored/insight.pb.h"

namespace lede::insight {
namespace {

constexpr size_t kMaxTagsOfStory = 32;
constexpr size_t kTopicsListed = 100;

// The start of a topic's path, down to that depth.
std::string SectionOf(absl::string_view topic, size_t depth) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(topic, absl::ByAnyChar("/>"), absl::SkipWhitespace());
  const absl::string_view section(topic.data(), parts[depth].end() - topic.begin());
  return std::string(Truncate(absl::StripAsciiWhitespace(section), kMaxIdBytes));
}

void Put(const Estimate& estimate, v1::GetAudienceResponse::Count& count) {
  count.set_readers(estimate.value);
  count.set_low(estimate.low);
  count.set_high(estimate.high);
}

// Estimates from different samples can put a part above its whole.
Estimate Within(const Estimate& part, const Estimate& whole) {
  const double value = std::min(part.value, whole.value);
  return {value, std::min(part.low, value), std::min(part.high, whole.high)};
}

}  // namespace

Audience::Tags Audience::AddRead(std::optional<uint64_t> reader, const v1::Item& story,
                                 Micros time) {
  if (time / kWeek > week_) Tick(time);
  if (time / kWeek <= week_ - kWeeks) return {};
  is_list_unsaved_ = true;
  if (first_read_ == 0 || time < first_read_) first_read_ = time;
  AddTo(kEveryone, topics_[kEveryone], reader, time);
  Tags tags;
  for (const std::string& name : story.topics()) {
    const std::span<const Tag> path = PathOf(name);
    for (size_t depth = 0; depth < path.size() && tags.size() < kMaxTagsOfStory; ++depth) {
      const Tag tag = path[depth];
      if (std::ranges::find(tags, tag) != tags.end()) continue;
      tags.push_back(tag);
      const auto [entry, is_new] = topics_.try_emplace(tag);
      if (is_new) entry->second = {.missed = missed_, .name = SectionOf(name, depth)};
      AddTo(tag, entry->second, reader, time);
    }
  }
  if (topics_.size() > kMaxTopics) ForgetSmallTopics();
  return tags;
}

std::span<const Tag> Audience::PathOf(const std::string& topic) {
  if (paths_.size() > 4 * kMaxTopics) paths_.clear();
  const auto [entry, is_new] = paths_.try_emplace(topic);
  Tags& path = entry->second;
  if (is_new) VisitTopicPath(topic, [&](Tag tag) { path.push_back(tag); });
  return {path.data(), path.size()};
}

void Audience::AddTo(Tag tag, Topic& topic, std::optional<uint64_t> reader, Micros time) {
  topic.last_read = std::max(topic.last_read, time);
  const size_t week = time / kWeek % kWeeks;
  if (!reader || !topic.weeks[week].Add(*reader)) return;
  topic.whole.Add(*reader);
  changes_[week].NoteChanged(tag);
}

// Those just read are spared, so that a new topic has time to grow.
void Audience::ForgetSmallTopics() {
  KeyMap<double> sizes;
  for (const Tag tag :
       LeastKeys(topics_, kMaxTopics * 3 / 4, [](const Topic& topic) { return topic.last_read; })) {
    if (tag != kEveryone) sizes[tag] = topics_.at(tag).whole.Count().value;
  }
  for (const Tag tag : LeastKeys(sizes, kMaxTopics / 4, [](double size) { return size; })) {
    const Topic& topic = topics_.at(tag);
    for (int i = 0; i < kWeeks; ++i)
      missed_[i] = std::max(missed_[i], topic.missed[i] + topic.weeks[i].Count().high);
    Forget(tag);
  }
}

void Audience::Forget(Tag tag) {
  topics_.erase(tag);
  for (Changes& changes : changes_) changes.NoteErased(tag);
}

void Audience::Tick(Micros now) {
  const int64_t week = now / kWeek;
  // A clock that is put back a little will soon catch up.
  if (week <= week_ && (now + kHour) / kWeek >= week_) return;
  // Whichever way the clock went, the weeks between are the ones that leave.
  const int64_t first = std::min(week, week_) + 1;
  const int64_t end = first + std::min<int64_t>(std::abs(week - week_), kWeeks);
  week_ = week;
  is_list_unsaved_ = true;
  if (first_read_ > now) first_read_ = 0;
  for (int64_t gone = first; gone < end; ++gone) missed_[gone % kWeeks] = 0;
  for (const Tag tag : SortedKeys(topics_)) {
    Topic& topic = topics_.at(tag);
    for (int64_t gone = first; gone < end; ++gone) {
      topic.weeks[gone % kWeeks] = {};
      topic.missed[gone % kWeeks] = 0;
      changes_[gone % kWeeks].NoteErased(tag);
    }
    topic.whole = {};
    for (const Sketch& sketch : topic.weeks) topic.whole.Merge(sketch.hashes());
    topic.last_read = std::min(topic.last_read, now);
    if (topic.last_read / kWeek <= week - kWeeks) Forget(tag);
    Pace();
  }
}

absl::string_view Audience::NameOf(Tag topic) const {
  const auto found = topics_.find(topic);
  return found == topics_.end() ? absl::string_view() : found->second.name;
}

void Audience::Describe(const v1::GetAudienceRequest& request,
                        v1::GetAudienceResponse& response) const {
  const Topic unlisted{.missed = missed_};
  const auto find = [&](Tag tag) -> const Topic& {
    const auto found = topics_.find(tag);
    return found == topics_.end() ? unlisted : found->second;
  };
  const auto missed = [](const Topic& topic) {
    return std::accumulate(topic.missed.begin(), topic.missed.end(), 0.0);
  };
  const Estimate all = find(kEveryone).whole.Count();
  const auto widen = [&](Estimate estimate, double by) {
    estimate.high += by;
    return Within(estimate, all);
  };
  const auto count = [&](const Topic& topic) { return widen(topic.whole.Count(), missed(topic)); };
  const auto list = [&](const std::string& name, const Topic& topic) {
    v1::GetAudienceResponse::Topic& listed = *response.add_topics();
    listed.set_topic(name);
    Put(count(topic), *listed.mutable_count());
  };

  if (first_read_ != 0)
    *response.mutable_since() = ToTimestamp(std::max(first_read_, (week_ - kWeeks + 1) * kWeek));
  Put(all, *response.mutable_all());
  for (const std::string& name : request.topics()) list(name, find(TopicTag(name)));
  if (request.topics().empty()) {
    std::vector<std::pair<double, Tag>> ranked;
    for (const auto& [tag, topic] : topics_) {
      const double readers = topic.whole.Count().value;
      if (tag != kEveryone && readers > 0) ranked.emplace_back(readers, tag);
    }
    KeepHighest(ranked, kTopicsListed);
    for (const auto& [readers, tag] : ranked) list(find(tag).name, find(tag));
  } else if (request.topics_size() == 2) {
    const Topic& a = find(TopicTag(request.topics(0)));
    const Topic& b = find(TopicTag(request.topics(1)));
    const Estimate both = widen(a.whole.CountShared(b.whole), missed(a) + missed(b));
    Put(Within(Within(both, count(a)), count(b)), *response.mutable_both());
    Sketch merged = a.whole;
    merged.Merge(b.whole.hashes());
    Estimate either = widen(merged.Count(), missed(a) + missed(b));
    either.value = std::max({either.value, count(a).value, count(b).value});
    either.high = std::max(either.high, either.value);
    Put(either, *response.mutable_either());
  }
}

void Audience::Save(RowVisitor visit) {
  for (uint8_t week = 0; week < kWeeks; ++week) {
    changes_[week].Save([&](Tag tag, bool exists) {
      std::optional<std::string> value;
      if (exists) {
        const std::span<const uint64_t> hashes = topics_.at(tag).weeks[week].hashes();
        stored::ReaderSample sample;
        sample.mutable_hashes()->Add(hashes.begin(), hashes.end());
        value = sample.SerializeAsString();
      }
      visit(RowKey{kAudienceRow, week, tag}.Bytes(), std::move(value));
    });
  }
  if (!std::exchange(is_list_unsaved_, false)) return;
  stored::TopicList list;
  list.set_week(week_);
  list.set_first_read(first_read_);
  list.mutable_missed()->Add(missed_.begin(), missed_.end());
  for (const Tag tag : SortedKeys(topics_)) {
    const Topic& topic = topics_.at(tag);
    stored::TopicList::Topic& saved = *list.add_topics();
    saved.set_tag(tag);
    saved.set_name(topic.name);
    saved.set_last_read(topic.last_read);
    saved.mutable_missed()->Add(topic.missed.begin(), topic.missed.end());
  }
  visit(RowKey{kAudienceRow, kWeeks}.Bytes(), list.SerializeAsString());
}

absl::Status Audience::Restore(RowKey key, absl::string_view value) {
  if (key.table < kWeeks) {
    stored::ReaderSample sample;
    LEDE_RETURN_IF_ERROR(ParseRow(value, sample));
    Topic& topic = topics_[key.number];
    topic.weeks[key.table].Merge(AsSpan(sample.hashes()));
    topic.whole.Merge(AsSpan(sample.hashes()));
    changes_[key.table].NoteRestored(key.number);
    return absl::OkStatus();
  }
  stored::TopicList list;
  LEDE_RETURN_IF_ERROR(ParseRow(value, list));
  const auto copy = [](const auto& saved, Weekly<double>& missed) {
    std::copy_n(saved.begin(), std::min(saved.size(), kWeeks), missed.begin());
  };
  week_ = list.week();
  first_read_ = list.first_read();
  copy(list.missed(), missed_);
  for (const stored::TopicList::Topic& saved : list.topics()) {
    Topic& topic = topics_[saved.tag()];
    topic.name = saved.name();
    topic.last_read = saved.last_read();
    copy(saved.missed(), topic.missed);
  }
  return absl::OkStatus();
}

}  // namespace lede::insight
