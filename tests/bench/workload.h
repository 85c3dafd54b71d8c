#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lede/random.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/recommender.pb.h"

namespace lede {

// The portal that the speed benchmarks serve, sized by the flags --items, --users and --factors.
// Each story has a hidden quality and a topic; each user has a favourite topic, which shows in
// their factors. Every process makes the same portal from the same flags.
class Workload {
 public:
  static constexpr int kSlots = 10;

  Workload();

  uint32_t factor_count() const { return factor_count_; }

  // Each passes the whole catalogue to `send`, a batch at a time, stopping at the first error.
  absl::Status SendItems(
      const std::function<absl::Status(const v1::UpsertItemsRequest&)>& send) const;
  absl::Status SendUsers(
      const std::function<absl::Status(const v1::UpsertUsersRequest&)>& send) const;

  // Makes `request` a visit by a random user, and returns that user.
  uint32_t DrawVisit(Random& random, v1::RecommendRequest& request) const;

  // A reply of the usual size.
  static v1::RecommendResponse SampleReply();

  static std::string policy();
  // The event that the module predicts.
  std::string target() const { return kind_ == "COMMENTS" ? "comment" : "click"; }
  // A module that is limited may have too few items to fill its slots.
  bool fills_all_slots() const { return kind_ != "RELATED"; }

  // In proportion to the chance that the user clicks the item; about 1 on average.
  double Appeal(uint32_t user, absl::string_view item_id) const;

 private:
  uint32_t user_count_;
  uint32_t factor_count_;
  uint32_t topic_count_;
  std::string kind_;
  std::vector<double> quality_;
};

// OK if a catalogue write accepted every entry.
template <typename Response>
absl::Status AllAccepted(const Response& response) {
  for (const v1::WriteResult& result : response.results()) {
    if (result.outcome() != v1::WriteResult::ACCEPTED) return absl::InternalError(result.reason());
  }
  return absl::OkStatus();
}

}  // namespace lede
