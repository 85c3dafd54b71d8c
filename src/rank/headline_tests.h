#pragma once

#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "base/shared_map.h"
#include "catalog/item.h"

namespace lede {

// Each variant's share of its item's showings.
using VariantShares = SharedMap<absl::flat_hash_map<ItemKey, std::vector<float>>>;

// Picks one of an item's variants by a `draw` from [0, 1), or without one the leader. Fills in
// all but the slot.
void ChooseVariant(const Item& item, const VariantShares& shares, std::optional<double> draw,
                   stored::ShownVariant& shown);

// Learns which of each item's variants is clicked most in one module. It asks only which variant
// each click fell on, against their chances at that showing, so slots, ageing and slow clicks
// cannot mislead it. On cached pages, whose showings share a draw, it asks that of all the clicks
// in each round of some minutes, against that round's impressions. One thread at a time.
class HeadlineTests {
 public:
  explicit HeadlineTests(const stored::Module& saved);
  void Save(stored::Module& saved) const;

  // Takes each version of an item that the module has, or had. Variants that stay keep their
  // record.
  void Update(const Item& item);
  void AddImpression(ItemKey item, const stored::ShownVariant& shown, Micros shown_time);
  void AddClick(ItemKey item, const stored::ShownVariant& shown, Micros shown_time);

  const VariantShares& Share();
  // Takes `stats` with the item's own estimate.
  void Describe(const Item& item, v1::ItemStats& stats) const;

 private:
  stored::HeadlineTest::Variant* Find(ItemKey item, const stored::ShownVariant& shown);

  absl::btree_map<ItemKey, stored::HeadlineTest> tests_;
  absl::btree_set<ItemKey> changed_;
  VariantShares shares_;
};

}  // namespace lede
