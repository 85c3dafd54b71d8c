#include "learn/module.h"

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
  for (const auto& [item, row] : roster_.rows()) model_->SetLive(item, false);
  is_served_ = false;
  roster_ = RosterEditor();
  newly_listed_.clear();
  weights_.clear();
}

void Module::UpdateItem(const ItemPtr& item, Micros now) {
  if (!is_served_) return;
  const bool was_listed = rows().contains(item->key);
  const bool is_listed = roster_.Update(item, now);
  if (is_listed != was_listed) model_->SetLive(item->key, is_listed);
  if (is_listed && !was_listed) newly_listed_.push_back(item->key);
  Pace();
}

void Module::Learn(const stored::Decision& decision, Micros now, Micros age) {
  if (decision.no_learning() || decision.awaits_impressions()) return;
  model_->BeginVisit(decision.context(), now, age);
  for (int slot = 0; slot < decision.items_size(); ++slot) {
    model_->AddImpression(decision.items(slot), slot);
  }
  impressions_ += decision.items_size();
}

void Module::Learn(const stored::Events& events, Micros now) {
  // Events that lede did not choose count as of their arrival, so that imported history teaches.
  model_->BeginVisit(events.context(), now, events.decision() ? now - events.decision_time() : 0);
  for (const stored::Event& event : events.events()) {
    if (event.no_learning()) continue;
    if (event.type() == kImpression) {
      model_->AddImpression(event.item(), event.slot());
      ++impressions_;
    } else if (event.type() == kClick) {
      model_->AddClick(event.item(), event.slot());
      ++clicks_;
    } else {
      model_->AddToTotal(event.item(), event.type(), event.raises_earlier() ? 0 : 1, event.value());
    }
  }
}

void Module::Tick(Micros now, bool thorough) {
  for (const ItemKey item : roster_.RetireExpired(now)) model_->SetLive(item, false);
  model_->Tick(now, thorough);
}

std::shared_ptr<const ModuleSnapshot> Module::Share() {
  auto snapshot = std::make_shared<ModuleSnapshot>(ModuleSnapshot{
      settings_, policy_, roster_.Share(), model_->feature_space(), {}, impressions_, clicks_});
  UpdateWeights(snapshot->roster.tiles.size());
  snapshot->weights.reserve(weights_.size());
  for (auto& tile : weights_) snapshot->weights.push_back(tile.Share());
  return snapshot;
}

void Module::UpdateWeights(size_t tiles) {
  weights_.resize(tiles);
  const auto update_row = [&](ItemKey item, uint32_t row) {
    weights_[row / kTileRows].Edit().Set(row % kTileRows, model_->BeliefAbout(item));
    Pace();
  };
  ClickModel::Changes changes = model_->TakeChanges();
  if (changes.all) {
    for (const auto& [item, row] : rows()) update_row(item, row);
  } else {
    changes.items.insert(changes.items.end(), newly_listed_.begin(), newly_listed_.end());
    for (const ItemKey item : changes.items) {
      if (const auto row = rows().find(item); row != rows().end()) update_row(item, row->second);
    }
  }
  newly_listed_.clear();
}

}  // namespace lede
