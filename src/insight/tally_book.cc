#include "insight/tally_book.h"

#include "base/pace.h"
#include "base/status.h"
#include "insight/rows.h"
#include "lede/stored/insight.pb.h"

namespace lede::insight {
namespace {

double SizeOf(const Tally& tally) { return tally.count + tally.clicks; }

}  // namespace

void TallyBook::AddRow(Sheet& sheet, uint64_t row, const Tally& tally) {
  const auto [entry, is_new] = sheet.rows.try_emplace(row);
  entry->second += tally;
  row_count_ += is_new;
  has_long_sheet_ |= sheet.rows.size() > kMaxRowsOfSheet;
}

void TallyBook::Merge(const TallyBook& other) {
  for (const auto& [key, from] : other.sheets_) {
    Sheet& sheet = Open(key);
    sheet.module = from.module;
    sheet.attribute = from.attribute;
    sheet.value = from.value;
    sheet.total += from.total;
    sheet.visits += from.visits;
    for (const auto& [row, tally] : from.rows) AddRow(sheet, row, tally);
    Pace();
  }
  Trim();
}

const Sheet& TallyBook::At(uint64_t key) const {
  static const auto* const empty = new Sheet;
  const auto found = sheets_.find(key);
  return found == sheets_.end() ? *empty : found->second;
}

void TallyBook::DropSheets() {
  const auto size = [](const Sheet& sheet) {
    return std::pair(!sheet.is_slice(), SizeOf(sheet.total) + sheet.visits.count);
  };
  for (const uint64_t key : LeastKeys(sheets_, sheets_.size() - Eased(kMaxSheets), size))
    row_count_ -= sheets_.extract(key).mapped().rows.size();
}

// The longest sheets give way, so that a busy module does not crowd out a quiet one.
void TallyBook::DropRows() {
  constexpr size_t kSlicesToWhole = 8;
  size_t room = Eased(kMaxRowsOfSheet) * kSlicesToWhole;
  const bool is_full = row_count_ > kMaxRows;
  const auto kept_of = [&](const Sheet& sheet) {
    const size_t size = sheet.rows.size();
    return std::min(size > kMaxRowsOfSheet ? Eased(kMaxRowsOfSheet) : size,
                    !is_full ? size : room / (sheet.is_slice() ? kSlicesToWhole : 1));
  };
  for (;; room = Eased(room)) {
    row_count_ = 0;
    for (const auto& [key, sheet] : sheets_) row_count_ += kept_of(sheet);
    if (!is_full || row_count_ <= Eased(kMaxRows)) break;
  }
  for (auto& [key, sheet] : sheets_) {
    const size_t excess = sheet.rows.size() - kept_of(sheet);
    if (excess == 0) continue;
    for (const uint64_t row : LeastKeys(sheet.rows, excess, SizeOf)) sheet.rows.erase(row);
    sheet.rows.rehash(0);
    Pace();
  }
  has_long_sheet_ = false;
}

std::string TallyBook::Save() const {
  stored::TallyBook book;
  for (const uint64_t key : SortedKeys(sheets_)) {
    const Sheet& sheet = sheets_.at(key);
    stored::TallyBook::Sheet& saved = *book.add_sheets();
    saved.set_key(key);
    saved.set_module(sheet.module);
    saved.set_attribute(sheet.attribute);
    saved.set_value(sheet.value);
    const auto add = [&](const Tally& tally) {
      saved.add_counts(static_cast<uint64_t>(tally.count));
      saved.add_variances(tally.variance);
      saved.add_clicks(tally.clicks);
    };
    for (const uint64_t row : SortedKeys(sheet.rows)) {
      saved.add_rows(row);
      add(sheet.rows.at(row));
    }
    add(sheet.total);
    add(sheet.visits);
    Pace();
  }
  return book.SerializeAsString();
}

absl::Status TallyBook::Restore(absl::string_view value) {
  stored::TallyBook book;
  LEDE_RETURN_IF_ERROR(ParseRow(value, book));
  for (const stored::TallyBook::Sheet& saved : book.sheets()) {
    const int rows = saved.rows_size();
    for (const int size : {saved.counts_size(), saved.variances_size(), saved.clicks_size()}) {
      if (size != rows + 2) return Damaged(book.GetTypeName());
    }
    const auto at = [&](int i) {
      return Tally{static_cast<double>(saved.counts(i)), saved.variances(i), saved.clicks(i)};
    };
    Sheet& sheet = Open(saved.key());
    sheet = {at(rows), at(rows + 1), {}, saved.module(), saved.attribute(), saved.value()};
    for (int i = 0; i < rows; ++i) AddRow(sheet, saved.rows(i), at(i));
  }
  return absl::OkStatus();
}

}  // namespace lede::insight
