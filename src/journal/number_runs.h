#pragma once

#include <cstdint>
#include <span>

#include "google/protobuf/repeated_field.h"

// A list of numbers as Probabilities.candidate_runs holds it.
namespace lede {

inline void PackRuns(std::span<const uint32_t> numbers,
                     google::protobuf::RepeatedField<int64_t>& runs) {
  int64_t last = 0;
  for (size_t next = 0; next < numbers.size();) {
    const int64_t first = numbers[next++];
    runs.Add(first - last);
    const int64_t step = next < numbers.size() && numbers[next] < first ? -1 : 1;
    for (last = first; next < numbers.size() && numbers[next] == last + step; ++next) last += step;
    runs.Add(last - first);
  }
}

void VisitRuns(const google::protobuf::RepeatedField<int64_t>& runs, const auto& visit) {
  int64_t number = 0;
  for (int i = 0; i + 1 < runs.size(); i += 2) {
    number += runs[i];
    visit(static_cast<uint32_t>(number));
    for (const int64_t last = number + runs[i + 1]; number != last;) {
      number += last > number ? 1 : -1;
      visit(static_cast<uint32_t>(number));
    }
  }
}

}  // namespace lede
