#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/hash.h"
#include "base/micros.h"
#include "base/status.h"

namespace lede {

struct Click {
  Micros time;
  uint32_t user;
  uint64_t session;
  ItemNumber item;
};

// The Globo click log, in time order.
inline absl::StatusOr<std::vector<Click>> ReadClicks(const std::string& folder) {
  std::vector<Click> clicks;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::ifstream lines(file.path());
    std::string line;
    for (std::getline(lines, line); std::getline(lines, line);) {
      const std::vector<absl::string_view> cells = absl::StrSplit(line, ',');
      Click& click = clicks.emplace_back();
      if (cells.size() < 6 || !absl::SimpleAtoi(cells[0], &click.user) ||
          !absl::SimpleAtoi(cells[1], &click.session) || !absl::SimpleAtoi(cells[4], &click.item) ||
          !absl::SimpleAtoi(cells[5], &click.time)) {
        return Invalid(file.path().string(), " has a bad row: ", line);
      }
      click.time *= kMillisecond;
    }
  }
  if (clicks.empty()) return Invalid(folder, " has no clicks");
  std::ranges::sort(
      clicks, {}, [](const Click& click) { return std::tie(click.time, click.user, click.item); });
  // Dense numbers keep the baselines' tables small.
  absl::flat_hash_map<ItemNumber, ItemNumber> numbers;
  for (Click& click : clicks)
    click.item = numbers.try_emplace(click.item, numbers.size()).first->second;
  return clicks;
}

}  // namespace lede
