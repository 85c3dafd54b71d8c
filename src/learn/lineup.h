#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "learn/module.h"
#include "learn/trials.h"

namespace lede {

// Every learner that any module has had, and which of them serve now. A module's learners are its
// branches: each arm of an experiment gets one, and outside experiments one of them, the trunk,
// serves. One thread at a time.
class Lineup {
 public:
  using Branches = std::map<uint32_t, Module>;
  using Served = Arms<const Module*>;

  // Starts and ends experiments as the config says. Doing it again changes nothing.
  void Configure(const v1::Config& config, const PolicyFactories& policies,
                 const Surroundings& around);

  void Learn(const stored::Decision& decision, Micros time, const Classroom& room);
  void Learn(const stored::Events& events, const Classroom& room);

  // Calls visit(Module&) for all.
  void Visit(const auto& visit) {
    for (auto& [name, branches] : branches_) {
      for (auto& [number, module] : branches) visit(module);
    }
  }
  void Share(const RuleBook& rules, Micros now, Snapshot& snapshot);

  bool HasEverServed(const std::string& name) const { return branches_.contains(name); }
  // These two are for what has been served.
  const Branches& BranchesOf(const std::string& name) const { return branches_.at(name); }
  const Module& At(const std::string& name, uint32_t branch) const {
    return BranchesOf(name).at(branch);
  }
  // Null if it is not in the config.
  const Served* Find(const std::string& name) const;
  Trials& trials() { return trials_; }
  const Trials& trials() const { return trials_; }

 private:
  friend class Checkpointer;

  // Returns the module's running trial, or null.
  const Trial* Arrange(const v1::ModuleConfig& module, Micros now);
  void End(Trial& trial, Micros now);
  const Trial& Begin(const v1::ModuleConfig& module, const Trial* before, Micros now);

  std::map<std::string, Branches> branches_;
  std::map<std::string, uint32_t> trunks_;
  std::map<std::string, Served> served_;
  Trials trials_;
};

}  // namespace lede
