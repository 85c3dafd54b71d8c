#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "lede/store.h"

namespace lede::testing {

// A store in memory that can fail, stall, and show what a power cut would leave.
class FaultyStore final : public Store {
 public:
  enum class Fault : uint8_t { kNone, kRefuse, kWriteButReportFailure, kStall };

  absl::Status Write(const Batch& batch, bool sync) override {
    fault.wait(Fault::kStall);
    if (fault == Fault::kRefuse) return absl::UnavailableError("disk full");
    writes_.push_back(batch);
    if (sync) synced_ = writes_.size();
    const absl::Status status = store_->Write(batch, sync);
    return fault == Fault::kWriteButReportFailure ? absl::UnavailableError("I/O error") : status;
  }
  absl::StatusOr<bool> Get(Table table, absl::string_view key, std::string& value) override {
    return store_->Get(table, key, value);
  }
  absl::Status Scan(Table table, absl::string_view first, const Visitor& visit) override {
    return store_->Scan(table, first, visit);
  }
  absl::Status DiscardBefore(Table table, absl::string_view end) override {
    return store_->DiscardBefore(table, end);
  }

  // A store with every write, as after the process is killed, or only up to the last sync.
  std::shared_ptr<Store> AfterKill() const { return Replay(writes_.size()); }
  std::shared_ptr<Store> AfterPowerCut() const { return Replay(synced_); }

  std::atomic<Fault> fault = Fault::kNone;

 private:
  std::shared_ptr<Store> Replay(size_t count) const {
    std::shared_ptr<Store> copy = NewMemoryStore();
    for (size_t i = 0; i < count; ++i) copy->Write(writes_[i], false).IgnoreError();
    return copy;
  }

  std::unique_ptr<Store> store_ = NewMemoryStore();
  std::vector<Batch> writes_;
  size_t synced_ = 0;
};

}  // namespace lede::testing
