#include "rank/steer.h"

#include <algorithm>

namespace lede {
namespace {

v1::Rule RuleOf(const v1::QuotaConfig& quota) {
  v1::Rule rule;
  rule.set_action(v1::Rule::GUARANTEE);
  rule.set_topic(quota.topic());
  rule.set_source(quota.source());
  rule.set_min_share(quota.min_share());
  return rule;
}

// A trained model's segment has its version after an @, which a rule need not give.
bool Matches(const std::string& name, absl::string_view value, const std::string& wanted) {
  return value == wanted || (name == "segment" && value.substr(0, value.rfind('@')) == wanted);
}

}  // namespace

Steer::Steer(const v1::Rule& given)
    : rule(given),
      start(given.has_start_time() ? ToMicros(given.start_time()) : -kForever),
      end(given.has_end_time() ? ToMicros(given.end_time()) : kForever) {
  if (!rule.item_id().empty()) {
    item = KeyOfItem(rule.item_id());
  } else {
    tag = rule.topic().empty() ? SourceTag(rule.source()) : TopicTag(rule.topic());
  }
  key = StableHash(rule.module(), StableHash(rule.id(), item + tag + rule.action()));
}

Steer::Steer(const v1::QuotaConfig& quota) : Steer(RuleOf(quota)) {}

bool Steer::IsFor(const Attributes* visit, const Attributes& stored) const {
  return rule.segment().empty() ||
         std::all_of(rule.segment().begin(), rule.segment().end(), [&](const auto& wanted) {
           const Attributes& source = visit && visit->contains(wanted.first) ? *visit : stored;
           const auto found = source.find(wanted.first);
           return found != source.end() && Matches(wanted.first, found->second, wanted.second);
         });
}

bool Steer::Covers(const Item& other) const {
  bool covers = other.key == item;
  if (tag != 0) VisitTags(other.fields(), [&](Tag its) { covers |= its == tag; });
  return covers;
}

RowMask Steer::RowsIn(const RosterTile& tile) const {
  if (tag != 0) return tile.RowsWith(tag);
  RowMask rows = 0;
  for (size_t row = 0; row < kTileRows; ++row) rows |= RowMask{tile.keys[row] == item} << row;
  return rows & tile.occupied;
}

}  // namespace lede
