#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lede {

// Ordered key-value tables that hold all of an engine's durable state. One thread at a time.
class Store {
 public:
  enum class Table : uint8_t {
    kCheckpoint,  // Overwritten in place; read once at start.
    kJournal,     // Appended in key order; read at random.
    kJoined,      // What each decision has had reported; most lookups miss.
    kSeen,        // Identities of other events; most lookups miss.
  };
  static constexpr size_t kTableCount = 4;

  struct Change {
    Table table;
    std::string key;
    std::optional<std::string> value;  // Without one, the key is deleted.
  };
  struct Batch {
    void Put(Table table, std::string key, std::string value) {
      changes.push_back({table, std::move(key), std::move(value)});
    }
    void Delete(Table table, std::string key) {
      changes.push_back({table, std::move(key), std::nullopt});
    }

    std::vector<Change> changes;
  };
  using Visitor = std::function<absl::Status(absl::string_view key, absl::string_view value)>;

  virtual ~Store() = default;

  // Applies all of the batch or none. Once it returns OK the batch survives the process; with
  // `sync`, it and all before it survive the machine. After an error it may still turn up.
  virtual absl::Status Write(const Batch& batch, bool sync) = 0;

  // Returns whether the key is there, and if so fills `value`.
  virtual absl::StatusOr<bool> Get(Table table, absl::string_view key, std::string& value) = 0;

  // Visits keys from `first` on, in order, stopping at the visitor's first error.
  virtual absl::Status Scan(Table table, absl::string_view first, const Visitor& visit) = 0;

  // Frees the space of keys before `end`, now or later. They must not be read again.
  virtual absl::Status DiscardBefore(Table table, absl::string_view end) = 0;
};

// A store that lasts as long as the object, for simulations and tests.
std::unique_ptr<Store> NewMemoryStore();

// Opens or creates a store on RocksDB. Fails if another process has the directory open.
absl::StatusOr<std::unique_ptr<Store>> OpenDiskStore(const std::string& directory);

}  // namespace lede
