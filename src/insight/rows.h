#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/big_endian.h"
#include "base/pace.h"
#include "google/protobuf/message_lite.h"
#include "insight/insights.h"
#include "insight/keys.h"

// What the parts of Insights share to save themselves.
namespace lede::insight {

using RowVisitor = Insights::RowVisitor;

// The first byte of each key.
enum Row : char {
  kAudienceRow = 'a',
  kForecastRow = 'f',
  kLoadRow = 'l',
  kReadsRow = 'r',
  kTrafficRow = 't',
};

// A key is a Row, a byte that tells its part's tables apart, and a number.
struct RowKey {
  static RowKey Of(absl::string_view key) {
    return {static_cast<Row>(key[0]), static_cast<uint8_t>(key[1]), FromBigEndian(key.substr(2))};
  }
  std::string Bytes() const {
    return std::string{row, static_cast<char>(table)} + ToBigEndian(number);
  }

  static constexpr size_t kBytes = 10;
  Row row;
  uint8_t table = 0;
  uint64_t number = 0;
};

// Which of a table's rows the store lacks or should lose. It grows only with the table, even if
// that is never saved.
class Changes {
 public:
  void NoteChanged(uint64_t row) { exists_[row] = true; }
  void NoteErased(uint64_t row) {
    if (stored_.contains(row)) {
      exists_[row] = false;
    } else {
      exists_.erase(row);
    }
  }
  void NoteRestored(uint64_t row) { stored_.insert(row); }

  void Save(absl::FunctionRef<void(uint64_t row, bool exists)> visit) {
    for (const auto& [row, exists] : std::exchange(exists_, {})) {
      if (exists) {
        stored_.insert(row);
      } else {
        stored_.erase(row);
      }
      visit(row, exists);
      Pace();
    }
  }

 private:
  KeyMap<bool> exists_;
  absl::flat_hash_set<uint64_t> stored_;
};

inline absl::Status Damaged(absl::string_view what) {
  return absl::DataLossError(absl::StrCat("a stored ", what, " is damaged"));
}

inline absl::Status ParseRow(absl::string_view value, google::protobuf::MessageLite& message) {
  if (message.ParseFromArray(value.data(), static_cast<int>(value.size()))) return absl::OkStatus();
  return Damaged(message.GetTypeName());
}

}  // namespace lede::insight
