#include "learn/module.h"

#include <atomic>

#include "base/checks.h"
#include "base/pace.h"

namespace lede {

Module::Module(const stored::Module& saved)
    : settings_(std::make_shared<ModuleSettings>(saved.config())),
      model_(ClickModel::Create(saved)) {
  model_->Configure(settings_->model);
}

void Module::Serve(const v1::ModuleConfig& config, std::shared_ptr<const Policy> policy,
                   const ItemTable& items, Micros now) {
  settings_ = std::make_shared<ModuleSettings>(config);
  policy_ = std::move(policy);
  model_->Configure(settings_->model);
  if (is_served_ && roster_.rules() == settings_->roster) return;
  StopServing();
  is_served_ = true;
  roster_ = RosterEditor(settings_->roster);
  items.VisitAfter("", [&](const ItemPtr& item) {
    UpdateItem(item, now);
    return true;
  });
}

void Module::StopServing() {
  for (const auto& [item, row] : roster_.rows()) model_->Retire(item);
  is_served_ = false;
  roster_ = RosterEditor();
  weights_.clear();
}

void Module::UpdateItem(const ItemPtr& item, Micros now) {
  if (!is_served_) return;
  const bool was_listed = rows().contains(item->key);
  if (roster_.Update(item, now)) {
    model_->SetLive(*item, now);
  } else if (was_listed) {
    model_->Retire(item->key);
  }
  Pace();
}

void Module::Learn(const stored::Decision& decision, Micros time, Micros now,
                   ReaderTable& readers) {
  if (decision.no_learning() || decision.awaits_impressions()) return;
  const ReaderId reader =
      settings_->uses_history ? ReaderId{decision.user_id(), decision.session_id()} : ReaderId();

  model_->BeginVisit(decision.context(), now, /*is_new=*/true);
  std::array<ClickModel::Expectation, kMaxSlots> expected;
  const std::string& standings = decision.standings();
  for (int slot = 0; slot < decision.items_size(); ++slot) {
    const Standing standing = Standing::FromByte(standings.empty() ? 0 : standings[slot]);
    expected[slot] =
        model_->AddImpression({decision.items(slot), static_cast<size_t>(slot), standing, time});
  }
  impressions_ += decision.items_size();
  readers.ChangeActivity(reader, now, [&](Activity& activity) {
    // Backwards, so that of a list too long to remember the top is kept.
    for (int slot = decision.items_size() - 1; slot >= 0; --slot) {
      activity.NoteShown(decision.items(slot), expected[slot].theme, expected[slot].chance);
    }
  });
}

void Module::Learn(const stored::Events& events, Micros now, ReaderTable& readers) {
  const auto is_impression = [](const stored::Event& event) { return event.type() == kImpression; };
  model_->BeginVisit(events.context(), now,
                     std::any_of(events.events().begin(), events.events().end(), is_impression));
  const bool is_chosen = events.decision() != 0;
  for (const stored::Event& event : events.events()) {
    if (event.no_learning()) continue;
    const Placement placement{event.item(), event.slot(), Standing::FromByte(event.standing()),
                              is_chosen ? event.shown_time() : event.time(), is_chosen};
    if (is_impression(event)) {
      const ClickModel::Expectation expected = model_->AddImpression(placement);
      ++impressions_;
      if (!settings_->uses_history) continue;
      readers.ChangeActivity({event.user_id(), event.session_id()}, now, [&](Activity& activity) {
        activity.NoteShown(event.item(), expected.theme, expected.chance);
      });
    } else if (event.type() == kClick) {
      model_->AddClick(placement, event.time(), !event.timed_on_arrival());
      ++clicks_;
    } else {
      model_->AddToTotal(event.item(), event.type(), event.raises_earlier() ? 0 : 1, event.value());
    }
  }
}

void Module::Tick(Micros now, bool thorough) {
  for (const ItemKey item : roster_.RetireExpired(now)) model_->Retire(item);
  model_->Tick(now, thorough);
}

std::shared_ptr<const ModuleSnapshot> Module::Share(Micros now) {
  static std::atomic<uint64_t> last_serial = 0;
  auto snapshot = std::make_shared<ModuleSnapshot>(ModuleSnapshot{settings_,
                                                                  policy_,
                                                                  roster_.Share(),
                                                                  model_->Summarise(),
                                                                  {},
                                                                  impressions_,
                                                                  clicks_,
                                                                  ++last_serial});
  UpdateWeights(snapshot->roster.tiles.size(), snapshot->model.feature_space, now);
  snapshot->weights.reserve(weights_.size());
  for (auto& tile : weights_) snapshot->weights.push_back(tile.Share());
  return snapshot;
}

void Module::UpdateWeights(size_t tiles, const FeatureSpace& space, Micros now) {
  weights_.resize(tiles);
  const ClickModel::Changes changes = model_->TakeChanges();
  const Micros period = 10 * kSecond + static_cast<Micros>(rows().size()) * kMillisecond;
  if (changes.all || std::abs(now - refresh_time_) >= period) {
    refresh_time_ = now;
    for (uint32_t row = 0; row < tiles * kTileRows; ++row) {
      if (roster_.TileOf(row).items[row % kTileRows]) UpdateRow(row, space, now);
    }
    return;
  }
  for (const ItemKey item : changes.items) {
    if (const auto row = rows().find(item); row != rows().end()) UpdateRow(row->second, space, now);
  }
}

void Module::UpdateRow(uint32_t row, const FeatureSpace& space, Micros now) {
  const RosterTile& listed = roster_.TileOf(row);
  WeightTile& tile = weights_[row / kTileRows].Edit();
  row %= kTileRows;
  tile.Set(row, model_->BeliefAbout(listed.keys[row], now), space);
  const Micros birth = listed.births[row];
  const Micros age = birth == 0 ? 0 : std::max<Micros>(now - birth, 0);
  const Micros left = listed.live_until[row] == kForever || now == 0
                          ? std::max(age, kDay)
                          : std::max<Micros>(listed.live_until[row] - std::max(now, birth), 1);
  tile.seconds_left.rows[row] = static_cast<float>(ToSeconds(left));
  tile.life_left.rows[row] = static_cast<float>(ToSeconds(left) / ToSeconds(left + age));
  Pace();
}

}  // namespace lede
