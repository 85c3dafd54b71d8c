#include "retrieve/counts.h"

#include <cmath>

namespace lede {

void Counts::Save(stored::Counts& stored) const {
  stored.set_epoch(epoch_);
  for (ItemNumber item = 0; item < weights_->size(); ++item) {
    if (WeightOf(item) == 0) continue;
    stored.add_items(item);
    stored.add_counts(WeightOf(item));
  }
}

void Counts::Restore(const stored::Counts& stored) {
  epoch_ = stored.epoch();
  for (int i = 0; i < stored.items_size(); ++i) AddWeight(stored.items(i), stored.counts(i));
}

float Counts::UnitAt(Micros now) const {
  return static_cast<float>(
      std::exp2(std::clamp(ToSeconds(epoch_ - now) / ToSeconds(half_life_), -60.0, 60.0)));
}

void Counts::Add(ItemNumber item, Micros time) {
  if (time - epoch_ > 16 * half_life_) {
    const float unit = UnitAt(time);
    const Counts old = std::exchange(*this, Counts(half_life_));
    epoch_ = time;
    for (ItemNumber each = 0; each < old.weights_->size(); ++each) {
      if (unit * old.WeightOf(each) > 1e-3F) AddWeight(each, unit * old.WeightOf(each));
    }
  }
  AddWeight(item, 1 / UnitAt(time));
}

void Counts::AddWeight(ItemNumber item, float weight) {
  std::vector<float>& weights = weights_.Edit();
  if (item >= weights.size()) weights.resize(item + 1);
  total_ += weight;
  const Link link{item, weights[item] += weight};
  if (leaders_->size() == kLeaders && link.weight <= leaders_->back().weight) return;
  std::vector<Link>& leaders = leaders_.Edit();
  auto place = std::ranges::find(leaders, item, &Link::item);
  if (place == leaders.end()) {
    leaders.resize(std::min(leaders.size() + 1, kLeaders));
    place = leaders.end() - 1;
  }
  *place = link;
  Promote(leaders, place);
}

}  // namespace lede
