#include "learn/lineup.h"

#include <algorithm>

#include "policy/create.h"

namespace lede {

void Lineup::Configure(const v1::Config& config, const PolicyFactories& policies,
                       const Surroundings& around) {
  served_.clear();
  for (const v1::ModuleConfig& module : config.modules()) {
    Branches& branches = branches_[module.name()];
    stored::Module first;
    first.mutable_config()->set_name(module.name());
    branches.try_emplace(0, first);
    const Trial* trial = Arrange(module, around.now);
    Served& served = served_[module.name()];
    if (trial)
      served.split = std::make_shared<Split>(trial->stored().number(), module.experiment());
    for (const v1::ModuleConfig& arm : ServedConfigs(module)) {
      Module& learner =
          branches.at(trial ? trial->stored().branches(static_cast<int>(served.arms.size()))
                            : trunks_[module.name()]);
      // A config that is only being replayed may name a plug-in that is gone. It serves nothing.
      learner.Serve(arm, CreatePolicy(arm.policy(), policies).value_or(nullptr), around);
      served.arms.push_back(&learner);
    }
  }
  for (Trial& trial : trials_) {
    if (trial.is_running() && !Find(trial.stored().module().name())) End(trial, around.now);
  }
  Visit([&](Module& module) {
    const Served* served = Find(module.name());
    if (!served || std::ranges::count(served->arms, &module) == 0) module.StopServing();
  });
}

const Trial* Lineup::Arrange(const v1::ModuleConfig& module, Micros now) {
  const v1::ExperimentConfig& experiment = module.experiment();
  Trial* running = trials_.Latest(module.name());
  if (running && !running->is_running()) running = nullptr;
  if (running && running->IsLike(module)) {
    running->Update(module);
    return running;
  }
  if (running) End(*running, now);
  if (!module.has_experiment()) return nullptr;
  if (experiment.promote().empty()) {
    const bool goes_on = running && running->experiment().name() == experiment.name();
    return &Begin(module, goes_on ? running : nullptr, now);
  }
  Trial* ended = trials_.Latest(module.name(), experiment.name());
  if (!ended || ended->stored().promoted_arm() == experiment.promote()) return nullptr;
  if (const std::optional<uint32_t> branch = ended->BranchOf(experiment.promote())) {
    trunks_[module.name()] = *branch;
    ended->Promote(experiment.promote());
  }
  return nullptr;
}

// The trunk has seen nothing since the trial began, so an arm takes over: one with the module's own
// config, or else the control.
void Lineup::End(Trial& trial, Micros now) {
  trial.End(now);
  const auto& arms = trial.experiment().arms();
  const auto plain = std::find_if(arms.begin(), arms.end(), [](const v1::ArmConfig& arm) {
    return arm.config().ByteSizeLong() == 0;
  });
  trunks_[trial.stored().module().name()] =
      *trial.BranchOf((plain == arms.end() ? arms[0] : *plain).name());
}

const Trial& Lineup::Begin(const v1::ModuleConfig& module, const Trial* before, Micros now) {
  Branches& branches = branches_.at(module.name());
  const Module& trunk = branches.at(trunks_[module.name()]);
  stored::Trial trial;
  trial.set_start_time(now);
  *trial.mutable_module() = module;
  for (const v1::ArmConfig& arm : module.experiment().arms()) {
    const std::optional<uint32_t> kept = before ? before->BranchOf(arm.name()) : std::nullopt;
    const uint32_t branch = kept.value_or(branches.size());
    if (!kept) branches.try_emplace(branch, trunk, branch, module.experiment().starts_cold(), now);
    trial.add_branches(branch);
  }
  Trial& added = trials_.Add(std::move(trial));
  added.Update(module);
  return added;
}

void Lineup::Learn(const stored::Decision& decision, Micros time, const Classroom& room) {
  branches_.at(decision.module()).at(decision.branch()).Learn(decision, time, room);
  if (const uint32_t trial = decision.assignment().trial()) trials_.At(trial).Count(decision, time);
}

void Lineup::Learn(const stored::Events& events, const Classroom& room) {
  Branches& branches = branches_.at(events.module());
  auto own = branches.find(events.branch());
  own->second.Learn(events, room);
  while (++own != branches.end()) own->second.Inherit(events, room.now);
  if (const uint32_t trial = events.assignment().trial()) trials_.At(trial).Count(events);
}

void Lineup::Share(const RuleBook& rules, Micros now, Snapshot& snapshot) {
  for (const auto& [name, served] : served_) {
    ServedModule& shared = snapshot.modules[name];
    Branches& branches = branches_.at(name);
    shared.place = snapshot.modules.size() - 1;
    shared.split = served.split;
    for (const Module* arm : served.arms)
      shared.arms.push_back(branches.at(arm->branch()).Share(rules, now));
    for (const auto& [number, module] : branches) {
      shared.impressions += module.impressions();
      shared.clicks += module.clicks();
    }
  }
}

const Lineup::Served* Lineup::Find(const std::string& name) const {
  const auto served = served_.find(name);
  return served == served_.end() ? nullptr : &served->second;
}

}  // namespace lede
