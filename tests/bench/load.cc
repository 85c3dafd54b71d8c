// Loads a server with the workload's visits and clicks, from one thread, and prints what it saw.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <deque>
#include <iostream>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/flags/flag.h"
#include "base/status.h"
#include "tests/bench/click_schedule.h"
#include "tests/bench/connection.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

ABSL_FLAG(uint16_t, port, 0, "the server's gRPC port on 127.0.0.1");
ABSL_FLAG(uint32_t, seconds, 10, "how long to send for");
ABSL_FLAG(double, rate, 0, "Poisson arrivals per second; with 0, keep 64 calls in flight");
ABSL_FLAG(uint32_t, batch, 1, "decisions per call; above 1, the call is BatchRecommend");
ABSL_FLAG(double, click_share, 0.03, "share of slots that are clicked");
ABSL_FLAG(uint64_t, seed, 1, "chooses the visitors and their clicks");

namespace lede {
namespace {

// With one connection, client and server would take turns and each idle half the time.
constexpr size_t kVisitConnections = 4;
constexpr size_t kInFlight = 64;
constexpr double kDrainSeconds = 120;
constexpr size_t kSlowestSeconds = 10;

absl::Status Parse(absl::string_view bytes, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
             ? absl::OkStatus()
             : absl::InternalError("a reply does not parse");
}

class Load {
 public:
  absl::Status Run() {
    for (size_t i = 0; i <= kVisitConnections; ++i) {
      LEDE_ASSIGN_OR_RETURN(connections_.emplace_back(),
                            Connection::Open(absl::GetFlag(FLAGS_port)));
    }
    feedback_.on_reply = [this](absl::string_view reply) { return OnOutcomes(reply); };
    for (uint32_t i = 0; i < batch_size_; ++i) requests_.add_requests();
    latencies_.reserve(static_cast<size_t>(1.1 * rate_ * seconds_));

    start_ = Seconds();
    while (Now() < seconds_ || in_flight_ > 0 || !feedback_times_.empty()) {
      if (Now() > seconds_ + kDrainSeconds) return absl::DeadlineExceededError("replies missing");
      StartVisits();
      SendClicks();
      // The open loop spins, since a sleep would add the client's wake-up to every latency.
      LEDE_RETURN_IF_ERROR(Connection::Exchange(connections_, rate_ > 0 ? 0 : 1));
    }
    Print();
    return absl::OkStatus();
  }

 private:
  struct Visit {
    Call call;
    size_t connection = 0;
    double intended_time = 0;
    std::vector<uint32_t> users;
  };

  double Now() const { return Seconds() - start_; }

  void StartVisits() {
    const double now = Now();
    if (rate_ == 0) {
      while (now < seconds_ && in_flight_ < kInFlight) StartVisit(now);
      return;
    }
    while (next_arrival_ <= now && next_arrival_ < seconds_) {
      StartVisit(next_arrival_);
      next_arrival_ -= std::log(1 - random_.Uniform()) / rate_;
    }
  }

  // A visit that has had its reply may still be waiting for its trailers.
  Visit& IdleVisit() {
    const auto idle = std::find_if(answered_.begin(), answered_.end(),
                                   [](const Visit* visit) { return !visit->call.open; });
    if (idle != answered_.end()) {
      Visit& visit = **idle;
      answered_.erase(idle);
      return visit;
    }
    Visit& visit = visits_.emplace_back();
    visit.connection = visits_.size() % kVisitConnections;
    visit.call.on_reply = [this, &visit](absl::string_view reply) { return OnReply(visit, reply); };
    return visit;
  }

  void StartVisit(double intended_time) {
    Visit& visit = IdleVisit();
    visit.intended_time = intended_time;
    visit.users.clear();
    for (v1::RecommendRequest& request : *requests_.mutable_requests()) {
      visit.users.push_back(workload_.DrawVisit(random_, request));
    }
    Connection& connection = *connections_[visit.connection];
    if (batch_size_ == 1) {
      connection.StartUnary("/lede.v1.Recommender/Recommend",
                            requests_.requests(0).SerializeAsString(), visit.call);
    } else {
      connection.StartUnary("/lede.v1.Recommender/BatchRecommend", requests_.SerializeAsString(),
                            visit.call);
    }
    ++in_flight_;
  }

  absl::Status OnReply(Visit& visit, absl::string_view reply) {
    const double now = Now();
    --in_flight_;
    answered_.push_back(&visit);
    if (rate_ > 0) latencies_.push_back(now - visit.intended_time);
    if (batch_size_ == 1) {
      LEDE_RETURN_IF_ERROR(Parse(reply, response_));
      return OnDecision(now, visit.users[0], response_);
    }
    LEDE_RETURN_IF_ERROR(Parse(reply, responses_));
    for (int i = 0; i < responses_.responses_size(); ++i) {
      LEDE_RETURN_IF_ERROR(OnDecision(now, visit.users.at(i), responses_.responses(i)));
    }
    return absl::OkStatus();
  }

  absl::Status OnDecision(double now, uint32_t user, const v1::RecommendResponse& response) {
    if (response.items_size() != Workload::kSlots && workload_.fills_all_slots()) {
      return absl::InternalError(absl::StrCat("a short reply: ", response.ShortDebugString()));
    }
    ++decisions_;
    slots_ += response.items_size();
    if (now < seconds_) ++decisions_by_second_[static_cast<size_t>(now)];
    clicks_.Observe(now, user, response);
    return absl::OkStatus();
  }

  void SendClicks() {
    for (std::string batch; !(batch = clicks_.TakeDue(Now())).empty();) {
      Connection& logger = *connections_.back();
      if (!feedback_.open) logger.StartStream("/lede.v1.Recommender/Feedback", feedback_);
      logger.Write(batch, feedback_);
      feedback_times_.push_back(Now());
    }
  }

  absl::Status OnOutcomes(absl::string_view reply) {
    slowest_feedback_ = std::max(slowest_feedback_, Now() - feedback_times_.front());
    feedback_times_.pop_front();
    v1::FeedbackResponse response;
    LEDE_RETURN_IF_ERROR(Parse(reply, response));
    for (const v1::EventResult& result : response.results()) {
      if (result.outcome() == v1::EventResult::ACCEPTED) {
        ++accepted_;
      } else if (!std::exchange(refusal_shown_, true)) {
        std::cerr << "  first click refused: " << result.ShortDebugString() << '\n';
      }
    }
    return absl::OkStatus();
  }

  // The lowest rate of decisions over any `width` whole seconds.
  double SlowestRate(size_t width) const {
    double slowest = std::numeric_limits<double>::infinity();
    for (size_t first = 0; first + width <= seconds_; ++first) {
      const std::span window = std::span(decisions_by_second_).subspan(first, width);
      slowest = std::min(slowest, std::accumulate(window.begin(), window.end(), 0.0));
    }
    return slowest / static_cast<double>(width);
  }

  void Print() {
    PrintFigure("client_cpu", static_cast<double>(std::clock()) / CLOCKS_PER_SEC / Now());
    PrintFigure("decisions", decisions_);
    PrintFigure("slots", slots_);
    PrintFigure("rate", SlowestRate(seconds_));
    PrintFigure("slowest_rate", SlowestRate(std::min<size_t>(kSlowestSeconds, seconds_)));
    PrintFigure("clicks", clicks_.click_count());
    PrintFigure("clicks_refused", clicks_.click_count() - accepted_);
    if (clicks_.click_count() > 0) {
      PrintFigure("mean_click_age", clicks_.mean_age());
      PrintFigure("slowest_feedback", slowest_feedback_);
    }
    if (latencies_.empty()) return;
    std::sort(latencies_.begin(), latencies_.end());
    PrintFigure("p50", latencies_[latencies_.size() / 2]);
    PrintFigure("p99", latencies_[latencies_.size() * 99 / 100]);
    PrintFigure("p999", latencies_[latencies_.size() * 999 / 1000]);
  }

  const uint32_t seconds_ = absl::GetFlag(FLAGS_seconds);
  const double rate_ = absl::GetFlag(FLAGS_rate);
  const uint32_t batch_size_ = absl::GetFlag(FLAGS_batch);
  const Workload workload_;
  Random random_{absl::GetFlag(FLAGS_seed)};
  ClickSchedule clicks_{workload_, absl::GetFlag(FLAGS_click_share), static_cast<double>(seconds_),
                        random_.Next()};

  std::deque<Visit> visits_;
  std::deque<Visit*> answered_;
  Call feedback_;
  std::deque<double> feedback_times_;                     // Of the batches not yet answered.
  std::vector<std::unique_ptr<Connection>> connections_;  // The last is the click logger's.
  v1::BatchRecommendRequest requests_;
  v1::RecommendResponse response_;
  v1::BatchRecommendResponse responses_;

  double start_ = 0;
  double next_arrival_ = 0;
  size_t in_flight_ = 0;
  int64_t decisions_ = 0;
  int64_t slots_ = 0;
  int64_t accepted_ = 0;
  bool refusal_shown_ = false;
  double slowest_feedback_ = 0;
  std::vector<double> decisions_by_second_ = std::vector<double>(seconds_);
  std::vector<double> latencies_;
};

}  // namespace
}  // namespace lede

int main(int argc, char** argv) {
  return lede::RunProgram(argc, argv, [] { return lede::Load().Run(); });
}
