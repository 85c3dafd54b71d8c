#include "tests/bench/workload.h"

#include <algorithm>
#include <cmath>

#include "absl/flags/flag.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"

ABSL_FLAG(uint32_t, items, 1000, "live items");
ABSL_FLAG(uint32_t, users, 1000000, "stored users");
ABSL_FLAG(std::string, policy, "", "the module's policy, if not the default");
ABSL_FLAG(std::string, kind, "", "the module's kind; with one, items have text and producers");
ABSL_FLAG(uint32_t, embedding, 0, "width of an item's embedding");
ABSL_FLAG(uint32_t, factors, 32, "width of a user's vector");

namespace lede {
namespace {

constexpr absl::string_view kItemPrefix = "story-";
constexpr uint32_t kBatchSize = 5000;
constexpr uint32_t kMaxTopics = 16;
constexpr uint32_t kProducers = 2000;
constexpr uint32_t kFollows = 200;

std::string UserId(uint32_t user) { return absl::StrCat("user-", user); }

v1::Item MakeItem(uint32_t index) {
  v1::Item item;
  item.set_id(absl::StrCat(kItemPrefix, index));
  item.set_title(
      absl::StrCat("Harbour line to reopen after years of delay, says council report ", index));
  item.set_url(absl::StrCat("https://news.example.com/local/harbour-line-to-reopen-", index));
  return item;
}

// Half of the words are those of the item's subject, which about 25 items share. All follow Zipf's
// law.
void AddContent(uint32_t index, uint32_t subject_count, v1::Item& item) {
  Random random(3, index);
  const uint32_t subject = index % subject_count;
  item.clear_title();
  for (int i = 0; i < 160; ++i) {
    const auto rank = static_cast<int>(std::pow(i % 2 ? 300 : 30'000, random.Uniform()));
    absl::StrAppend(i < 10 ? item.mutable_title() : item.mutable_text(), "w", rank,
                    i % 2 ? absl::StrCat("s", subject, " ") : " ");
  }
  item.add_entities(absl::StrCat("subject-", subject));
  item.add_entities(absl::StrCat("place-", random.Below(500)));
  item.set_producer_id(UserId(random.Below(kProducers)));
  item.set_action(index % 3 ? "post" : "share");
  Random of_subject(4, subject);
  for (uint32_t i = 0; i < absl::GetFlag(FLAGS_embedding); ++i)
    item.add_embedding(static_cast<float>(of_subject.Normal() + random.Normal()));
}

}  // namespace

Workload::Workload()
    : user_count_(absl::GetFlag(FLAGS_users)),
      factor_count_(absl::GetFlag(FLAGS_factors)),
      topic_count_(factor_count_ == 0 ? kMaxTopics : std::min(factor_count_, kMaxTopics)),
      kind_(absl::GetFlag(FLAGS_kind)),
      quality_(absl::GetFlag(FLAGS_items)) {
  Random random(1);
  for (double& quality : quality_) quality = std::exp(0.5 * random.Normal());
}

std::string Workload::policy() { return absl::GetFlag(FLAGS_policy); }

absl::Status Workload::SendItems(
    const std::function<absl::Status(const v1::UpsertItemsRequest&)>& send) const {
  v1::UpsertItemsRequest request;
  for (uint32_t index = 0; index < quality_.size(); ++index) {
    v1::Item& item = *request.add_items() = MakeItem(index);
    item.add_topics(absl::StrCat("topic-", index % topic_count_));
    item.set_source(absl::StrCat("desk-", index % 23));
    if (!kind_.empty()) AddContent(index, 1 + quality_.size() / 25, item);
    if (kind_ == "NETWORK" && index % 2) item.set_visibility(v1::Item::CONNECTIONS);
    if (request.items_size() < int{kBatchSize} && index + 1 < quality_.size()) continue;
    LEDE_RETURN_IF_ERROR(send(request));
    request.Clear();
  }
  return absl::OkStatus();
}

absl::Status Workload::SendUsers(
    const std::function<absl::Status(const v1::UpsertUsersRequest&)>& send) const {
  Random random(2);
  v1::UpsertUsersRequest request;
  for (uint32_t first = 0; first < user_count_; first += kBatchSize) {
    request.Clear();
    for (uint32_t index = first; index < std::min(first + kBatchSize, user_count_); ++index) {
      v1::User& user = *request.add_users();
      user.set_id(UserId(index));
      for (uint32_t factor = 0; factor < factor_count_; ++factor) {
        const double taste = factor == index % topic_count_ ? 4 : 0;
        user.add_factors(static_cast<float>(taste + random.Normal()));
      }
      for (uint32_t i = 0; kind_ == "NETWORK" && i < kFollows; ++i)
        user.add_follows(UserId(random.Below(kProducers)));
    }
    LEDE_RETURN_IF_ERROR(send(request));
  }
  return absl::OkStatus();
}

uint32_t Workload::DrawVisit(Random& random, v1::RecommendRequest& request) const {
  const uint32_t user = random.Below(user_count_);
  request.set_module("home");
  request.set_count(kSlots);
  request.set_user_id(UserId(user));
  if (kind_ == "RELATED")
    request.set_context_item_id(absl::StrCat(kItemPrefix, random.Below(quality_.size())));
  return user;
}

v1::RecommendResponse Workload::SampleReply() {
  v1::RecommendResponse reply;
  reply.set_decision_id(std::string(32, 'd'));
  for (uint32_t slot = 0; slot < kSlots; ++slot) {
    const v1::Item item = MakeItem(100 + slot);
    v1::RecommendedItem& shown = *reply.add_items();
    shown.set_item_id(item.id());
    shown.set_title(item.title());
    shown.set_url(item.url());
    shown.set_ctr(0.03);
  }
  return reply;
}

double Workload::Appeal(uint32_t user, absl::string_view item_id) const {
  uint32_t item = 0;
  if (!absl::SimpleAtoi(absl::StripPrefix(item_id, kItemPrefix), &item)) return 0;
  return quality_.at(item) * (item % topic_count_ == user % topic_count_ ? 3 : 0.8);
}

}  // namespace lede
