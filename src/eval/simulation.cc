#include "eval/simulation.h"

#include <utility>

#include "base/micros.h"
#include "base/status.h"

namespace lede {
namespace {

// Makes a call that has a result per entry, and fails unless all are accepted.
template <typename Method, typename Request>
absl::Status Submit(Engine& engine, Method method, const Request& request) {
  LEDE_ASSIGN_OR_RETURN(const auto response, engine.Call(method, request));
  for (const auto& result : response.results()) {
    if (result.outcome() != result.ACCEPTED) return Invalid("simulation: ", result.reason());
  }
  return absl::OkStatus();
}

}  // namespace

Simulation::Simulation(const WorldOptions& options, absl::Time start,
                       std::vector<std::string> modules, int slot_count, Engine& engine)
    : world_(options, start),
      modules_(std::move(modules)),
      slot_count_(slot_count),
      engine_(engine),
      click_random_(options.seed, 2) {}

absl::StatusOr<std::vector<Tally>> Simulation::Step(absl::Time now, int visit_count) {
  LEDE_RETURN_IF_ERROR(Publish(now));
  std::vector<Tally> tallies(modules_.size());
  v1::RecommendRequest request;
  request.set_count(slot_count_);
  *request.mutable_time() = ToTimestamp(absl::ToUnixMicros(now));
  v1::FeedbackRequest clicks;
  for (int visit = 0; visit < visit_count; ++visit) {
    const SimulatedReader reader = world_.DrawVisitor();
    request.set_user_id(reader.user_id);
    for (size_t module = 0; module < modules_.size(); ++module) {
      request.set_module(modules_[module]);
      LEDE_ASSIGN_OR_RETURN(const auto list, engine_.Call(&Engine::Recommend, request));
      tallies[module] += Browse(reader, list, clicks);
    }
  }
  for (v1::Event& click : *clicks.mutable_events()) *click.mutable_time() = request.time();
  if (clicks.events_size() > 0) LEDE_RETURN_IF_ERROR(Submit(engine_, &Engine::Feedback, clicks));
  return tallies;
}

absl::Status Simulation::Publish(absl::Time now) {
  if (!std::exchange(readers_stored_, true)) {
    LEDE_RETURN_IF_ERROR(Submit(engine_, &Engine::UpsertUsers, world_.KnownReaders()));
  }
  const v1::UpsertItemsRequest arrivals = world_.AdvanceTo(now);
  return arrivals.items().empty() ? absl::OkStatus()
                                  : Submit(engine_, &Engine::UpsertItems, arrivals);
}

Tally Simulation::Browse(const SimulatedReader& reader, const v1::RecommendResponse& list,
                         v1::FeedbackRequest& clicks) {
  Tally tally{.slots = list.items_size(), .regret = world_.BestExpectedClicks(reader, slot_count_)};
  for (int slot = 0; slot < list.items_size(); ++slot) {
    const std::string& item_id = list.items(slot).item_id();
    const double chance = world_.ClickChance(reader, item_id, slot);
    tally.regret -= chance;
    if (click_random_.Uniform() >= chance) continue;
    ++tally.clicks;
    v1::Event& click = *clicks.add_events();
    click.set_type("click");
    click.set_decision_id(list.decision_id());
    click.set_item_id(item_id);
  }
  return tally;
}

}  // namespace lede
