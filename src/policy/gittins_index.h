#pragma once

#include <vector>

namespace lede {

// The Gittins index of an arm whose chance of a reward is Beta(a, b): the sure reward that is worth
// as much as the right to play it. Exact, at a cost of about 100 / (1 - discount)^2 steps.
double GittinsIndex(double a, double b, double discount);

// The index as deviations above the mean, by Chick and Gans's closed form for the normal limit.
// `horizon` is 1 / (1 - discount).
double ApproximateGittinsBonus(double a, double b, double horizon);

// The exact index as deviations above the mean, interpolated between powers of two.
class GittinsTable {
 public:
  explicit GittinsTable(double discount);
  double Bonus(double a, double b) const;

 private:
  std::vector<double> bonuses_;
};

}  // namespace lede
