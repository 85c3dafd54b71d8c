#pragma once

#include <cstdint>
#include <map>

#include "lede/v1/simulation.pb.h"

namespace lede {

// Predicted click rates against what happened, in bounded memory.
class CalibrationTally {
 public:
  void Add(double predicted_ctr, bool clicked) { Add(predicted_ctr, 1, clicked ? 1 : 0); }
  void Add(double predicted_ctr, double impressions, double clicks);
  CalibrationTally& operator+=(const CalibrationTally& other);

  v1::Calibration ByDecile() const;

 private:
  struct Bin {
    double impressions = 0;
    double clicks = 0;
    double predicted_clicks = 0;

    void Add(const Bin& other);
  };

  std::map<int64_t, Bin> bins_;  // Each spans 1% in the odds predicted.
};

}  // namespace lede
