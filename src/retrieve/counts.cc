#include "retrieve/counts.h"

#include <cmath>
#include <numbers>

namespace lede {

void Counts::Save(stored::Counts& stored) const {
  stored.set_epoch(epoch_);
  stored.set_half_life(half_life_);
  for (ItemNumber item = 0; item < weights_->size(); ++item) {
    if (WeightOf(item) == 0) continue;
    stored.add_items(item);
    stored.add_counts(WeightOf(item));
  }
}

void Counts::Restore(const stored::Counts& stored) {
  epoch_ = stored.epoch();
  half_life_ = stored.half_life();
  for (int i = 0; i < stored.items_size(); ++i) AddWeight(stored.items(i), stored.counts(i));
}

float Counts::UnitAt(Micros now) const {
  return static_cast<float>(
      std::exp2(std::clamp(ToSeconds(epoch_ - now) / ToSeconds(half_life_), -60.0, 60.0)));
}

double Counts::SecondsFor(double count, Micros now) const {
  return count * ToSeconds(half_life_) / std::numbers::ln2 / (total_ * UnitAt(now) + 1);
}

void Counts::Add(ItemNumber item, Micros time) {
  if (time - epoch_ > 16 * half_life_) Restart(half_life_, time);
  AddWeight(item, 1 / UnitAt(time));
}

void Counts::SetHalfLife(Micros half_life, Micros now) {
  if (std::abs(half_life - half_life_) > half_life_ / 4) Restart(half_life, std::max(now, epoch_));
}

void Counts::Restart(Micros half_life, Micros epoch) {
  const float unit = UnitAt(epoch);
  const Counts old = std::exchange(*this, Counts(half_life));
  epoch_ = epoch;
  for (ItemNumber item = 0; item < old.weights_->size(); ++item) {
    if (unit * old.WeightOf(item) > 1e-3F) AddWeight(item, unit * old.WeightOf(item));
  }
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
