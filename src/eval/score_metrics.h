#pragma once

#include <cstdint>
#include <span>

#include "lede/v1/prediction.pb.h"

namespace lede {

// An item put before a reader one or more times, and how often it was taken and passed over.
struct Judged {
  float score = 0;  // Not NaN.
  float positives = 0;
  float negatives = 0;
  // Numbered densely from 0.
  uint32_t reader = 0;
  uint32_t reader_and_stratum = 0;
  uint8_t stratum = 0;
  // A sampled negative serves either the plain figures or the stratified ones.
  bool is_plain = true;
  bool is_stratified = true;
};

// Sets each row's reader_and_stratum.
void NumberReaderStrata(std::span<Judged> rows);

// Sets test_positives and test_negatives.
void CountRows(std::span<const Judged> rows, v1::PredictionResults& results);

// Ties count half. Reorders the rows.
v1::OrderMetrics MeasureOrder(std::span<Judged> rows);

// Takes scores that are log-odds, and at least one positive or negative.
v1::ErrorMetrics MeasureProbabilities(std::span<const Judged> rows);

}  // namespace lede
