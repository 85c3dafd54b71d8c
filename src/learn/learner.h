#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "journal/decision_id.h"
#include "journal/decision_queue.h"
#include "learn/checkpointer.h"
#include "learn/join.h"
#include "lede/engine.h"

namespace lede {

// What a command may do while a group is being put together.
class Turn {
 public:
  using OnApplied = std::function<void(const std::vector<absl::Status>&)>;

  // What records are stamped with.
  virtual Micros now() const = 0;
  // Stamps a record and journals it. `on_applied` hears the results of State::Apply.
  virtual void Append(stored::Record& record, OnApplied on_applied) = 0;
  virtual absl::Status Admit(const v1::FeedbackRequest& request,
                             v1::FeedbackResponse& response) = 0;
  // Stores a model's file along with the group, for a ModelSwap of that group to name.
  virtual void Keep(std::shared_ptr<LoadedModel> model, absl::string_view file) = 0;

 protected:
  ~Turn() = default;
};

// A call that needs the learner. Either step may be empty.
struct Command {
  // At least 1, and no fewer than the records that it may append.
  size_t entries = 1;
  // It is first in its group, so that it sees the effects of all earlier commands.
  bool starts_group = false;
  // Runs before its group is written, seeing the state as of the group before.
  std::function<absl::Status(const State&, Turn&)> write;
  // Runs once the group is durable, applied and published.
  std::function<absl::Status(const State&)> read;
  Engine::Done done;
};

// The single writer. It commits decisions and commands to the journal in groups, applies them to
// the state, publishes snapshots and takes checkpoints.
class Learner final : private Turn {
 public:
  // The most entries, over all its commands, that one Commit takes.
  static constexpr size_t kMaxEntries = 20'000;

  struct Gauges {
    Join::Counters join;
    std::array<int64_t, v1::EventResult::Outcome_ARRAYSIZE> events_by_outcome = {};
    int64_t journal_bytes = 0;
    int64_t retained_bytes = 0;
    int64_t write_failures = 0;
    int64_t checkpoints = 0;
    size_t items = 0;
    size_t users = 0;
    size_t histories = 0;
    // All that was served before this has been learned from.
    Micros caught_up_to = 0;
  };

  // Recovers the store's state. There is no snapshot until a config has been committed.
  static absl::StatusOr<std::unique_ptr<Learner>> Open(Store& store, const EngineOptions& options);

  // These two, and state(), take one thread at a time. After a failed write, Commit refuses
  // commands that write until it has been able to write that same group.
  void Commit(std::span<Command> commands);
  // Commits what is queued and completes a checkpoint.
  void Finish();
  const State& state() const { return state_; }
  // For a command's steps to read.
  Journal& journal() { return *journal_; }

  // These are thread-safe.
  std::shared_ptr<const Snapshot> snapshot() const;
  Gauges gauges() const;
  DecisionQueue& decisions() { return *decisions_; }
  const DecisionIds& decision_ids() const { return decision_ids_; }
  const ReaderTable& readers() const { return state_.readers(); }

  Learner(Store& store, EngineOptions options, std::string decision_id_key);

 private:
  Micros now() const override { return now_; }
  void Append(stored::Record& record, OnApplied on_applied) override;
  absl::Status Admit(const v1::FeedbackRequest& request, v1::FeedbackResponse& response) override;
  void Keep(std::shared_ptr<LoadedModel> model, absl::string_view file) override;

  Micros WallTime() const { return absl::ToUnixMicros(options_.wall_clock()); }
  absl::Status Recover();
  void Assemble(std::span<Command> commands, std::span<absl::Status> results);
  void AppendTickIfDue();
  absl::Status WriteAndApply();
  void Apply(Position position, std::span<const stored::Record* const> records);
  bool IsCheckpointDue() const;
  absl::Status StepCheckpoint(size_t readers);
  absl::Status FinishCheckpoint();
  void NoteWrite(const absl::Status& status);
  void Publish();

  Store& store_;
  const EngineOptions options_;
  const DecisionIds decision_ids_;
  State state_;
  Checkpointer checkpointer_;
  MarkBook marks_;
  std::optional<Journal> journal_;
  std::optional<Join> join_;
  std::optional<DecisionQueue> decisions_;

  // The group being committed, and what goes with it.
  std::optional<Group> group_;
  Micros now_ = 0;
  Store::Batch batch_;
  bool needs_sync_ = false;
  std::map<Position, OnApplied> listeners_;

  Micros last_tick_ = 0;
  Micros last_checkpoint_ = 0;
  bool is_failing_ = false;
  Gauges gauges_;

  mutable std::mutex published_mutex_;
  std::shared_ptr<const Snapshot> published_snapshot_;
  Gauges published_gauges_;
};

}  // namespace lede
