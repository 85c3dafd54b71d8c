#include "learn/model_shelf.h"

#include <algorithm>

#include "base/status.h"

namespace lede {

absl::StatusOr<std::shared_ptr<LoadedModel>> LoadedModel::Parse(absl::string_view file) {
  auto loaded = std::make_shared<LoadedModel>();
  LEDE_ASSIGN_OR_RETURN(loaded->model_, TrainedModel::Parse(file));
  loaded->is_forgotten_ = std::vector<std::atomic<bool>>(loaded->model_->user_count());
  loaded->file_hash_ = StableHash(file);
  loaded->file_bytes_ = file.size();
  return loaded;
}

std::optional<uint32_t> LoadedModel::FindUser(absl::string_view user_id) const {
  const std::optional<uint32_t> row = user_id.empty() ? std::nullopt : model_->FindUser(user_id);
  return row && !is_forgotten_[*row] ? row : std::nullopt;
}

void ModelShelf::Stage(std::shared_ptr<LoadedModel> model) {
  const uint32_t version = model->version();
  staged_[version] = std::move(model);
}

void ModelShelf::Swap(const stored::ModelSwap& swap, Micros now) {
  if (auto staged = staged_.extract(swap.serving())) {
    staged.mapped()->load_time_ = now;
    last_version_ = swap.serving();
    versions_.insert(std::move(staged));
  }
  slots_[swap.name()] = swap;
  if (swap.serving() == 0 && !swap.can_roll_back()) slots_.erase(swap.name());
}

void ModelShelf::DropUnused() {
  std::erase_if(versions_, [&](const auto& version) {
    const bool is_used = std::ranges::any_of(slots_, [&](const auto& slot) {
      return slot.second.serving() == version.first || slot.second.previous() == version.first;
    });
    if (!is_used) dropped_[version.first] = version.second->file_bytes();
    return !is_used;
  });
}

void ModelShelf::Forget(absl::string_view user_id) {
  for (const auto& [version, loaded] : versions_) {
    if (const auto row = loaded->FindUser(user_id)) loaded->is_forgotten_[*row] = true;
  }
}

std::shared_ptr<const LoadedModel> ModelShelf::Serving(const std::string& name) const {
  const auto slot = slots_.find(name);
  if (slot == slots_.end() || slot->second.serving() == 0) return nullptr;
  return versions_.at(slot->second.serving());
}

const LoadedModel* ModelShelf::Find(uint32_t version) const {
  const auto found = versions_.find(version);
  return found == versions_.end() ? nullptr : found->second.get();
}

std::map<uint32_t, size_t> ModelShelf::Save(stored::ModelShelf& saved) {
  saved.set_last_version(last_version_);
  for (const auto& [name, slot] : slots_) *saved.add_slots() = slot;
  for (const auto& [number, loaded] : versions_) {
    stored::ModelShelf::Version& version = *saved.add_versions();
    version.set_number(number);
    version.set_load_time(loaded->load_time_);
    for (uint32_t row = 0; row < loaded->is_forgotten_.size(); ++row) {
      if (loaded->is_forgotten_[row]) version.add_forgotten(row);
    }
  }
  return std::exchange(dropped_, {});
}

void ModelShelf::Restore(const stored::ModelShelf& saved) {
  last_version_ = saved.last_version();
  for (const stored::ModelSwap& slot : saved.slots()) slots_[slot.name()] = slot;
  for (const stored::ModelShelf::Version& version : saved.versions()) {
    LoadedModel& loaded = *staged_.at(version.number());
    loaded.load_time_ = version.load_time();
    for (const uint32_t row : version.forgotten()) loaded.is_forgotten_.at(row) = true;
    versions_.insert(staged_.extract(version.number()));
  }
}

}  // namespace lede
