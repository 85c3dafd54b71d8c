#include <array>

#include "absl/container/btree_map.h"
#include "base/status.h"
#include "lede/store.h"

namespace lede {
namespace {

class MemoryStore final : public Store {
 public:
  absl::Status Write(const Batch& batch, bool /*sync*/) override {
    for (const Change& change : batch.changes) {
      if (change.value) {
        Rows(change.table)[change.key] = *change.value;
      } else {
        Rows(change.table).erase(change.key);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Get(Table table, absl::string_view key, std::string& value) override {
    const auto row = Rows(table).find(key);
    if (row == Rows(table).end()) return false;
    value = row->second;
    return true;
  }

  absl::Status Scan(Table table, absl::string_view first, const Visitor& visit) override {
    for (auto row = Rows(table).lower_bound(first); row != Rows(table).end(); ++row) {
      LEDE_RETURN_IF_ERROR(visit(row->first, row->second));
    }
    return absl::OkStatus();
  }

  absl::Status DiscardBefore(Table table, absl::string_view end) override {
    Rows(table).erase(Rows(table).begin(), Rows(table).lower_bound(end));
    return absl::OkStatus();
  }

 private:
  using Map = absl::btree_map<std::string, std::string>;

  Map& Rows(Table table) { return tables_[static_cast<size_t>(table)]; }

  std::array<Map, kTableCount> tables_;
};

}  // namespace

std::unique_ptr<Store> NewMemoryStore() { return std::make_unique<MemoryStore>(); }

}  // namespace lede
