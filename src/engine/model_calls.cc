#include "engine/model_calls.h"

#include "base/status.h"

namespace lede {
namespace {

// Each holds up to two models in memory.
constexpr size_t kMaxSlotsOfModels = 32;

std::string NameOr(const std::string& name) {
  return name.empty() ? std::string(kDefaultModelName) : name;
}

void Describe(const LoadedModel& loaded, v1::ModelVersion& version) {
  const TrainedModel& model = loaded.model();
  version.set_version(loaded.version());
  *version.mutable_load_time() = ToTimestamp(loaded.load_time());
  version.set_method(model.method());
  version.set_width(static_cast<int>(model.width()));
  version.set_user_count(static_cast<int64_t>(model.user_count()));
  version.set_item_count(static_cast<int64_t>(model.item_count()));
  version.set_has_segments(model.has_segments());
}

stored::ModelSwap SlotOf(const std::string& name, const State& state) {
  const auto found = state.models().slots().find(name);
  stored::ModelSwap slot;
  if (found != state.models().slots().end()) slot = found->second;
  slot.set_name(name);
  return slot;
}

void Describe(const std::string& name, const State& state, v1::ModelSlot& described) {
  const stored::ModelSwap slot = SlotOf(name, state);
  described.set_name(name);
  if (slot.serving()) Describe(*state.models().Find(slot.serving()), *described.mutable_serving());
  if (slot.previous())
    Describe(*state.models().Find(slot.previous()), *described.mutable_previous());
  for (const v1::ModuleConfig& module : state.config().modules()) {
    const auto uses_it = [&](const Module* arm) { return arm->settings().trained_name == name; };
    if (std::ranges::any_of(state.lineup().Find(module.name())->arms, uses_it))
      described.add_modules(module.name());
  }
}

void Replace(stored::ModelSwap& slot, uint32_t version) {
  slot.set_previous(slot.serving());
  slot.set_serving(version);
  slot.set_can_roll_back(true);
}

// `change(slot, state, turn)` edits the slot, or fails.
Command SwapCommand(const std::string& name, v1::ModelSlot& described, auto change) {
  return {.starts_group = true,
          .write =
              [name, change](const State& state, Turn& turn) {
                stored::Record record;
                stored::ModelSwap& slot = *record.mutable_model_swap() = SlotOf(name, state);
                LEDE_RETURN_IF_ERROR(change(slot, state, turn));
                turn.Append(record, nullptr);
                return absl::OkStatus();
              },
          .read =
              [name, &described](const State& state) {
                Describe(name, state, described);
                return absl::OkStatus();
              }};
}

}  // namespace

absl::StatusOr<Command> ModelUpload::Add(const v1::LoadModelRequest& request,
                                         v1::LoadModelResponse& response) {
  LEDE_RETURN_IF_ERROR(CheckOptionalId("name", request.name()));
  const std::lock_guard lock(mutex_);
  const std::string name = NameOr(request.name());
  if (request.offset() == 0) name_ = name;
  if (name != name_ || request.offset() < 0 || request.offset() > std::ssize(file_)) {
    return absl::FailedPreconditionError(
        "the part does not follow those of the upload under way: start again from offset 0");
  }
  file_.resize(request.offset());
  if (file_.size() + request.part().size() > TrainedModel::kMaxFileBytes) {
    file_ = std::string();
    return Invalid("the model file is over ", TrainedModel::kMaxFileBytes >> 20,
                   " MiB: train with fewer factors");
  }
  file_ += request.part();
  if (request.has_more()) return Command();

  const auto file = std::make_shared<const std::string>(std::exchange(file_, {}));
  LEDE_ASSIGN_OR_RETURN(const std::shared_ptr<LoadedModel> model, LoadedModel::Parse(*file));
  const auto load = [file, model](stored::ModelSwap& slot, const State& state, Turn& turn) {
    const ModelShelf& shelf = state.models();
    const LoadedModel* serving = shelf.Find(slot.serving());
    // A call that is made again must not lose the model to roll back to.
    if (serving && serving->file_hash() == model->file_hash()) return absl::OkStatus();
    if (!shelf.slots().contains(slot.name()))
      LEDE_RETURN_IF_ERROR(CheckCount("models", shelf.slots().size() + 1, kMaxSlotsOfModels));
    model->set_version(shelf.next_version());
    turn.Keep(model, *file);
    Replace(slot, model->version());
    return absl::OkStatus();
  };
  return SwapCommand(name, *response.mutable_slot(), load);
}

Command CommandFor(const v1::RollBackModelRequest& request, v1::RollBackModelResponse& response) {
  const auto roll_back = [](stored::ModelSwap& slot, const State& /*state*/, Turn& /*turn*/) {
    if (!slot.can_roll_back()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "model ", Quote(slot.name()), " has nothing to go back to: load the file that you want"));
    }
    slot.set_serving(slot.previous());
    slot.clear_previous();
    slot.clear_can_roll_back();
    return absl::OkStatus();
  };
  return SwapCommand(NameOr(request.name()), *response.mutable_slot(), roll_back);
}

Command CommandFor(const v1::UnloadModelRequest& request, v1::UnloadModelResponse& response) {
  const auto unload = [](stored::ModelSwap& slot, const State& /*state*/, Turn& /*turn*/) {
    if (slot.serving() == 0 && !slot.can_roll_back())
      return absl::NotFoundError(absl::StrCat("no model is loaded as ", Quote(slot.name())));
    Replace(slot, 0);
    slot.set_can_roll_back(slot.previous() != 0);
    return absl::OkStatus();
  };
  return SwapCommand(NameOr(request.name()), *response.mutable_slot(), unload);
}

absl::Status Read(const v1::ListModelsRequest& /*request*/, v1::ListModelsResponse& response,
                  const State& state, Micros /*now*/) {
  for (const auto& [name, slot] : state.models().slots())
    Describe(name, state, *response.add_slots());
  return absl::OkStatus();
}

}  // namespace lede
