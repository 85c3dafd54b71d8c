#include "catalog/packed_table.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "base/hash.h"

namespace lede {

class PackedTable::Row {
 public:
  // Leaves the value for the caller to write.
  Row(absl::string_view key, size_t value_size, bool unsaved)
      : bytes_(new char[sizeof(Header) + key.size() + value_size]) {
    new (bytes_.get())
        Header{static_cast<uint32_t>(value_size), static_cast<uint16_t>(key.size()), unsaved};
    key.copy(bytes_.get() + sizeof(Header), key.size());
  }

  absl::string_view key() const { return {bytes_.get() + sizeof(Header), header().key_size}; }
  char* value() const { return bytes_.get() + sizeof(Header) + header().key_size; }
  int value_size() const { return static_cast<int>(header().value_size); }
  bool& unsaved() const { return header().unsaved; }

  // Takes the place of a row with the same key, and so the same hash.
  void ReplaceWith(Row& other) const { bytes_.swap(other.bytes_); }

 private:
  struct Header {
    uint32_t value_size;
    uint16_t key_size;
    bool unsaved;
  };

  Header& header() const { return *std::launder(reinterpret_cast<Header*>(bytes_.get())); }

  mutable std::unique_ptr<char[]> bytes_;
};

struct alignas(64) PackedTable::Shard {
  // Both the hash and the equality of rows, by their keys.
  struct ByKey {
    using is_transparent = void;
    static absl::string_view KeyOf(absl::string_view key) { return key; }
    static absl::string_view KeyOf(const Row& row) { return row.key(); }
    size_t operator()(const auto& row) const { return absl::HashOf(KeyOf(row)); }
    bool operator()(const auto& a, const auto& b) const { return KeyOf(a) == KeyOf(b); }
  };

  absl::flat_hash_set<Row, ByKey, ByKey> rows;
  // Held to change rows, and by other threads to read them.
  std::mutex mutex;
};

PackedTable::PackedTable() : shards_(std::make_unique<Shard[]>(kShards)) {}
PackedTable::~PackedTable() = default;

PackedTable::Shard& PackedTable::ShardOf(absl::string_view key) const {
  return shards_[StableHash(key) % kShards];
}

bool PackedTable::Get(absl::string_view key, google::protobuf::MessageLite& message) const {
  Shard& shard = ShardOf(key);
  const std::lock_guard lock(shard.mutex);
  const auto row = shard.rows.find(key);
  if (row != shard.rows.end()) return message.ParseFromArray(row->value(), row->value_size());
  message.Clear();
  return false;
}

void PackedTable::Put(absl::string_view key, const google::protobuf::MessageLite& message) {
  Row row(key, message.ByteSizeLong(), true);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(row.value()));
  if (!Insert(std::move(row))) unsaved_.emplace_back(key);
}

void PackedTable::Restore(absl::string_view key, absl::string_view bytes) {
  Row row(key, bytes.size(), false);
  bytes.copy(row.value(), bytes.size());
  Insert(std::move(row));
}

bool PackedTable::Insert(Row row) {
  Shard& shard = ShardOf(row.key());
  const std::lock_guard lock(shard.mutex);
  if (const auto old = shard.rows.find(row.key()); old != shard.rows.end()) {
    old->ReplaceWith(row);
    return row.unsaved();
  }
  shard.rows.insert(std::move(row));
  ++size_;
  return false;
}

void PackedTable::Erase(absl::string_view key) {
  Shard& shard = ShardOf(key);
  const std::lock_guard lock(shard.mutex);
  if (shard.rows.erase(key) == 0) return;
  --size_;
  unsaved_.emplace_back(key);
}

std::vector<std::string> PackedTable::KeysOfShard(size_t shard) const {
  std::vector<std::string> keys;
  for (const Row& row : shards_[shard].rows) keys.emplace_back(row.key());
  return keys;
}

void PackedTable::VisitAfter(absl::string_view key,
                             absl::FunctionRef<bool(absl::string_view)> visit) const {
  for (size_t shard = key.empty() ? 0 : &ShardOf(key) - shards_.get(); shard < kShards; ++shard) {
    std::vector<std::string> keys = KeysOfShard(shard);
    std::sort(keys.begin(), keys.end());
    for (const std::string& next : keys) {
      if (next > key && !visit(next)) return;
    }
    key = {};
  }
}

std::vector<std::string> PackedTable::TakeUnsaved() { return std::exchange(unsaved_, {}); }

bool PackedTable::MarkSaved(absl::string_view key, std::string& bytes) {
  const Shard& shard = ShardOf(key);
  const auto row = shard.rows.find(key);
  if (row == shard.rows.end()) return false;
  row->unsaved() = false;
  bytes.assign(row->value(), row->value_size());
  return true;
}

}  // namespace lede
