#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message_lite.h"

namespace lede {

// Millions of small messages by key, each serialized with its key in one allocation. Any thread
// may call Get while one other thread makes all the other calls.
class PackedTable {
 public:
  static constexpr size_t kShards = 1024;

  PackedTable();
  ~PackedTable();

  // Returns whether the key is there. If not, clears `message`.
  bool Get(absl::string_view key, google::protobuf::MessageLite& message) const;
  void Put(absl::string_view key, const google::protobuf::MessageLite& message);
  void Erase(absl::string_view key);
  size_t size() const { return size_; }

  // Visits keys in an order that depends only on the keys, until told false: from the start if
  // `key` is empty, or else from after it.
  void VisitAfter(absl::string_view key, absl::FunctionRef<bool(absl::string_view)> visit) const;
  // In no particular order.
  std::vector<std::string> KeysOfShard(size_t shard) const;

  // The keys put or erased since each was last passed to MarkSaved.
  std::vector<std::string> TakeUnsaved();
  // Returns whether the key is there, and if so its serialized message.
  bool MarkSaved(absl::string_view key, std::string& bytes);
  void Restore(absl::string_view key, absl::string_view bytes);

 private:
  class Row;
  struct Shard;

  Shard& ShardOf(absl::string_view key) const;
  // Returns whether it replaced a row that was waiting to be saved.
  bool Insert(Row row);

  std::unique_ptr<Shard[]> shards_;
  std::vector<std::string> unsaved_;
  size_t size_ = 0;
};

}  // namespace lede
