#include "learn/module.h"

#include <atomic>

#include "base/as_span.h"
#include "base/checks.h"
#include "base/pace.h"

namespace lede {

namespace {

Placement PlacementOf(const stored::Event& event, bool is_chosen) {
  return {event.item(),
          event.slot(),
          Standing::FromByte(event.standing()),
          is_chosen ? event.shown_time() : event.time(),
          is_chosen,
          {event.signal_mask(), event.signals()}};
}

}  // namespace

Module::Module(const stored::Module& saved)
    : settings_(std::make_shared<ModuleSettings>(saved.config())),
      branch_(saved.branch()),
      parent_(saved.parent()),
      fork_time_(saved.fork_time()),
      model_(ClickModel::Create(saved)),
      helm_(saved) {
  model_->Configure(settings_->model);
  helm_.Configure(settings_);
}

Module::Module(const Module& parent, uint32_t branch, bool is_cold, Micros now)
    : settings_(parent.settings_),
      branch_(branch),
      parent_(parent.branch_),
      fork_time_(is_cold ? 0 : now),
      model_(is_cold ? ClickModel::Create({}) : parent.model_->Fork()),
      helm_(is_cold ? Helm({}) : parent.helm_) {}

void Module::Save(stored::Module& saved, const ClickModel::LedgerVisitor& visit) {
  *saved.mutable_config() = settings_->config;
  saved.set_branch(branch_);
  saved.set_parent(parent_);
  saved.set_fork_time(fork_time_);
  model_->Save(saved, visit);
  helm_.Save(saved);
}

void Module::Serve(const v1::ModuleConfig& config, std::shared_ptr<const Policy> policy,
                   const Surroundings& around) {
  const Needs old_needs = settings_->needs;
  settings_ = std::make_shared<ModuleSettings>(config);
  policy_ = std::move(policy);
  model_->Configure(settings_->model);
  helm_.Configure(settings_);
  if (is_served_ && roster_.rules() == settings_->roster) {
    UseTrained(around);
    if (around.is_reshelved || settings_->needs != old_needs) Reindex(around.library);
    return;
  }
  StopServing();
  UseTrained(around);
  is_served_ = true;
  roster_ = RosterEditor(settings_->roster);
  Reindex(around.library);
  around.items.VisitAfter("", [&](const ItemPtr& item) {
    UpdateItem(item, around.library, around.now);
    return true;
  });
}

void Module::UseTrained(const Surroundings& around) {
  trained_ = around.models.Serving(settings_->trained_name);
  const bool has_factors = trained_ && settings_->uses_factors && trained_->model().width() > 0;
  const LoadedModel* before = around.models.Find(model_->trained_version());
  model_->UseTrained({has_factors ? &trained_->model() : nullptr,
                      has_factors ? trained_->version() : 0, before ? &before->model() : nullptr},
                     around.items, around.now);
}

void Module::StopServing() {
  roster_.rows().Visit([&](ItemKey item, uint32_t /*row*/) { model_->Retire(item); });
  is_served_ = false;
  trained_ = nullptr;
  roster_ = RosterEditor();
  indexer_.Reset(0, 0);
  beliefs_.Clear();
}

void Module::UpdateItem(const ItemPtr& item, const Library& library, Micros now) {
  if (!is_served_) return;
  if (const uint32_t row = roster_.Update(item, now); row != kNoRow) {
    model_->SetLive(*item, now);
    helm_.UpdateItem(*item);
    indexer_.Set(row, item->number(), library);
  } else {
    Retire(item->key);
  }
  Pace();
}

void Module::Retire(ItemKey item) {
  const uint32_t row = roster_.Remove(item);
  if (row == kNoRow) return;
  model_->Retire(item);
  indexer_.Remove(row);
  beliefs_.Remove(row);
}

void Module::Reindex(const Library& library) {
  indexer_.Reset(settings_->needs, library.embedding_width);
  for (uint32_t row = 0; row < roster_.row_count(); ++row) {
    if (const ItemPtr& item = roster_.TileOf(row).items[row % kTileRows])
      indexer_.Set(row, item->number(), library);
    Pace();
  }
}

void Module::Learn(const stored::Decision& decision, Micros time, const Classroom& room) {
  if (decision.no_learning()) return;
  helm_.Learn(decision, roster_, room.rules, room.now);
  if (decision.awaits_impressions()) return;
  const ReaderId reader =
      settings_->notes_showings ? ReaderId{decision.user_id(), decision.session_id()} : ReaderId();

  model_->Prefetch(AsSpan(decision.items()));
  model_->BeginVisit(decision.context(), room.now, /*is_new=*/true);
  std::array<ClickModel::Expectation, kMaxSlots> expected;
  const PackedSignals signals{decision.signal_mask(), decision.signals()};
  const std::string& standings = decision.standings();
  for (int slot = 0; slot < decision.items_size(); ++slot) {
    const Standing standing = Standing::FromByte(standings.empty() ? 0 : standings[slot]);
    expected[slot] =
        model_->AddImpression({decision.items(slot), static_cast<size_t>(slot), standing, time,
                               /*is_chosen=*/true, signals.OfSlot(slot)});
  }
  impressions_ += decision.items_size();
  room.readers.ChangeActivity(reader, room.now, [&](Activity& activity) {
    // Backwards, so that of a list too long to remember the top is kept.
    for (int slot = decision.items_size() - 1; slot >= 0; --slot) {
      activity.NoteShown(decision.items(slot), expected[slot].theme, expected[slot].chance,
                         expected[slot].prominence);
    }
  });
}

void Module::Learn(const stored::Events& events, const Classroom& room) {
  helm_.Learn(events, roster_, room.rules, room.items, room.now);
  const auto is_impression = [](const stored::Event& event) { return event.type() == kImpression; };
  model_->BeginVisit(events.context(), room.now,
                     std::any_of(events.events().begin(), events.events().end(), is_impression));
  const bool is_chosen = events.decision() != 0;
  for (const stored::Event& event : events.events()) {
    if (event.no_learning()) continue;
    const Placement placement = PlacementOf(event, is_chosen);
    if (is_impression(event)) {
      const ClickModel::Expectation expected = model_->AddImpression(placement);
      ++impressions_;
      if (!settings_->notes_showings) continue;
      room.readers.ChangeActivity(
          {event.user_id(), event.session_id()}, room.now, [&](Activity& activity) {
            activity.NoteShown(event.item(), expected.theme, expected.chance, expected.prominence);
          });
      continue;
    }
    if (event.is_target()) model_->AddClick(placement, event.time(), !event.timed_on_arrival());
    if (event.type() == kClick) {
      model_->CountClick(event.item());
      ++clicks_;
    } else {
      model_->AddToTotal(event.item(), event.type(), event.raises_earlier() ? 0 : 1, event.value());
    }
  }
}

void Module::Inherit(const stored::Events& events, Micros now) {
  if (events.branch() != parent_ || events.decision() == 0) return;
  for (const stored::Event& event : events.events()) {
    if (!event.is_target() || event.no_learning() || event.shown_time() > fork_time_) continue;
    model_->BeginVisit(events.context(), now, /*is_new=*/false);
    model_->AddClick(PlacementOf(event, /*is_chosen=*/true), event.time(),
                     !event.timed_on_arrival());
  }
}

void Module::Tick(const Classroom& room, bool thorough) {
  for (const ItemKey item : roster_.Expired(room.now)) Retire(item);
  model_->Tick(room.now, thorough);
  helm_.Tick(room.rules);
  is_thorough_ = thorough;
}

bool Module::IsUpToDate() const {
  return model_->IsUpToDate() &&
         !(is_served_ &&
           (beliefs_.is_catching_up() || indexer_.is_building() || helm_.outcomes().has_news()));
}

std::shared_ptr<const ModuleSnapshot> Module::Share(const RuleBook& rules, Micros now) {
  static std::atomic<uint64_t> last_serial = 0;
  auto snapshot = std::make_shared<ModuleSnapshot>(ModuleSnapshot{.settings = settings_,
                                                                  .policy = policy_,
                                                                  .roster = roster_.Share(now),
                                                                  .model = model_->Summarise(),
                                                                  .trained = trained_,
                                                                  .branch = branch_,
                                                                  .serial = ++last_serial});
  beliefs_.Share(*model_, now, is_thorough_, *snapshot);
  snapshot->index = indexer_.Share(snapshot->roster, is_thorough_);
  snapshot->steering = helm_.Share(snapshot->roster, rules, now, is_thorough_);
  return snapshot;
}

}  // namespace lede
