#include "learn/learner.h"

#include <algorithm>

#include "base/log.h"
#include "base/pace.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr Micros kBusyTickPeriod = 50 * kMillisecond;
constexpr Micros kIdleTickPeriod = kMinute;
// These bound how much a restart has to replay.
constexpr int64_t kCheckpointBytes = int64_t{128} << 20;
constexpr Micros kCheckpointPeriod = 10 * kMinute;
constexpr size_t kReadersPerStep = 500;

}  // namespace

Learner::Learner(Store& store, EngineOptions options, std::string decision_id_key)
    : store_(store),
      options_(std::move(options)),
      decision_ids_(std::move(decision_id_key)),
      state_(options_.policies),
      checkpointer_(store, state_),
      marks_(store) {}

absl::StatusOr<std::unique_ptr<Learner>> Learner::Open(Store& store, const EngineOptions& options) {
  LEDE_ASSIGN_OR_RETURN(std::string key,
                        OpenIdentity(store, options.client_clock ? options.seed : std::nullopt));
  auto learner = std::make_unique<Learner>(store, options, std::move(key));
  LEDE_RETURN_IF_ERROR(learner->Recover());
  return learner;
}

absl::Status Learner::Recover() {
  LEDE_ASSIGN_OR_RETURN(const stored::Progress progress, checkpointer_.Load());
  last_checkpoint_ = progress.clock();
  journal_.emplace(store_, progress.journal(), progress.next_group());
  LEDE_RETURN_IF_ERROR(journal_->Replay(std::bind_front(&Learner::Apply, this)));
  state_.ResetCounters();
  join_.emplace(state_, *journal_, marks_, decision_ids_);
  decisions_.emplace(journal_->next_group());
  return absl::OkStatus();
}

void Learner::Commit(std::span<Command> commands) {
  std::vector<absl::Status> results(commands.size());
  absl::Status written = group_ ? WriteAndApply() : absl::OkStatus();
  if (written.ok()) {
    Assemble(commands, results);
    written = WriteAndApply();
  }
  Publish();
  size_t entries = 0;
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command& command = commands[i];
    entries += command.entries;
    if (command.write && !written.ok()) {
      results[i].Update(absl::UnavailableError(
          absl::StrCat("cannot write to the journal; try again later: ", written.message())));
    }
    if (command.read && results[i].ok()) results[i] = command.read(state_);
    command.done(std::move(results[i]));
  }
  if (!written.ok()) return;
  if (!checkpointer_.in_progress() && IsCheckpointDue()) checkpointer_.Begin(*journal_);
  // Saving readers faster than they change lets the checkpoint finish under any load.
  if (checkpointer_.in_progress()) NoteWrite(StepCheckpoint(kReadersPerStep + 2 * entries));
}

void Learner::Finish() {
  Commit({});
  if (group_) return;
  // One that was under way covers less than a new one.
  absl::Status status = checkpointer_.in_progress() ? FinishCheckpoint() : absl::OkStatus();
  if (status.ok()) {
    checkpointer_.Begin(*journal_);
    status = FinishCheckpoint();
  }
  NoteWrite(status);
}

void Learner::Assemble(std::span<Command> commands, std::span<absl::Status> results) {
  // The commands were taken first, so every decision that they can name is in this group or before.
  group_ = decisions_->Rotate();
  now_ = options_.client_clock ? state_.clock() : WallTime();
  // A client's clock commits each decision alone, and a sync for each would add nothing promised.
  needs_sync_ = !options_.client_clock;
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!commands[i].write) continue;
    results[i] = commands[i].write(state_, *this);
    needs_sync_ = true;
  }
  AppendTickIfDue();
  if (!group_->pages().empty()) journal_->Stage(*group_, batch_);
  marks_.Stage(batch_);
}

void Learner::AppendTickIfDue() {
  const bool has_news = !group_->pages().empty();
  const Micros period = has_news || state_.wants_tick() ? kBusyTickPeriod : kIdleTickPeriod;
  if (options_.client_clock ? !has_news : std::abs(now_ - last_tick_) < period) return;
  last_tick_ = now_;
  stored::Record record;
  record.mutable_tick()->set_client_clock(options_.client_clock);
  Append(record, nullptr);
}

void Learner::Append(stored::Record& record, OnApplied on_applied) {
  record.set_time(now_);
  const Position position = group_->Append(record);
  if (on_applied) listeners_.emplace(position, std::move(on_applied));
}

absl::Status Learner::Admit(const v1::FeedbackRequest& request, v1::FeedbackResponse& response) {
  LEDE_RETURN_IF_ERROR(
      join_->Admit(request, response, *group_, {now_, options_.client_clock, WallTime()}));
  for (const auto& result : response.results()) ++gauges_.events_by_outcome[result.outcome()];
  return absl::OkStatus();
}

void Learner::Keep(std::shared_ptr<LoadedModel> model, absl::string_view file) {
  PutModelFile(model->version(), file, batch_);
  state_.Stage(std::move(model));
}

absl::Status Learner::WriteAndApply() {
  // Callers are not kept waiting for a second try, so their listeners go now.
  auto listeners = std::exchange(listeners_, {});
  if (!batch_.changes.empty()) {
    // A write that failed may yet turn up on disk. Repeating that very batch, and nothing else
    // first, keeps the disk and the state the same either way.
    const absl::Status status = store_.Write(batch_, needs_sync_);
    NoteWrite(status);
    LEDE_RETURN_IF_ERROR(status);
    batch_.changes.clear();
  }
  listeners_ = std::move(listeners);
  const Group group = *std::exchange(group_, std::nullopt);
  for (size_t page = 0; page < group.pages().size(); ++page) {
    LEDE_RETURN_IF_ERROR(VisitPage(group.pages()[page], PositionOf(group.number(), page),
                                   std::bind_front(&Learner::Apply, this)));
  }
  gauges_.journal_bytes += static_cast<int64_t>(group.bytes());
  gauges_.caught_up_to = options_.client_clock ? state_.clock() : now_;
  return absl::OkStatus();
}

void Learner::Apply(Position position, std::span<const stored::Record* const> records) {
  state_.Prefetch(records);
  for (const stored::Record* record : records) {
    const std::vector<absl::Status> results = state_.Apply(*record);
    if (const auto listener = listeners_.extract(position++)) listener.mapped()(results);
    Pace();
  }
}

bool Learner::IsCheckpointDue() const {
  // The journal is cut only at checkpoints, so a small retention needs more of them.
  const Retention retention = state_.retention();
  const Micros period = std::min(kCheckpointPeriod, retention.max_age / 4);
  return journal_->bytes_since_cut() >= std::min(kCheckpointBytes, retention.max_bytes / 8) ||
         std::abs(state_.clock() - last_checkpoint_) >= std::max(period, kSecond);
}

absl::Status Learner::StepCheckpoint(size_t readers) {
  LEDE_RETURN_IF_ERROR(checkpointer_.Step(readers));
  if (checkpointer_.in_progress()) return absl::OkStatus();
  last_checkpoint_ = state_.clock();
  ++gauges_.checkpoints;
  LEDE_RETURN_IF_ERROR(journal_->FreeSpace());
  return marks_.FreeSpace(WallTime());
}

absl::Status Learner::FinishCheckpoint() {
  while (checkpointer_.in_progress()) LEDE_RETURN_IF_ERROR(StepCheckpoint(kMaxEntries));
  return absl::OkStatus();
}

void Learner::NoteWrite(const absl::Status& status) {
  gauges_.write_failures += !status.ok();
  if (std::exchange(is_failing_, !status.ok()) == !status.ok()) return;
  if (status.ok()) {
    LogInfo("writes to the data directory work again");
  } else {
    LogError(absl::StrCat("cannot write to the data directory: ", status.message()));
  }
}

void Learner::Publish() {
  gauges_.join = join_->counters();
  gauges_.retained_bytes = journal_->retained_bytes();
  gauges_.items = state_.items().size();
  gauges_.users = state_.readers().user_count();
  gauges_.histories = state_.readers().activity_count();
  // Declared before the lock, so that the old snapshot is freed outside it.
  std::shared_ptr<const Snapshot> snapshot = state_.Publish();
  const std::lock_guard lock(published_mutex_);
  if (snapshot) published_snapshot_.swap(snapshot);
  published_gauges_ = gauges_;
}

std::shared_ptr<const Snapshot> Learner::snapshot() const {
  const std::lock_guard lock(published_mutex_);
  return published_snapshot_;
}

Learner::Gauges Learner::gauges() const {
  const std::lock_guard lock(published_mutex_);
  return published_gauges_;
}

}  // namespace lede
