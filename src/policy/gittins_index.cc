#include "policy/gittins_index.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/pace.h"

namespace lede {
namespace {

// The table covers a and b from 1/4 to 4096, beyond which the bonus is next to nothing.
constexpr int kLeastPower = -2;
constexpr int kPowers = 15;

}  // namespace

// The index is the highest ratio of discounted reward to discounted time over all rules for
// stopping. Each round finds the best rule against the last ratio, and takes that rule's ratio.
double GittinsIndex(double a, double b, double discount) {
  const int depth = static_cast<int>(std::ceil(2.5 / (1 - discount))) + 40;
  std::vector<double> reward(depth + 2);
  std::vector<double> time(depth + 2);
  double index = a / (a + b);
  for (double last = -1; index - last > 1e-6 * index;) {
    last = index;
    for (int plays = depth; plays >= 0; --plays) {
      const double per_play = 1 / (a + b + plays);
      for (int wins = 0; wins <= plays; ++wins) {
        const double chance = (a + wins) * per_play;
        const auto ahead = [&](const std::vector<double>& sums, double now) {
          if (plays == depth) return now / (1 - discount);
          return now + discount * (sums[wins] + chance * (sums[wins + 1] - sums[wins]));
        };
        reward[wins] = ahead(reward, chance);
        time[wins] = ahead(time, 1);
        if (plays > 0 && reward[wins] < index * time[wins]) reward[wins] = time[wins] = 0;
      }
      Pace();
    }
    index = reward[0] / time[0];
  }
  return index;
}

double ApproximateGittinsBonus(double a, double b, double horizon) {
  const double s = horizon / (a + b + 1);
  if (s <= 1.0 / 7) return std::sqrt(s / 2);
  const double log = std::log(s);
  if (s <= 100) return std::exp(-0.02645 * log * log + 0.39106 * log - 0.4873);
  return std::sqrt(2 * log - std::log(log) - std::log(16 * std::numbers::pi));
}

GittinsTable::GittinsTable(double discount) {
  for (int cell = 0; cell < kPowers * kPowers; ++cell) {
    const double a = std::ldexp(1, kLeastPower + cell / kPowers);
    const double b = std::ldexp(1, kLeastPower + cell % kPowers);
    const double mean = a / (a + b);
    bonuses_.push_back((GittinsIndex(a, b, discount) - mean) /
                       std::sqrt(mean * (1 - mean) / (a + b + 1)));
  }
}

double GittinsTable::Bonus(double a, double b) const {
  const auto place = [](double count) {
    return std::clamp(std::log2(count) - kLeastPower, 0.0, kPowers - 1.001);
  };
  double row = 0;
  double column = 0;
  const double down = std::modf(place(a), &row);
  const double across = std::modf(place(b), &column);
  const double* cell = &bonuses_[static_cast<size_t>(row * kPowers + column)];
  return std::lerp(std::lerp(cell[0], cell[1], across),
                   std::lerp(cell[kPowers], cell[kPowers + 1], across), down);
}

}  // namespace lede
