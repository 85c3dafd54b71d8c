#include "learn/trials.h"

#include "base/as_span.h"
#include "base/canonical_bytes.h"
#include "learn/settings.h"
#include "learn/split.h"
#include "learn/verdicts.h"

namespace lede {

Trial::Trial(stored::Trial saved) : stored_(std::move(saved)) {
  if (!stored_.has_result())
    scoreboard_.emplace(*stored_.mutable_scores(), experiment().arms_size());
}

stored::Trial& Trial::Edit() {
  is_unsaved_ = true;
  return stored_;
}

bool Trial::IsLike(const v1::ModuleConfig& other) const {
  const auto design = [](v1::ModuleConfig module) {
    module.mutable_experiment()->clear_goal();
    module.mutable_experiment()->clear_planned_visits();
    module.mutable_experiment()->clear_starts_cold();
    return CanonicalBytes(module);
  };
  return design(stored_.module()) == design(other);
}

std::optional<uint32_t> Trial::BranchOf(absl::string_view arm) const {
  const absl::StatusOr<uint32_t> place = FindArm(experiment(), arm);
  return place.ok() ? std::optional(stored_.branches(static_cast<int>(*place))) : std::nullopt;
}

void Trial::Count(const stored::Decision& decision, Micros time) {
  if (!scoreboard_ || decision.no_learning() || decision.awaits_impressions()) return;
  scoreboard_->AddShowing(decision.assignment(), AsSpan(decision.items()),
                          time - Edit().start_time());
}

void Trial::Count(const stored::Events& events) {
  if (!scoreboard_) return;
  const Micros start = Edit().start_time();
  for (const stored::Event& event : events.events()) {
    if (event.no_learning()) continue;
    const ItemKey item = event.item();
    if (event.type() == kImpression) {
      scoreboard_->AddShowing(events.assignment(), {&item, 1}, event.shown_time() - start);
    } else if (event.type() == kClick) {
      scoreboard_->AddClick(events.assignment(), item, event.shown_time() - start);
    } else {
      scoreboard_->AddOutcome(events.assignment(), event.type(), AmountOf(event));
    }
  }
}

void Trial::Forget(ReaderId reader) {
  if (!scoreboard_ || reader.is_nobody()) return;
  scoreboard_->Unlink(*Split(Edit().number(), experiment()).UnitOf(reader));
}

void Trial::Tick(Micros now) {
  // A client's clock had not started.
  if (stored_.start_time() == 0 && now != 0) Edit().set_start_time(now);
  if (is_running() || !scoreboard_ || now - stored_.end_time() < kDay ||
      now - stored_.end_time() < kDay + LongestWindow(stored_.module())) {
    return;
  }
  *Edit().mutable_result() = Judge(stored_, now);
  scoreboard_.reset();
  stored_.clear_scores();
}

v1::ExperimentResult Trial::Result(Micros now) const {
  v1::ExperimentResult result = scoreboard_ ? Judge(stored_, now) : stored_.result();
  result.set_promoted_arm(stored_.promoted_arm());
  return result;
}

Trial& Trials::Add(stored::Trial trial) {
  trial.set_number(trials_.size() + 1);
  return trials_.emplace_back(std::move(trial));
}

Trial* Trials::Latest(absl::string_view module, absl::string_view name) {
  const auto found = std::find_if(trials_.rbegin(), trials_.rend(), [&](const Trial& trial) {
    return trial.stored().module().name() == module &&
           (name.empty() || trial.experiment().name() == name);
  });
  return found == trials_.rend() ? nullptr : &*found;
}

}  // namespace lede
