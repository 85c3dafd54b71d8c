#pragma once

#include <memory>

#include "absl/container/btree_map.h"
#include "catalog/item.h"
#include "rank/worths.h"

namespace lede {

// Gathers what follows each item's clicks in one module. A click counts only by the share of its
// outcomes that can have come, so new items are not marked down. One thread at a time.
class Outcomes {
 public:
  explicit Outcomes(const stored::Outcomes& saved);
  void Save(stored::Outcomes& saved) const;

  void set_half_life(Micros half_life) { half_life_ = half_life; }
  // Clicks count for a type from when it is first named or seen. Returns its place, or -1 if there
  // are too many that were not configured.
  int Track(const std::string& type, Micros window, bool is_configured);

  void AddClick(const Item& item, Micros now);
  // One event's amount has gone from `before`, which is 0 for a new one, to `after`.
  void AddOutcome(int type, const Item& item, double before, double after, Micros delay,
                  Micros now);

  const google::protobuf::RepeatedPtrField<stored::Outcomes::Type>& types() const { return types_; }
  size_t item_count() const { return items_.size(); }
  // Whether anything has been added since the news was last forgotten.
  bool has_news() const { return has_news_; }
  void ForgetNews() { has_news_ = false; }
  std::shared_ptr<const Worths> Fit(Micros now) const;

 private:
  stored::Outcomes::Item& Open(const Item& item, Micros now);
  void Age(stored::Outcomes::Item& item, Micros now) const;

  google::protobuf::RepeatedPtrField<stored::Outcomes::Type> types_;
  absl::btree_map<ItemKey, stored::Outcomes::Item> items_;
  Micros half_life_ = kForever;
  bool has_news_ = true;
};

}  // namespace lede
