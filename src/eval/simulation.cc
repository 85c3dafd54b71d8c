#include "eval/simulation.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "eval/draws.h"

namespace lede {
namespace {

constexpr int64_t kVisitsPerBatch = 1000;
constexpr double kRepeatInDelays = 10;

}  // namespace

Simulation::Simulation(const Scenario& scenario, uint64_t seed, Micros start, std::string module,
                       Player& player)
    : spec_(scenario.world),
      start_(start),
      module_(std::move(module)),
      player_(player),
      world_(scenario, seed, start),
      audience_(scenario.world, seed),
      webhook_random_(RandomFor(seed, Stream::kWebhooks)),
      now_(start) {
  for (const KnownReader& reader : audience_.known()) {
    if (reader.factors.empty()) continue;
    v1::User user;
    user.set_id(reader.id);
    user.mutable_factors()->Add(reader.factors.begin(), reader.factors.end());
    mailbag_.Post(start, std::move(user));
  }
}

absl::StatusOr<Tally> Simulation::Step(Micros now, int64_t visit_count) {
  now_ = now;
  for (const Story* story : world_.AdvanceTo(now)) Announce(*story);
  LEDE_RETURN_IF_ERROR(mailbag_.Deliver(now, player_));
  Tally tally;
  for (; visit_count > 0; visit_count -= kVisitsPerBatch) {
    LEDE_RETURN_IF_ERROR(ServeBatch(std::min(visit_count, kVisitsPerBatch), tally));
  }
  return tally;
}

// Posts every write that the story will ever cause.
void Simulation::Announce(const Story& story) {
  v1::Item item = story.item;
  *item.mutable_update_time() = item.publish_time();
  PostWebhook(story.publish_time, item);
  if (story.rewrite_time != kForever) {
    item.set_title(story.rewritten.title);
    *item.mutable_update_time() = ToTimestamp(story.rewrite_time);
    PostWebhook(story.rewrite_time, item);
  }
  if (story.deleted) {
    v1::DeleteItemsRequest deletion;
    deletion.add_ids(item.id());
    *deletion.mutable_update_time() = ToTimestamp(story.end_time);
    PostWebhook(story.end_time, deletion);
  }
}

void Simulation::PostWebhook(Micros time, const Mailbag::Letter& letter) {
  const v1::WorldDelivery& delivery = spec_.delivery();
  const auto post_after = [&](double mean_seconds) {
    mailbag_.Post(time + FromSeconds(mean_seconds * DrawExponential(webhook_random_)), letter);
  };
  post_after(delivery.webhook_delay_seconds());
  if (Happens(delivery.repeated_webhook_share(), webhook_random_)) {
    post_after(kRepeatInDelays * delivery.webhook_delay_seconds());
  }
}

absl::Status Simulation::ServeBatch(int64_t visit_count, Tally& tally) {
  requests_.Clear();
  responses_.Clear();
  std::vector<Visit> visits(visit_count);
  for (Visit& visit : visits) visit = Arrive();
  if (!requests_.requests().empty()) LEDE_RETURN_IF_ERROR(player_.Recommend(requests_, responses_));
  if (responses_.responses_size() != requests_.requests_size()) {
    return absl::InternalError("the player did not answer every request");
  }
  for (const auto& [visitor, cached, request] : visits) {
    if (cached != nullptr && request >= 0) cached->list = responses_.responses(request);
    if (visitor.kind == Visitor::Kind::kDeclaredCrawler) continue;
    tally += Show(visitor, cached != nullptr ? cached->list : responses_.responses(request));
  }
  return absl::OkStatus();
}

// Draws a visitor, and adds a request for them unless the cache has their page.
Simulation::Visit Simulation::Arrive() {
  Visit visit{audience_.NextVisitor()};
  const Visitor& visitor = visit.visitor;
  const bool declared = visitor.kind == Visitor::Kind::kDeclaredCrawler;
  if (spec_.delivery().cache_seconds() > 0 && visitor.known == nullptr && !declared) {
    visit.cached = &cache_[{visitor.region, visitor.device}];
    if (now_ < visit.cached->expire_time) return visit;
    visit.cached->expire_time = now_ + FromSeconds(spec_.delivery().cache_seconds());
  }
  visit.request = requests_.requests_size();
  v1::RecommendRequest& request = *requests_.add_requests();
  request.set_module(module_);
  request.set_count(spec_.page().slots());
  *request.mutable_time() = ToTimestamp(now_);
  request.set_cacheable(visit.cached != nullptr);
  request.set_no_learning(declared);
  if (visitor.known != nullptr) request.set_user_id(visitor.known->id);
  if (spec_.readers().regions() > 0) {
    (*request.mutable_attributes())["region"] = absl::StrCat("region-", visitor.region + 1);
  }
  if (spec_.readers().device_spread() > 0) {
    (*request.mutable_attributes())["device"] = kDevices[visitor.device];
  }
  return visit;
}

Tally Simulation::Show(const Visitor& visitor, const v1::RecommendResponse& list) {
  Random random(visitor.seed);
  page_.clear();
  for (const v1::RecommendedItem& item : list.items()) page_.emplace_back(item.item_id());
  Tally tally;
  std::vector<size_t> clicks;
  if (visitor.kind == Visitor::Kind::kHuman) {
    const Expectations expected = world_.Expect(visitor, page_, random);
    clicks = world_.Browse(visitor, page_, random);
    tally = {.visits = 1,
             .slots = static_cast<double>(page_.size()),
             .clicks = static_cast<double>(clicks.size()),
             .regret = expected.best - expected.shown,
             .random_regret = expected.best - expected.random,
             .expected_clicks = expected.shown};
  }
  Report(list, clicks, random);
  return tally;
}

// Posts the page's beacons, less those that are lost.
void Simulation::Report(const v1::RecommendResponse& list, const std::vector<size_t>& clicks,
                        Random& random) {
  const bool reports_impressions = spec_.delivery().cache_seconds() > 0;
  const auto arrives = [&] { return !Happens(spec_.delivery().lost_beacon_share(), random); };
  ++page_view_count_;
  const auto post = [&](const char* type, size_t slot, Micros time) {
    v1::Event event;
    event.set_type(type);
    event.set_decision_id(list.decision_id());
    event.set_item_id(std::string(page_[slot]));
    if (reports_impressions) event.set_page_view_id(absl::StrCat(page_view_count_));
    *event.mutable_time() = ToTimestamp(time);
    mailbag_.Post(time, std::move(event));
  };

  const bool page_counted = !reports_impressions || arrives();
  if (reports_impressions && page_counted) {
    for (size_t slot = 0; slot < page_.size(); ++slot) post("impression", slot, now_);
  }
  bool first_clicked = false;
  for (const size_t slot : clicks) {
    if (!arrives()) continue;
    const double delay = spec_.page().click_delay_seconds() * std::exp(random.Normal());
    post("click", slot, now_ + FromSeconds(delay));
    first_clicked |= slot == 0;
  }
  if (now_ >= start_ + kDay && !page_.empty() && (page_counted || first_clicked)) {
    calibration_.Add(list.items(0).ctr(), first_clicked);
  }
}

}  // namespace lede
