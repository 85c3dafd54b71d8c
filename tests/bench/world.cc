// Plays a simulated world to a recommender in another process: bench_world NAME|FILE SEED.
//
// Every message is a frame: a line with its type's name and its size, and then its bytes. Standard
// output has the portal's calls, and at the end an Estimate of the regret per 1,000
// visits. Each BatchRecommendRequest awaits a BatchRecommendResponse on standard input.

#include <iostream>
#include <string>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "eval/run.h"

namespace lede {
namespace {

absl::Status Send(const google::protobuf::Message& message) {
  const std::string bytes = message.SerializeAsString();
  std::cout << message.GetDescriptor()->name() << ' ' << bytes.size() << '\n' << bytes;
  return std::cout ? absl::OkStatus() : absl::UnavailableError("the player has gone");
}

class PipePlayer final : public Player {
 public:
  absl::Status Write(const v1::UpsertUsersRequest& request) override { return Send(request); }
  absl::Status Write(const v1::UpsertItemsRequest& request) override { return Send(request); }
  absl::Status Write(const v1::DeleteItemsRequest& request) override { return Send(request); }
  absl::Status Write(const v1::FeedbackRequest& request) override { return Send(request); }

  absl::Status Recommend(const v1::BatchRecommendRequest& request,
                         v1::BatchRecommendResponse& response) override {
    LEDE_RETURN_IF_ERROR(Send(request));
    std::string name;
    std::streamsize size = 0;
    std::cin >> name >> size;  // Flushes the request first.
    std::string bytes(size, '\0');
    if (std::cin.ignore().read(bytes.data(), size) && response.ParseFromString(bytes)) {
      return absl::OkStatus();
    }
    return absl::UnavailableError("the player did not answer");
  }
};

absl::Status Play(int argc, char** argv) {
  uint64_t seed = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &seed)) {
    return Invalid("usage: bench_world NAME|FILE SEED");
  }
  LEDE_ASSIGN_OR_RETURN(const Scenario scenario, LoadScenario(argv[1]));
  PipePlayer player;
  LEDE_ASSIGN_OR_RETURN(const Run run, PlayWorld(scenario, seed, "home", player));
  v1::Estimate regret;
  regret.set_mean(run.total.RegretPerThousand());
  return Send(regret);
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const absl::Status status = lede::Play(argc, argv);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
