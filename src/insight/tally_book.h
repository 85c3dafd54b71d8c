#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "insight/keys.h"

namespace lede::insight {

struct Tally {
  // Of `count` things seen together, in a sample that takes one record in `weight`.
  static Tally Sampled(double count, double weight) {
    return {count * weight, static_cast<float>(count * count * weight * (weight - 1))};
  }

  Tally& operator+=(const Tally& other) {
    count += other.count;
    variance += other.variance;
    clicks += other.clicks;
    return *this;
  }

  // Impressions, visits or `read` events: a whole number. Sampling gives it that variance.
  double count = 0;
  float variance = 0;
  uint32_t clicks = 0;
};

// A tally for each of some items or topics. The total includes rows that were dropped.
struct Sheet {
  bool is_slice() const { return !attribute.empty(); }
  Tally At(uint64_t row) const {
    const auto found = rows.find(row);
    return found == rows.end() ? Tally() : found->second;
  }

  Tally total;
  Tally visits;
  KeyMap<Tally> rows;
  // Of a slice: whose, and which.
  uint64_t module = 0;
  std::string attribute;
  std::string value;
};

// The counts of one step of time. Past its limits it drops its smallest slices and rows.
class TallyBook {
 public:
  static constexpr size_t kMaxSheets = 1024;
  static constexpr size_t kMaxRows = 16'384;
  static constexpr size_t kMaxRowsOfSheet = 2048;

  // Valid until the next call of Open or Trim.
  Sheet& Open(uint64_t key) { return sheets_[key]; }
  // When the book is nearly full, slices take no new rows: making room for each would be slow.
  void Add(Sheet& sheet, uint64_t row, const Tally& tally) {
    if (const auto found = sheet.rows.find(row); found != sheet.rows.end()) {
      found->second += tally;
    } else if (!sheet.is_slice() || row_count_ < Eased(kMaxRows)) {
      AddRow(sheet, row, tally);
    }
  }
  // Call after adding.
  void Trim() {
    if (sheets_.size() > kMaxSheets) DropSheets();
    if (has_long_sheet_ || row_count_ > kMaxRows) DropRows();
  }
  void Merge(const TallyBook& other);

  // An empty one, if there is none.
  const Sheet& At(uint64_t key) const;
  const KeyMap<Sheet>& sheets() const { return sheets_; }

  std::string Save() const;
  absl::Status Restore(absl::string_view value);

 private:
  // Dropping a quarter at a time makes it rare.
  static constexpr size_t Eased(size_t limit) { return limit * 3 / 4; }

  void AddRow(Sheet& sheet, uint64_t row, const Tally& tally);
  void DropSheets();
  void DropRows();

  KeyMap<Sheet> sheets_;
  size_t row_count_ = 0;
  bool has_long_sheet_ = false;
};

}  // namespace lede::insight
