#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "lede/random.h"
#include "tests/train/logs.h"

namespace lede {

// Reads the texts of files, of which the last two may be empty.
inline Dataset DatasetOf(const std::string& events, const std::string& items = "",
                         const std::string& users = "", bool ratings = false) {
  absl::StatusOr<Dataset> data = ReadText({events, items, users}, {.ratings = ratings});
  EXPECT_TRUE(data.ok()) << data.status();
  return std::move(data).value();
}

// Readers u0, u1, ... who are shown random items i0, i1, ..., and click them by a known rule.
struct PlantedLog {
  uint32_t readers = 2000;
  uint32_t items = 20;
  int rows = 40'000;
  std::function<double(uint32_t reader, uint32_t item)> chance;
  bool has_impressions = true;

  std::string Events() const {
    Random random(7);
    std::string text = "time,user_id,item_id,type\n";
    for (int row = 0; row < rows; ++row) {
      const uint32_t reader = random.Below(readers);
      const uint32_t item = random.Below(items);
      const std::string start = absl::StrCat(1'700'000'000 + row, ",u", reader, ",i", item);
      if (has_impressions) absl::StrAppend(&text, start, ",impression\n");
      if (random.Uniform() < chance(reader, item)) absl::StrAppend(&text, start, ",click\n");
    }
    return text;
  }
};

}  // namespace lede
