#include "rank/rule_book.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace lede {
namespace {

constexpr int kMaxChanges = 1000;
constexpr Micros kEndedRuleLife = 7 * kDay;

}  // namespace

RuleBook::RuleBook(const stored::RuleBook& saved)
    : changes_(saved.changes()), last_number_(saved.last_number()) {
  for (const v1::Rule& rule : saved.rules())
    entries_.push_back({std::make_shared<Steer>(rule), rule.impression_count()});
  Index();
}

void RuleBook::Save(stored::RuleBook& saved) const {
  for (const Entry& entry : entries_)
    (*saved.add_rules() = entry.steer->rule).set_impression_count(entry.impressions);
  *saved.mutable_changes() = changes_;
  saved.set_last_number(last_number_);
}

void RuleBook::Apply(const v1::RuleChange& change) {
  *changes_.Add() = change;
  if (changes_.size() > kMaxChanges) changes_.DeleteSubrange(0, 1);
  const auto old = std::ranges::find(entries_, change.rule().id(),
                                     [](const Entry& entry) { return entry.steer->rule.id(); });
  if (change.is_deletion()) {
    if (old != entries_.end()) entries_.erase(old);
    return Index();
  }
  auto steer = std::make_shared<const Steer>(change.rule());
  if (old == entries_.end()) {
    entries_.push_back({std::move(steer)});
    ++last_number_;
  } else {
    const bool goes_on =
        old->steer->key == steer->key && old->steer->end > ToMicros(change.rule().update_time());
    *old = {std::move(steer), goes_on ? old->impressions : 0};
  }
  Index();
}

void RuleBook::Tick(Micros now) {
  // Those that have ended also make room for new ones.
  const Micros life = entries_.size() < kMaxRules ? kEndedRuleLife : 0;
  if (std::erase_if(entries_, [&](const Entry& entry) { return entry.steer->end + life <= now; }) >
      0)
    Index();
}

void RuleBook::Index() {
  places_by_key_.clear();
  for (size_t place = 0; place < entries_.size(); ++place)
    places_by_key_[entries_[place].steer->key] = place;
}

const RuleBook::Entry* RuleBook::Find(const std::string& id) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.steer->rule.id() == id; });
  return found == entries_.end() ? nullptr : &*found;
}

RuleBook::Entry* RuleBook::FindByKey(uint64_t key) {
  const auto found = places_by_key_.find(key);
  return found == places_by_key_.end() ? nullptr : &entries_[found->second];
}

std::string RuleBook::NewId() const {
  for (uint64_t number = last_number_ + 1;; ++number) {
    if (std::string id = absl::StrCat("r", number); !Find(id)) return id;
  }
}

}  // namespace lede
