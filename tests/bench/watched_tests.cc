// Runs an experiment in a simulated portal once for each seed, and looks at it after every step.

#include "absl/flags/flag.h"
#include "base/status.h"
#include "eval/run.h"
#include "tests/bench/program.h"

ABSL_FLAG(std::string, world, "", "A built-in world");
ABSL_FLAG(int64_t, visits, 10'000, "In place of the world's, over its own hours");
ABSL_FLAG(int, steps, 100, "How many times to serve and look");
ABSL_FLAG(int, first_seed, 0, "Seeds count up from this");
ABSL_FLAG(int, seeds, 100, "How many experiments to run");
ABSL_FLAG(std::string, control, "", "The control's policy; by default that of the other arm");

namespace lede {
namespace {

class Watcher final : public Player {
 public:
  explicit Watcher(Engine& engine) : engine_(engine), player_(engine) {}

  absl::Status Write(const v1::UpsertUsersRequest& all) override { return player_.Write(all); }
  absl::Status Write(const v1::UpsertItemsRequest& all) override { return player_.Write(all); }
  absl::Status Write(const v1::DeleteItemsRequest& all) override { return player_.Write(all); }
  absl::Status Write(const v1::FeedbackRequest& all) override { return player_.Write(all); }

  absl::Status Recommend(const v1::BatchRecommendRequest& request,
                         v1::BatchRecommendResponse& response) override {
    LEDE_ASSIGN_OR_RETURN(const auto listed,
                          engine_.Call(&Engine::ListExperiments, v1::ListExperimentsRequest()));
    const v1::ExperimentResult& result = listed.experiments(0);
    was_better |= result.arms(1).verdict() == v1::ArmResult::BETTER;
    was_worse |= result.arms(1).verdict() == v1::ArmResult::WORSE;
    split_was_off |= result.split_is_off();
    had_interval |= result.arms(1).metrics(0).has_difference();
    return player_.Recommend(request, response);
  }

  bool was_better = false;
  bool was_worse = false;
  bool split_was_off = false;
  bool had_interval = false;

 private:
  Engine& engine_;
  EnginePlayer player_;
};

absl::Status Measure() {
  LEDE_ASSIGN_OR_RETURN(Scenario scenario, LoadScenario(absl::GetFlag(FLAGS_world)));
  scenario.world.set_visits(absl::GetFlag(FLAGS_visits));
  scenario.world.set_step_seconds(scenario.world.hours() * 3600 / absl::GetFlag(FLAGS_steps));
  v1::Config config = FitConfig({}, scenario.world);
  config.mutable_journal()->set_probabilities_per_second(0);
  v1::ExperimentConfig& experiment = *config.mutable_modules(0)->mutable_experiment();
  // The intervals are then at their tightest for much of the run, which is the hardest case.
  experiment.set_planned_visits(scenario.world.visits() / 2);
  experiment.add_arms()->set_name("control");
  experiment.add_arms()->set_name("other");
  experiment.mutable_arms(0)->mutable_config()->mutable_policy()->set_name(
      absl::GetFlag(FLAGS_control));

  int better = 0, decided = 0, split_off = 0, with_interval = 0;
  const int first = absl::GetFlag(FLAGS_first_seed);
  for (int seed = first; seed < first + absl::GetFlag(FLAGS_seeds); ++seed) {
    experiment.set_name(absl::StrCat(seed));
    const std::unique_ptr<Store> store = NewMemoryStore();
    LEDE_ASSIGN_OR_RETURN(const auto engine,
                          Engine::Open(config, *store, {.client_clock = true, .seed = seed}));
    Watcher watcher(*engine);
    LEDE_RETURN_IF_ERROR(PlayWorld(scenario, seed, config.modules(0).name(), watcher).status());
    better += watcher.was_better;
    decided += watcher.was_better || watcher.was_worse;
    split_off += watcher.split_was_off;
    with_interval += watcher.had_interval;
  }
  PrintFigure("better", better);
  PrintFigure("decided", decided);
  PrintFigure("split_off", split_off);
  PrintFigure("with_interval", with_interval);
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
