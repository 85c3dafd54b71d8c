#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace lede {

// Standard error, with a bar on its last line if it is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  // Redraws at most ten times a second. With no share, shows only the count and the rate.
  void Update(int64_t rows, std::optional<double> share);
  // Prints one line, made printable, where the bar was.
  void PrintLine(absl::string_view text);
  void Erase();

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
  absl::Time start_;
  absl::Time next_draw_ = absl::InfinitePast();
};

}  // namespace lede
