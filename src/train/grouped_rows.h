#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "lede/random.h"
#include "train/row_file.h"

namespace lede {

// Rows sorted on disk by reader or by item. Memory goes by the number of groups and the size of the
// largest, not by the number of rows.
class GroupedRows {
 public:
  // &Row::reader or &Row::item.
  using Key = uint32_t Row::*;
  // May reorder or change a group, which comes in the source's order, or drop some of its rows.
  using Tidy = std::function<void(std::vector<Row>&)>;
  // A Tidy that puts the oldest row first.
  static void SortByTime(std::vector<Row>& rows);

  // Keys are below `key_count`.
  GroupedRows(const RowFile& source, const RowFilter& filter, Key key, size_t key_count,
              const Tidy& tidy = SortByTime);

  const RowFile& file() const { return file_; }
  RowFile TakeFile() && { return std::move(file_); }
  size_t CountOf(uint32_t key) const { return starts_[key + 1] - starts_[key]; }
  std::vector<Row> RowsOf(uint32_t key) const;

  // Calls visit(thread, rows) for each group that has rows: in order of key if there is one thread
  // and no `shuffle`.
  void ForEach(int threads, absl::FunctionRef<void(int, std::span<const Row>)> visit,
               Random* shuffle = nullptr) const;

 private:
  RowFile file_;
  // Where each key's rows start, and where the last end.
  std::vector<size_t> starts_;
  // The same for runs of keys that are read together.
  std::vector<uint32_t> blocks_;
};

}  // namespace lede
