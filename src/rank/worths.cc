#include "rank/worths.h"

#include <algorithm>
#include <cmath>

#include "base/pace.h"

namespace lede {
namespace {

// Until items say otherwise, they differ by this share of the mean, as if so many had been
// measured.
constexpr double kUsualSpread = 0.4;
constexpr double kItemsInPrior = 2;

// Outcomes that have come show that their clicks are ripe.
double ClicksOf(const stored::Outcomes::Sums& sums) {
  const double least = sums.squares() > 0 ? sums.amount() * sums.amount() / sums.squares() : 0;
  return std::max({sums.clicks().ripe(), least, 1e-9});
}

struct Average {
  void Add(double value, double weight) { sum += weight * value, weights += weight; }
  double Towards(double prior, double weight) const {
    return (sum + weight * prior) / (weights + weight);
  }

  double sum = 0;
  double weights = 0;
};

}  // namespace

Worths::Worths(const google::protobuf::RepeatedPtrField<stored::Outcomes::Type>& types,
               std::span<const stored::Outcomes::Item* const> items) {
  for (const auto& type : types) types_.push_back(type.name());
  size_t end = types_.size();
  for (const stored::Outcomes::Item* item : items) {
    if (categories_.try_emplace(item->category(), end).second) end += types_.size();
    items_[item->item()] = std::exchange(end, end + types_.size());
  }
  worths_.resize(end);
  for (int type = 0; type < types.size(); ++type) Fit(type, items);
}

void Worths::Fit(int type, std::span<const stored::Outcomes::Item* const> items) {
  const auto visit = [&](const auto& with) {
    for (const stored::Outcomes::Item* item : items) {
      const double clicks = ClicksOf(item->sums(type));
      with(*item, item->sums(type).amount() / clicks, clicks);
    }
    Pace();
  };
  Average overall, squares;
  visit([&](const auto& item, double rate, double clicks) {
    overall.Add(rate, clicks);
    squares.Add(item.sums(type).squares() / clicks, clicks);
  });
  const double mean = overall.Towards(0, 1e-9);
  const double noise = std::max(squares.Towards(0, 1e-9) - mean * mean, 0.01 * mean * mean + 1e-30);

  // EM for the variance among items, within categories, and for the categories' means.
  const double usual = std::pow(kUsualSpread * mean, 2) + 1e-30;
  double spread = usual;
  absl::flat_hash_map<uint32_t, Average> categories;
  const auto belief_in = [&](double clicks) { return clicks / (clicks + noise / spread); };
  const auto prior_of = [&](uint32_t category) {
    return categories[category].Towards(mean, kItemsInPrior);
  };
  for (int round = 0; round < 3; ++round) {
    categories.clear();
    visit([&](const auto& item, double rate, double clicks) {
      categories[item.category()].Add(rate, belief_in(clicks));
    });
    Average strays;
    visit([&](const auto& item, double rate, double clicks) {
      const double belief = belief_in(clicks);
      strays.Add(belief * std::pow(rate - prior_of(item.category()), 2), belief);
    });
    spread = strays.Towards(usual, kItemsInPrior);
  }

  const auto set = [&](size_t start, double estimate, double variance) {
    worths_[start + type] = {static_cast<float>(estimate), static_cast<float>(variance)};
  };
  set(0, mean, spread);
  for (const auto& [category, start] : categories_) set(start, prior_of(category), spread);
  visit([&](const auto& item, double rate, double clicks) {
    const double belief = belief_in(clicks);
    set(items_[item.item()], std::lerp(prior_of(item.category()), rate, belief),
        (1 - belief) * spread);
  });
}

std::span<const Worth> Worths::Of(ItemKey item, uint32_t category) const {
  size_t start = 0;
  if (const auto own = items_.find(item); own != items_.end()) {
    start = own->second;
  } else if (const auto shared = categories_.find(category); shared != categories_.end()) {
    start = shared->second;
  }
  return std::span(worths_).subspan(start, types_.size());
}

Blend::Blend(const Worths& worths, const google::protobuf::Map<std::string, double>& weights)
    : weights_(worths.types().size()) {
  const auto weight_of = [&](const std::string& type) {
    return weights.contains(type) ? weights.at(type) : 0;
  };
  double average = weight_of("click");
  for (size_t type = 0; type < weights_.size(); ++type)
    average += weight_of(worths.types()[type]) * std::abs(worths.MeanOf(type));
  // With nothing yet to go by, one click is as good as another.
  if (!(average > 1e-20)) return;
  of_click_ = static_cast<float>(weight_of("click") / average);
  for (size_t type = 0; type < weights_.size(); ++type)
    weights_[type] = static_cast<float>(weight_of(worths.types()[type]) / average);
}

Worth Blend::Of(std::span<const Worth> outcomes) const {
  Worth sum{of_click_, 0};
  for (size_t type = 0; type < outcomes.size(); ++type) {
    sum.mean += weights_[type] * outcomes[type].mean;
    sum.variance += weights_[type] * outcomes[type].variance * weights_[type];
  }
  return {std::clamp(sum.mean, 1e-3F, 1e6F), std::min(sum.variance, 1e6F)};
}

}  // namespace lede
