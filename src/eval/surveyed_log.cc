#include "eval/surveyed_log.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/checks.h"
#include "base/hash.h"
#include "base/status.h"
#include "formats/decision_log.h"
#include "lede/random.h"

namespace lede {

void SurveyedLog::Describe(v1::Item item) {
  const auto [entry, is_new] = numbers_.try_emplace(item.id(), items_.size());
  if (is_new) items_.push_back({item.id()});
  items_[entry->second].content = std::move(item);
}

uint32_t SurveyedLog::Sight(const std::string& item_id, Micros time) {
  const auto [entry, is_new] = numbers_.try_emplace(item_id, items_.size());
  Item& item = is_new ? items_.emplace_back(Item{item_id}) : items_[entry->second];
  item.first_time = std::min(item.first_time, time);
  item.last_time = std::max(item.last_time, time);
  return entry->second;
}

absl::Status SurveyedLog::Add(v1::LoggedDecision& decision) {
  if (decision.slots().empty()) return absl::OkStatus();
  if (facts_.decisions++ == 0) facts_.module = decision.module();
  if (decision.module() != facts_.module) {
    return Invalid("the log has the modules ", Quote(facts_.module), " and ",
                   Quote(decision.module()), "; choose one with --module");
  }
  last_time_ = decision.has_time() ? ToMicros(decision.time()) : last_time_ + kSecond;
  if (!decision.has_time()) *decision.mutable_time() = ToTimestamp(last_time_);
  decision.set_number(facts_.decisions);
  facts_.first_time = std::min(facts_.first_time, last_time_);
  facts_.factor_count = std::max(facts_.factor_count, decision.user_factors_size());
  if (HasProbabilities(decision)) {
    ++facts_.with_probabilities;
    if (decision.candidate_ids().empty()) ++facts_.without_candidates;
  }
  candidates_.clear();
  for (const std::string& id : decision.candidate_ids())
    candidates_.push_back(Sight(id, last_time_));
  for (const v1::LoggedSlot& slot : decision.slots()) Count(decision, slot);
  decision.clear_candidate_ids();
  LEDE_RETURN_IF_ERROR(spool_.Append(
      {reinterpret_cast<const char*>(candidates_.data()), candidates_.size() * sizeof(uint32_t)}));
  return spool_.Append(decision);
}

void SurveyedLog::Count(const v1::LoggedDecision& decision, const v1::LoggedSlot& slot) {
  const uint32_t item = Sight(slot.item_id(), last_time_);
  items_[item].slots |= SlotBit(slot.slot());
  facts_.slot_count = std::max(facts_.slot_count, slot.slot());
  if (slot.impressions() == 0) return;
  if (slot.has_probability()) {
    facts_.least_chance =
        std::min(facts_.least_chance, slot.probability() * decision.sample_share());
  }
  const double reward = RewardOf(slot);
  facts_.impressions += slot.impressions();
  facts_.rewards += reward;
  facts_.rewards_are_clicks &= reward == slot.clicks();
  // A cached list's rewards are taken to be spread over its clicks.
  const double each = reward / std::max(slot.clicks(), 1);
  range_ = {std::min(range_.least, each), std::max(range_.most, each)};
  reward_sizes_ += std::abs(reward);
  reward_squares_ += reward * each;
}

RewardRange SurveyedLog::range() const {
  if (reward_sizes_ == 0) return {};
  return {range_.least, range_.most, reward_squares_ / reward_sizes_};
}

double SurveyedLog::RewardOf(const v1::LoggedSlot& slot) const {
  const bool is_click = reward_ == "click";
  if (is_click && slot.event_values().empty()) return slot.clicks();
  const auto value = slot.event_values().find(is_click ? std::string(kRewardValue) : reward_);
  if (value != slot.event_values().end()) return value->second;
  if (is_click) return slot.clicks();
  const auto count = slot.event_counts().find(reward_);
  const bool has_values = reward_ == "dwell" || reward_ == "revenue";
  return has_values || count == slot.event_counts().end() ? 0 : count->second;
}

uint64_t SurveyedLog::ClusterOf(const v1::LoggedDecision& decision) {
  for (const auto* id : {&decision.user_id(), &decision.session_id(), &decision.decision_id()}) {
    if (!id->empty()) return StableHash(*id);
  }
  return Random(decision.number()).Next();
}

absl::Status SurveyedLog::ForEach(const Visitor& visit) const {
  std::vector<uint32_t> all(items_.size()), named;
  std::iota(all.begin(), all.end(), 0);
  Spool::Reader reader(spool_);
  for (v1::LoggedDecision decision;;) {
    absl::string_view bytes;
    LEDE_ASSIGN_OR_RETURN(const bool found, reader.Next(bytes));
    if (!found) return absl::OkStatus();
    named.resize(bytes.size() / sizeof(uint32_t));
    if (!bytes.empty()) std::memcpy(named.data(), bytes.data(), bytes.size());
    LEDE_RETURN_IF_ERROR(reader.Next(decision).status());
    LEDE_RETURN_IF_ERROR(visit(decision, named.empty() ? all : named));
  }
}

}  // namespace lede
