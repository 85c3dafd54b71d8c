// Times Engine::Recommend in process, under the wall clock and with the journal on disk.

#include <algorithm>
#include <ctime>
#include <vector>

#include "absl/flags/flag.h"
#include "base/status.h"
#include "lede/engine.h"
#include "tests/bench/click_schedule.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

ABSL_FLAG(std::string, data, "", "an empty directory for the store");

ABSL_FLAG(double, seconds, 2, "how long to train, and then how long to measure");

namespace lede {
namespace {

constexpr size_t kBurstSize = 2000;

absl::Status Populate(const Workload& workload, Engine& engine) {
  const auto check = [](const auto& response) {
    return response.ok() ? AllAccepted(*response) : response.status();
  };
  LEDE_RETURN_IF_ERROR(workload.SendItems(
      [&](const auto& request) { return check(engine.Call(&Engine::UpsertItems, request)); }));
  return workload.SendUsers(
      [&](const auto& request) { return check(engine.Call(&Engine::UpsertUsers, request)); });
}

absl::Status Train(const Workload& workload, double seconds, Random& random, Engine& engine) {
  ClickSchedule clicks(workload, 0.03, seconds, random.Next());
  v1::RecommendRequest request;
  v1::FeedbackRequest feedback;
  for (const double start = Seconds(); Seconds() - start < seconds;) {
    const uint32_t user = workload.DrawVisit(random, request);
    LEDE_ASSIGN_OR_RETURN(const auto response, engine.Call(&Engine::Recommend, request));
    clicks.Observe(Seconds() - start, user, response);
    if (feedback.ParseFromString(clicks.TakeDue(Seconds() - start)) && feedback.events_size() > 0) {
      LEDE_RETURN_IF_ERROR(engine.Call(&Engine::Feedback, feedback).status());
    }
  }
  return absl::OkStatus();
}

// Seconds per decision, over one burst of visits.
absl::StatusOr<double> TimeBurst(const std::vector<v1::RecommendRequest>& requests,
                                 Engine& engine) {
  v1::RecommendResponse response;
  absl::Status status;
  const double start = Seconds();
  for (const v1::RecommendRequest& request : requests) {
    response.Clear();
    engine.Recommend(request, response, [&](const absl::Status& result) { status.Update(result); });
  }
  const double seconds = Seconds() - start;
  LEDE_RETURN_IF_ERROR(status);
  if (response.items_size() != Workload::kSlots) return absl::InternalError("a short reply");

  // Statistics wait for the learner, so the next burst cannot overflow its queue and skip work.
  v1::GetItemStatsRequest stats;
  stats.set_module(requests[0].module());
  stats.add_item_ids(response.items(0).item_id());
  LEDE_RETURN_IF_ERROR(engine.Call(&Engine::GetItemStats, stats).status());
  return seconds / static_cast<double>(requests.size());
}

absl::Status Measure() {
  const Workload workload;
  const double seconds = absl::GetFlag(FLAGS_seconds);
  v1::Config config;
  config.set_factor_count(static_cast<int32_t>(workload.factor_count()));
  config.add_modules()->set_name("home");
  config.mutable_modules(0)->mutable_policy()->set_name(Workload::policy());
  LEDE_ASSIGN_OR_RETURN(const auto store, OpenDiskStore(absl::GetFlag(FLAGS_data)));
  LEDE_ASSIGN_OR_RETURN(const auto engine, Engine::Open(config, *store));
  Random random(1);
  LEDE_RETURN_IF_ERROR(Populate(workload, *engine));
  LEDE_RETURN_IF_ERROR(Train(workload, seconds, random, *engine));

  std::vector<v1::RecommendRequest> requests(kBurstSize);
  std::vector<double> times;
  const std::clock_t cpu_start = std::clock();
  for (const double start = Seconds(); Seconds() - start < seconds;) {
    for (v1::RecommendRequest& request : requests) workload.DrawVisit(random, request);
    LEDE_ASSIGN_OR_RETURN(times.emplace_back(), TimeBurst(requests, *engine));
  }
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  std::sort(times.begin(), times.end());
  PrintFigure("seconds", times[times.size() / 2]);
  PrintFigure("cpu_seconds", cpu_seconds / static_cast<double>(times.size() * kBurstSize));
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
