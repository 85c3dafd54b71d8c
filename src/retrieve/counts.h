#pragma once

#include <span>
#include <vector>

#include "base/copy_on_write.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "retrieve/link.h"

namespace lede {

// A decayed count for each item, and the items with the highest. Cheap to copy.
class Counts {
 public:
  static constexpr size_t kLeaders = 200;

  explicit Counts(Micros half_life) : half_life_(half_life) {}
  void Save(stored::Counts& stored) const;
  void Restore(const stored::Counts& stored);

  void Add(ItemNumber item, Micros time);
  // From now on. It takes a pass over all items, so a small change is ignored.
  void SetHalfLife(Micros half_life, Micros now);

  // Weights grow with time, in place of old ones decaying. This factor turns them into counts.
  float UnitAt(Micros now) const;
  float WeightOf(ItemNumber item) const { return item < weights_->size() ? (*weights_)[item] : 0; }
  float total_weight() const { return static_cast<float>(total_); }
  // How long that many additions have lately taken, on average.
  double SecondsFor(double count, Micros now) const;
  // Heaviest first.
  std::span<const Link> leaders() const { return *leaders_; }

 private:
  void Restart(Micros half_life, Micros epoch);
  void AddWeight(ItemNumber item, float weight);

  Micros half_life_;
  Micros epoch_ = 0;
  double total_ = 0;
  CopyOnWrite<std::vector<float>> weights_;
  CopyOnWrite<std::vector<Link>> leaders_;
};

}  // namespace lede
