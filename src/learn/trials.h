#pragma once

#include <deque>
#include <optional>

#include "catalog/reader_table.h"
#include "learn/scoreboard.h"

namespace lede {

// One period of an experiment, in which its arms did not change.
class Trial {
 public:
  explicit Trial(stored::Trial saved);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  const stored::Trial& stored() const { return stored_; }
  const v1::ExperimentConfig& experiment() const { return stored_.module().experiment(); }
  bool is_running() const { return stored_.end_time() == 0; }
  // Whether the experiment still compares the same things, on the same readers.
  bool IsLike(const v1::ModuleConfig& other) const;
  // The learner of the arm of that name.
  std::optional<uint32_t> BranchOf(absl::string_view arm) const;

  void Update(const v1::ModuleConfig& module) { *Edit().mutable_module() = module; }
  void End(Micros now) { Edit().set_end_time(std::max<Micros>(now, 1)); }
  void Promote(const std::string& arm) { Edit().set_promoted_arm(arm); }

  void Count(const stored::Decision& decision, Micros time);
  void Count(const stored::Events& events);
  void Forget(ReaderId reader);
  // Once no more events are awaited, keeps only the result.
  void Tick(Micros now);
  v1::ExperimentResult Result(Micros now) const;

  // Whether it has changed since the last call.
  bool TakeUnsaved() { return std::exchange(is_unsaved_, false); }

 private:
  stored::Trial& Edit();

  stored::Trial stored_;
  std::optional<Scoreboard> scoreboard_;
  bool is_unsaved_ = false;
};

// All trials there have been, oldest first.
class Trials {
 public:
  // Gives it the next number.
  Trial& Add(stored::Trial trial);
  Trial& At(uint32_t number) { return trials_.at(number - 1); }
  const Trial& At(uint32_t number) const { return trials_.at(number - 1); }
  // The module's latest, of that name if one is given. Null if there is none.
  Trial* Latest(absl::string_view module, absl::string_view name = {});

  auto begin() { return trials_.begin(); }
  auto end() { return trials_.end(); }
  auto begin() const { return trials_.begin(); }
  auto end() const { return trials_.end(); }

 private:
  std::deque<Trial> trials_;
};

}  // namespace lede
