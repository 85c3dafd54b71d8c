#include "learn/state.h"

#include "base/pace.h"
#include "learn/last_clicks.h"
#include "learn/reader_events.h"

namespace lede {

std::vector<absl::Status> State::Apply(const stored::Record& record) {
  SetClock(record);
  wants_tick_ = true;
  std::vector<absl::Status> results;
  switch (record.kind_case()) {
    case stored::Record::kDecision:
      lineup_.Learn(record.decision(), record.time(), classroom());
      insights_.Observe(record.decision(), record.time());
      break;
    case stored::Record::kEvents:
      ApplyEvents(record.events());
      break;
    case stored::Record::kTick:
      Tick(/*thorough=*/record.tick().client_clock());
      break;
    case stored::Record::kConfig:
      Configure(record.config());
      break;
    case stored::Record::kUpsertItems:
      for (const v1::Item& item : record.upsert_items().items()) {
        results.push_back(ListItem(items_.Upsert(item, clock_)));
      }
      if (librarian_.ReweighIfDue(items_)) {
        lineup_.Visit([&](Module& module) { module.Reindex(librarian_.library()); });
      }
      break;
    case stored::Record::kDeleteItems: {
      const v1::DeleteItemsRequest& request = record.delete_items();
      std::optional<Micros> time;
      if (request.has_update_time()) time = ToMicros(request.update_time());
      for (const std::string& id : request.ids()) {
        results.push_back(ListItem(items_.Delete(id, time, clock_)));
      }
      break;
    }
    case stored::Record::kUpsertUsers:
      for (const v1::User& user : record.upsert_users().users()) {
        results.push_back(readers_.Upsert(user));
        Pace();
      }
      break;
    case stored::Record::kDeleteUsers:
      for (const std::string& id : record.delete_users().ids()) {
        DeleteReader({.user_id = id});
        for (Trial& trial : lineup_.trials()) trial.Forget({.user_id = id});
      }
      results.resize(record.delete_users().ids_size());
      break;
    case stored::Record::kMerges:
      for (const stored::Merges::Merge& merge : record.merges().merges()) Merge(merge);
      break;
    case stored::Record::kModelSwap:
      models_.Swap(record.model_swap(), clock_);
      Configure(*config_);
      models_.DropUnused();
      break;
    case stored::Record::kRuleChange:
      rules_.Apply(record.rule_change());
      wants_publish_ = true;
      break;
    case stored::Record::kProbabilities:
    case stored::Record::KIND_NOT_SET:
      break;
  }
  return results;
}

void State::Prefetch(std::span<const stored::Record* const> records) const {
  thread_local std::vector<ReaderId> readers;
  readers.clear();
  for (const stored::Record* record : records) {
    readers.push_back({record->decision().user_id(), record->decision().session_id()});
    for (const stored::Event& event : record->events().events()) {
      readers.push_back({event.user_id(), event.session_id()});
    }
  }
  readers_.Prefetch(readers);
}

// Records from request threads are a little out of order. Only a tick under the wall
// clock turns the clock back, which it does when the machine's was wrong.
void State::SetClock(const stored::Record& record) {
  const Micros before = clock_;
  if (record.time() > clock_ || (record.has_tick() && !record.tick().client_clock()))
    clock_ = record.time();
  if (before == 0 && clock_ != 0) {
    items_.StartClock(clock_);
    for (Trial& trial : lineup_.trials()) trial.Tick(clock_);
    Relist();
  } else if (clock_ < before - kMinute) {
    Relist();
  }
}

void State::Relist() {
  lineup_.Visit([](Module& module) { module.StopServing(); });
  Configure(*config_);
}

void State::Configure(const v1::Config& config) {
  config_ = std::make_shared<v1::Config>(config);
  retention_ = RetentionOf(*config_);
  insights_.Configure(*config_);
  Needs needs = 0;
  credited_.clear();
  for (const v1::ModuleConfig& module : config_->modules()) {
    for (const v1::ModuleConfig& served : ServedConfigs(module)) {
      needs |= ModuleSettings(served).needs;
      for (const v1::OutcomeConfig& outcome : served.outcomes()) credited_.insert(outcome.event());
    }
  }
  const bool is_reshelved = librarian_.Configure(needs, config_->embedding_width(), items_);
  lineup_.Configure(*config_, policies_,
                    {items_, librarian_.library(), models_, is_reshelved, clock_});
  wants_publish_ = true;
}

void State::ApplyEvents(const stored::Events& events) {
  const Module* module =
      events.module().empty() ? nullptr : &lineup_.At(events.module(), events.branch());
  if (module) lineup_.Learn(events, classroom());
  insights_.Observe(events, clock_, items_);
  for (const stored::Event& event : events.events()) {
    LearnOfReader(event, events.decision() != 0, module, items_, clock_, readers_, librarian_);
    if (!credited_.empty()) NoteLastClick(events, event, clock_, readers_);
  }
}

void State::DeleteReader(ReaderId reader) {
  readers_.Delete(reader);
  if (!reader.user_id.empty()) models_.Forget(reader.user_id);
}

void State::Merge(const stored::Merges::Merge& merge) {
  stored::Reader from;
  from.ParseFromString(merge.from());
  readers_.Absorb(merge.ids().user_id(), from, clock_);
  DeleteReader({merge.ids().from_user_id(), merge.ids().from_session_id()});
  Pace();
}

void State::Tick(bool thorough) {
  readers_.Sweep(clock_);
  librarian_.Tick(clock_);
  rules_.Tick(clock_);
  insights_.Tick(clock_, items_);
  wants_tick_ = false;
  lineup_.Visit([&](Module& module) {
    module.Tick(classroom(), thorough);
    wants_tick_ |= !module.IsUpToDate();
  });
  for (Trial& trial : lineup_.trials()) trial.Tick(clock_);
  wants_publish_ = true;
}

absl::Status State::ListItem(const absl::StatusOr<ItemPtr>& item) {
  if (!item.ok()) return item.status();
  librarian_.UpdateItem(*item);
  lineup_.Visit([&](Module& module) { module.UpdateItem(*item, librarian_.library(), clock_); });
  wants_publish_ = true;
  return absl::OkStatus();
}

std::shared_ptr<const Snapshot> State::Publish() {
  if (!std::exchange(wants_publish_, false)) return nullptr;
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->config = config_;
  snapshot->library = librarian_.library();
  lineup_.Share(rules_, clock_, *snapshot);
  lineup_.Visit([&](const Module& module) { wants_tick_ |= !module.IsUpToDate(); });
  return snapshot;
}

void State::ResetCounters() {
  lineup_.Visit([](Module& module) { module.ResetCounters(); });
}

absl::StatusOr<const Lineup::Served*> State::Served(const std::string& name) const {
  if (const Lineup::Served* served = lineup_.Find(name)) return served;
  return NoSuchModule(*config_, name);
}

}  // namespace lede
