#include "rank/check_rule.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace lede {
namespace {

using v1::Rule;

constexpr size_t kMaxSegmentAttributes = 8;
constexpr size_t kMaxNoteBytes = 1000;
constexpr size_t kMaxListed = 16;

absl::Status CheckTarget(const Rule& rule) {
  LEDE_RETURN_IF_ERROR(CheckOptionalId("item_id", rule.item_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("topic", rule.topic()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("source", rule.source()));
  const bool is_blank = rule.item_id().empty() && TopicTag(rule.topic()) == 0 &&
                        absl::StripAsciiWhitespace(rule.source()).empty();
  if (is_blank || !rule.item_id().empty() + !rule.topic().empty() + !rule.source().empty() > 1)
    return Invalid("give one of item_id, topic and source");
  return absl::OkStatus();
}

absl::Status CheckShare(absl::string_view field, double share) {
  if (share > 0 && share < 1) return absl::OkStatus();
  return Invalid(field, " is ", share, ": give a share above 0 and below 1, such as 0.15");
}

absl::Status CheckAction(const Rule& rule) {
  const Rule::Action action = rule.action();
  if (action == Rule::ACTION_UNSPECIFIED || !Rule::Action_IsValid(action))
    return Invalid("action is missing: give PIN, BOOST, BURY, BLOCK or GUARANTEE");
  if ((rule.slot() != 0 && action != Rule::PIN) || (rule.factor() != 0 && action != Rule::BOOST) ||
      ((rule.min_impressions() != 0 || rule.min_share() != 0) && action != Rule::GUARANTEE)) {
    return Invalid("slot is only for PIN, factor for BOOST, and min_impressions and min_share for ",
                   "GUARANTEE: leave the others out");
  }
  if ((action == Rule::PIN || action == Rule::GUARANTEE) && rule.module().empty())
    return Invalid("module is empty: a ", Rule::Action_Name(action), " needs one");
  if (action == Rule::PIN && (rule.slot() < 1 || rule.slot() > kMaxSlots))
    return Invalid("slot is ", rule.slot(), ": give a number from 1 to ", kMaxSlots);
  if (action == Rule::BOOST && !(rule.factor() >= 0.001 && rule.factor() <= 1000))
    return Invalid("factor is ", rule.factor(), ": give a number from 0.001 to 1000, such as 2");
  if (action != Rule::GUARANTEE) return absl::OkStatus();
  if (rule.min_impressions() == 0 && rule.min_share() != 0)
    return CheckShare("min_share", rule.min_share());
  if (rule.min_impressions() > 0 && rule.min_share() == 0) return absl::OkStatus();
  return Invalid("give one of min_impressions and min_share, above 0");
}

bool CanMeet(const Steer& a, const Steer& b, Micros now) {
  const Attributes& others = b.rule.segment();
  return std::max({a.start, b.start, now}) < std::min(a.end, b.end) &&
         (a.rule.module().empty() || b.IsFor(a.rule.module())) &&
         std::all_of(a.rule.segment().begin(), a.rule.segment().end(), [&](const auto& entry) {
           return !others.contains(entry.first) || others.at(entry.first) == entry.second;
         });
}

// Whether `outer` covers all that `inner` does.
bool Contains(const Steer& outer, const Steer& inner, const ItemTable& items) {
  bool contains = outer.item == inner.item && outer.tag == inner.tag;
  if (const Item* item = items.Find(inner.item)) contains |= outer.Covers(*item);
  VisitTopicPath(inner.rule.topic(), [&](Tag section) { contains |= section == outer.tag; });
  return contains;
}

bool Undoes(const Steer& hider, const Steer& shower, const ItemTable& items) {
  const bool hides = hider.Is(Rule::BLOCK) || hider.Is(Rule::BURY);
  const bool shows = shower.Is(Rule::PIN) || shower.Is(Rule::GUARANTEE) || shower.rule.factor() > 1;
  return hides && shows && Contains(hider, shower, items);
}

const char* ClashOf(const Steer& a, const Steer& b, const ItemTable& items) {
  if (a.Is(Rule::PIN) && b.Is(Rule::PIN)) {
    if (a.rule.slot() == b.rule.slot()) return "one slot cannot have two pins";
    if (a.item != 0 && a.item == b.item) return "a story cannot take two slots";
  }
  if (Undoes(a, b, items) || Undoes(b, a, items)) return "one hides all that the other promotes";
  if (a.rule.min_share() + b.rule.min_share() > 1 && a.rule.topic().empty() &&
      b.rule.topic().empty() && !Contains(a, b, items) && !Contains(b, a, items)) {
    return "their shares add up to more than all";
  }
  return nullptr;
}

std::string TargetOf(const Rule& rule, const ItemTable& items) {
  if (!rule.topic().empty()) return absl::StrCat("the topic \"", rule.topic(), "\"");
  if (!rule.source().empty()) return absl::StrCat("the source \"", rule.source(), "\"");
  const Item* item = items.Find(KeyOfItem(rule.item_id()));
  const bool has_title = item && !item->fields().title().empty();
  return absl::StrCat("\"", has_title ? Truncate(item->fields().title(), 120) : rule.item_id(),
                      "\"");
}

}  // namespace

absl::Status CheckRule(const Rule& rule, const ItemTable& items, Micros now) {
  LEDE_RETURN_IF_ERROR(CheckOptionalId("id", rule.id()));
  LEDE_RETURN_IF_ERROR(CheckAction(rule));
  LEDE_RETURN_IF_ERROR(CheckTarget(rule));
  LEDE_RETURN_IF_ERROR(CheckCount("segment", rule.segment().size(), kMaxSegmentAttributes));
  for (const auto& [name, value] : rule.segment()) {
    LEDE_RETURN_IF_ERROR(CheckId("a name in segment", name));
    LEDE_RETURN_IF_ERROR(CheckOptionalId("a value in segment", value));
  }
  if (rule.note().size() > kMaxNoteBytes)
    return Invalid("note is ", rule.note().size(), " bytes: shorten it to ", kMaxNoteBytes);
  LEDE_RETURN_IF_ERROR(CheckTime("start_time", rule.start_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("end_time", rule.end_time()));
  const Steer steer(rule);
  if (steer.end <= steer.start) return Invalid("end_time is not after start_time: correct one");
  if (steer.end <= now) return Invalid("end_time has passed: give a later one, or delete the rule");
  // What has yet to be written can be blocked ahead of time.
  const Item* item = items.Find(steer.item);
  if (steer.item != 0 && !steer.Is(Rule::BLOCK) && (!item || item->stored.deleted()))
    return Invalid("item_id ", Quote(rule.item_id()), " is unknown: upsert the item first");
  return absl::OkStatus();
}

absl::Status CheckSteering(const v1::ModuleConfig& module) {
  const v1::ObjectiveConfig& objective = module.objective();
  LEDE_RETURN_IF_ERROR(CheckCount("objective.weights", objective.weights().size(), kMaxListed));
  double total = 0;
  for (const auto& [type, weight] : objective.weights()) {
    if (!(weight >= 0 && weight <= 1e12))
      return Invalid("objective.weights[", Quote(type), "] is ", weight, ": give 0 to 1e12");
    total += weight;
  }
  if (total == 0 && (!objective.weights().empty() || objective.min_click_share() != 0))
    return Invalid("objective.weights has nothing above 0: say what to win, such as dwell");
  if (objective.min_click_share() != 0)
    LEDE_RETURN_IF_ERROR(CheckShare("objective.min_click_share", objective.min_click_share()));
  LEDE_RETURN_IF_ERROR(CheckCount("objective.quotas", objective.quotas_size(), kMaxListed));
  std::set<uint64_t> quotas;
  for (const v1::QuotaConfig& quota : objective.quotas()) {
    const Steer steer(quota);
    if (!CheckTarget(steer.rule).ok() || !quotas.insert(steer.key).second)
      return Invalid("objective.quotas: give each a topic or a source of its own");
    LEDE_RETURN_IF_ERROR(CheckShare("a quota's min_share", quota.min_share()));
  }
  LEDE_RETURN_IF_ERROR(CheckCount("outcomes", module.outcomes_size(), kMaxListed));
  std::set<std::string> types;
  for (const v1::OutcomeConfig& outcome : module.outcomes()) {
    if (!types.insert(outcome.event()).second || !(outcome.cap() >= 0))
      return Invalid("outcomes: list ", Quote(outcome.event()), " once, with no cap below 0");
  }
  const v1::ListConfig& list = module.list();
  const auto is_share = [](double share) { return share >= 0 && share <= 1; };
  if (list.max_per_topic() < 0 || list.max_per_source() < 0)
    return Invalid("list.max_per_topic or max_per_source is below 0");
  if (!is_share(list.diversity()) || !is_share(list.serendipity()) || !is_share(list.variety()))
    return Invalid("list.diversity, serendipity and variety are each from 0 to 1");
  return absl::OkStatus();
}

absl::Status CheckConflict(const Steer& next, const Steer& standing, const ItemTable& items,
                           Micros now) {
  const char* clash = CanMeet(next, standing, now) ? ClashOf(next, standing, items) : nullptr;
  if (!clash) return absl::OkStatus();
  const Rule& rule = standing.rule;
  return absl::FailedPreconditionError(absl::StrCat(
      "it conflicts with rule ", Quote(rule.id()), " by ", rule.author(), " (", TextOf(rule, items),
      "): ", clash, ". Remove that first, or keep them to different times or segments"));
}

std::string TextOf(const Rule& rule, const ItemTable& items) {
  const std::string target = TargetOf(rule, items);
  std::string text;
  switch (rule.action()) {
    case Rule::PIN:
      text = absl::StrCat("Pin ", target, " to slot ", rule.slot());
      break;
    case Rule::BOOST:
      text = absl::StrCat("Boost ", target, " by a factor of ", rule.factor());
      break;
    case Rule::GUARANTEE:
      text = rule.min_share() > 0 ? absl::StrCat("Give ", target, " at least ",
                                                 100 * rule.min_share(), "% of impressions")
                                  : absl::StrCat("Give ", target, " at least ",
                                                 rule.min_impressions(), " impressions");
      break;
    default:
      text = absl::StrCat(rule.action() == Rule::BURY ? "Bury " : "Block ", target);
  }
  if (!rule.module().empty()) absl::StrAppend(&text, " in ", rule.module());
  const std::map<std::string, std::string> segment(rule.segment().begin(), rule.segment().end());
  if (!segment.empty())
    absl::StrAppend(&text, " where ", absl::StrJoin(segment, " and ", absl::PairFormatter(" is ")));
  return text;
}

}  // namespace lede
