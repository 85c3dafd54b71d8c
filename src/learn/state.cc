#include "learn/state.h"

#include "base/pace.h"
#include "learn/reader_events.h"
#include "policy/create.h"

namespace lede {

std::vector<absl::Status> State::Apply(const stored::Record& record) {
  SetClock(record);
  wants_tick_ = true;
  std::vector<absl::Status> results;
  switch (record.kind_case()) {
    case stored::Record::kDecision:
      modules_.at(record.decision().module())
          .Learn(record.decision(), record.time(), clock_, readers_);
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
        for (auto& [name, module] : modules_) module.Reindex(librarian_.library());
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
      for (const std::string& id : record.delete_users().ids()) readers_.Delete({.user_id = id});
      results.resize(record.delete_users().ids_size());
      break;
    case stored::Record::kMerges:
      for (const stored::Merges::Merge& merge : record.merges().merges()) Merge(merge);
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
    Relist();
  } else if (clock_ < before - kMinute) {
    Relist();
  }
}

void State::Relist() {
  for (auto& [name, module] : modules_) module.StopServing();
  Configure(*config_);
}

void State::Configure(const v1::Config& config) {
  config_ = std::make_shared<v1::Config>(config);
  retention_ = RetentionOf(*config_);
  for (auto& [name, module] : modules_) {
    const auto is_it = [&name = name](const auto& entry) { return entry.name() == name; };
    if (std::none_of(config_->modules().begin(), config_->modules().end(), is_it)) {
      module.StopServing();
    }
  }
  Needs needs = 0;
  for (const v1::ModuleConfig& module : config_->modules()) needs |= ModuleSettings(module).needs;
  const bool is_reshelved = librarian_.Configure(needs, config_->embedding_width(), items_);
  for (const v1::ModuleConfig& module : config_->modules()) {
    // A config that is only being replayed may name a plug-in that is gone. It serves nothing.
    auto policy = CreatePolicy(module.policy(), policies_).value_or(nullptr);
    modules_.try_emplace(module.name(), stored::Module())
        .first->second.Serve(module, std::move(policy), items_, librarian_.library(), is_reshelved,
                             clock_);
  }
  wants_publish_ = true;
}

void State::ApplyEvents(const stored::Events& events) {
  Module* module = events.module().empty() ? nullptr : &modules_.at(events.module());
  if (module) module->Learn(events, clock_, readers_);
  for (const stored::Event& event : events.events()) {
    LearnOfReader(event, events.decision() != 0, module, items_, clock_, readers_, librarian_);
  }
}

void State::Merge(const stored::Merges::Merge& merge) {
  stored::Reader from;
  from.ParseFromString(merge.from());
  readers_.Absorb(merge.ids().user_id(), from, clock_);
  readers_.Delete({merge.ids().from_user_id(), merge.ids().from_session_id()});
  Pace();
}

void State::Tick(bool thorough) {
  readers_.Sweep(clock_);
  librarian_.Tick(clock_);
  wants_tick_ = false;
  for (auto& [name, module] : modules_) {
    module.Tick(clock_, thorough);
    wants_tick_ |= !module.IsUpToDate();
  }
  wants_publish_ = true;
}

absl::Status State::ListItem(const absl::StatusOr<ItemPtr>& item) {
  if (!item.ok()) return item.status();
  librarian_.UpdateItem(*item);
  for (auto& [name, module] : modules_) module.UpdateItem(*item, librarian_.library(), clock_);
  wants_publish_ = true;
  return absl::OkStatus();
}

std::shared_ptr<const Snapshot> State::Publish() {
  if (!std::exchange(wants_publish_, false)) return nullptr;
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->config = config_;
  snapshot->library = librarian_.library();
  for (auto& [name, module] : modules_) {
    if (!module.is_served()) continue;
    snapshot->modules[name] = module.Share(clock_);
    wants_tick_ |= !module.IsUpToDate();
  }
  return snapshot;
}

void State::ResetCounters() {
  for (auto& [name, module] : modules_) module.ResetCounters();
}

const Module* State::FindModule(const std::string& name) const {
  const auto module = modules_.find(name);
  return module == modules_.end() ? nullptr : &module->second;
}

absl::StatusOr<const Module*> State::ServedModule(const std::string& name) const {
  const Module* module = FindModule(name);
  if (!module || !module->is_served()) return NoSuchModule(*config_, name);
  return module;
}

}  // namespace lede
