#include "eval/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/logistic.h"

namespace lede {
namespace {

// With fewer, chance alone moves the observed rate by more than 3%.
constexpr double kEnoughClicks = 1000;

}  // namespace

void CalibrationTally::Bin::Add(const Bin& other) {
  impressions += other.impressions;
  clicks += other.clicks;
  predicted_clicks += other.predicted_clicks;
}

void CalibrationTally::Add(double predicted_ctr, double impressions, double clicks) {
  const double log_odds = Logit(std::clamp(predicted_ctr, 1e-9, 1 - 1e-9));
  bins_[std::llround(100 * log_odds)].Add({impressions, clicks, impressions * predicted_ctr});
}

CalibrationTally& CalibrationTally::operator+=(const CalibrationTally& other) {
  for (const auto& [key, bin] : other.bins_) bins_[key].Add(bin);
  return *this;
}

v1::Calibration CalibrationTally::ByDecile() const {
  Bin total;
  for (const auto& [key, bin] : bins_) total.Add(bin);
  std::array<Bin, 10> deciles;
  double below = 0;
  for (const auto& [key, bin] : bins_) {
    const double middle = (below + bin.impressions / 2) / total.impressions;
    deciles[static_cast<size_t>(middle * deciles.size())].Add(bin);
    below += bin.impressions;
  }

  v1::Calibration calibration;
  for (const Bin& bin : deciles) {
    if (bin.impressions == 0) continue;
    v1::Calibration::Decile& decile = *calibration.add_deciles();
    decile.set_impressions(bin.impressions);
    decile.set_clicks(bin.clicks);
    decile.set_predicted_ctr(bin.predicted_clicks / bin.impressions);
    decile.set_observed_ctr(bin.clicks / bin.impressions);
    if (bin.clicks < kEnoughClicks) continue;
    const double ratio = bin.predicted_clicks / bin.clicks;
    if (!calibration.has_worst_ratio() ||
        std::abs(ratio - 1) > std::abs(calibration.worst_ratio() - 1)) {
      calibration.set_worst_ratio(ratio);
    }
  }
  return calibration;
}

}  // namespace lede
