#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/micros.h"

namespace lede {

// One reader's response to one item.
struct Row {
  // In a log with no times, the row's place in the file.
  Micros time;
  // Indexes into the Dataset.
  uint32_t reader;
  uint32_t item;
  // 1 for a click or the like, 0 for an impression with none or a dislike; or else a rating.
  float value;
  // Its place in the file, which orders rows of one time and may be hashed for a random split.
  uint32_t number;
};

// Chooses rows. It must answer alike every time. An empty one keeps all.
using RowFilter = std::function<bool(const Row&)>;

// Rows in a nameless file in $TMPDIR, or else /var/tmp, so that they may outgrow memory. Every
// call throws std::system_error if the disk fails or is full.
class RowFile {
 public:
  RowFile();
  RowFile(RowFile&& other) noexcept;
  RowFile& operator=(RowFile&& other) noexcept;
  ~RowFile();

  size_t size() const { return size_; }

  void Write(size_t first, std::span<const Row> rows);
  void Shorten(size_t size) { size_ = size; }
  // Thread-safe.
  void Read(size_t first, std::span<Row> rows) const;
  // Visits the rows that `filter` keeps, in order.
  void ForEach(const RowFilter& filter, absl::FunctionRef<void(const Row&)> visit) const;

 private:
  int descriptor_ = -1;
  size_t size_ = 0;
};

// Writes a run of rows, a batch at a time.
class RowWriter {
 public:
  explicit RowWriter(RowFile& file, size_t first = 0) : file_(&file), next_(first) {}

  void Add(const Row& row) {
    batch_.push_back(row);
    if (batch_.size() == kBatchRows) Flush();
  }
  // Call after the last row.
  void Flush();

 private:
  static constexpr size_t kBatchRows = 2048;

  RowFile* file_;
  size_t next_;
  std::vector<Row> batch_;
};

}  // namespace lede
