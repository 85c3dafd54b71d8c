#include "cli/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/terminal.h"

namespace lede {
namespace {

constexpr int kBarWidth = 30;
constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) == 1), start_(absl::Now()) {}

void ProgressBar::Update(int64_t rows, std::optional<double> share) {
  const absl::Time now = absl::Now();
  if (!is_terminal_ || now < next_draw_) return;
  next_draw_ = now + absl::Milliseconds(100);
  std::string line = kEraseLine;
  if (share) {
    const std::string filled(static_cast<size_t>(*share * kBarWidth), '#');
    absl::StrAppendFormat(&line, "[%-*s] %3.0f%%  ", kBarWidth, filled, *share * 100);
  }
  const double seconds = std::max(absl::ToDoubleSeconds(now - start_), 1e-3);
  absl::StrAppendFormat(&line, "%d rows, %.0f a second", rows, static_cast<double>(rows) / seconds);
  std::cerr << line;
  is_drawn_ = true;
}

void ProgressBar::PrintLine(absl::string_view text) {
  Erase();
  std::cerr << Printable(text) + '\n';
}

void ProgressBar::Erase() {
  if (is_drawn_) std::cerr << kEraseLine;
  is_drawn_ = false;
}

}  // namespace lede
