#pragma once

#include <cmath>

namespace lede {

inline double Sigmoid(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

inline float Sigmoid(float log_odds) { return 1 / (1 + std::exp(-log_odds)); }

inline double Logit(double chance) { return std::log(chance / (1 - chance)); }

}  // namespace lede
