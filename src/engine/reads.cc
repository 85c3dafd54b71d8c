#include "engine/reads.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "base/big_endian.h"
#include "base/checks.h"
#include "base/pace.h"
#include "base/status.h"
#include "rank/check_rule.h"

namespace lede {
namespace {

constexpr size_t kMaxUrlBytes = 1000;

// Fills one page of a listing. Its token holds the last id, and a hash that catches a wrong token.
class Page {
 public:
  template <typename Request>
  static absl::StatusOr<Page> Start(const Request& request) {
    if (request.page_size() < 0) {
      return Invalid("page_size is ", request.page_size(), ": give 1 to ", kMaxEntries);
    }
    Page page;
    page.room_ =
        request.page_size() == 0 ? 100 : std::min<size_t>(request.page_size(), kMaxEntries);
    page.salt_ = StableHash(request.GetTypeName());
    if (request.page_token().empty()) return page;
    std::string bytes;
    absl::WebSafeBase64Unescape(request.page_token(), &bytes);
    page.last_id_ = bytes.substr(std::min(bytes.size(), sizeof(uint64_t)));
    if (page.Token() == request.page_token()) return page;
    return Invalid("page_token is not from this listing: pass next_page_token as it came");
  }

  const std::string& last_id() const { return last_id_; }

  // Adds an entry or, if the page is full, sets its token and returns false.
  template <typename Entry>
  bool Add(Entry entry, google::protobuf::RepeatedPtrField<Entry>& entries, std::string& token) {
    // Leaves room for one more entry under the 4 MiB that gRPC clients take by default.
    constexpr size_t kMaxBytes = size_t{2} << 20;
    if (room_ == 0 || bytes_ >= kMaxBytes) {
      token = Token();
      return false;
    }
    --room_;
    bytes_ += entry.ByteSizeLong();
    last_id_ = entry.id();
    entries.Add(std::move(entry));
    Pace();
    return true;
  }

 private:
  std::string Token() const {
    return absl::WebSafeBase64Escape(ToBigEndian(StableHash(last_id_, salt_)) + last_id_);
  }

  uint64_t salt_ = 0;
  std::string last_id_;
  size_t room_ = 0;
  size_t bytes_ = 0;
};

// The module's live items, best first.
std::vector<const Item*> BestItems(const Module& module, const State& state, Micros now) {
  std::vector<std::pair<float, const Item*>> ranked;
  module.roster().rows().Visit([&](ItemKey key, uint32_t row) {
    if (!module.roster().IsLive(row, now)) return;
    ranked.emplace_back(module.model().BeliefAbout(key, now).mean, state.items().Find(key));
    Pace();
  });
  std::sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
    return std::tie(b.first, a.second->fields().id()) < std::tie(a.first, b.second->fields().id());
  });
  std::vector<const Item*> items(std::min(ranked.size(), kMaxEntries));
  for (size_t i = 0; i < items.size(); ++i) items[i] = ranked[i].second;
  return items;
}

void DescribeContent(const Item& item, const Worths& worths, v1::ItemStats& stats) {
  const v1::Item& fields = item.fields();
  stats.set_title(std::string(Truncate(fields.title(), 200)));
  if (fields.url().size() <= kMaxUrlBytes) stats.set_url(fields.url());
  for (int i = 0; i < std::min(fields.topics_size(), 4); ++i) stats.add_topics(fields.topics(i));
  stats.set_source(std::string(Truncate(fields.source(), kMaxIdBytes)));
  const std::span<const Worth> per_click = worths.Of(item.key, CategoryOf(fields));
  for (size_t type = 0; type < per_click.size(); ++type)
    (*stats.mutable_per_click())[worths.types()[type]] = per_click[type].mean;
}

void AddConstraints(const Module& module, const State& state, Micros now,
                    v1::ModuleStatus& status) {
  const auto add = [&](uint64_t key, double target, const std::string& text) {
    v1::ConstraintStatus& constraint = *status.add_constraints();
    constraint.set_text(text);
    constraint.set_target(target);
    module.helm().prices().Describe(key, constraint);
    return &constraint;
  };
  if (const double floor = module.settings().config.objective().min_click_share(); floor > 0)
    add(Prices::kClickFloor, floor,
        absl::StrCat("Keep ", 100 * floor, "% of the achievable clicks"));
  const auto add_share = [&](const Steer& steer) {
    if (steer.rule.min_share() == 0 || !steer.IsFor(module.name()) || !steer.IsInForceAt(now))
      return;
    add(steer.key, steer.rule.min_share(), TextOf(steer.rule, state.items()))
        ->set_rule_id(steer.rule.id());
  };
  for (const auto& quota : module.helm().quotas()) add_share(*quota);
  for (const RuleBook::Entry& entry : state.rules().entries()) add_share(*entry.steer);
}

}  // namespace

absl::Status Read(const v1::ListModulesRequest& /*request*/, v1::ListModulesResponse& response,
                  const State& state, Micros now) {
  *response.mutable_breakdowns() = state.config().breakdowns();
  *response.mutable_time() = ToTimestamp(now);
  for (const v1::ModuleConfig& config : state.config().modules()) {
    const Lineup::Served& served = *state.lineup().Find(config.name());
    const Module& module = *served.main();
    v1::ModuleStatus& status = *response.add_modules();
    status.set_name(config.name());
    status.set_kind(v1::ModuleConfig::Kind_Name(module.settings().config.kind()));
    status.set_needs_context(module.settings().needs_context);
    for (int arm = 0; served.split && arm < config.experiment().arms_size(); ++arm)
      status.add_arms(config.experiment().arms(arm).name());
    *status.mutable_objective() = module.settings().config.objective().weights();
    if (status.objective().empty()) (*status.mutable_objective())[std::string(kClick)] = 1;
    for (const auto& type : module.helm().outcomes().types()) status.add_outcomes(type.name());
    AddConstraints(module, state, now, status);
  }
  return absl::OkStatus();
}

absl::Status Read(const v1::ListItemsRequest& request, v1::ListItemsResponse& response,
                  const State& state, Micros /*now*/) {
  LEDE_ASSIGN_OR_RETURN(Page page, Page::Start(request));
  state.items().VisitAfter(std::string(page.last_id()), [&](const ItemPtr& item) {
    return page.Add(item->fields(), *response.mutable_items(), *response.mutable_next_page_token());
  });
  return absl::OkStatus();
}

absl::Status Read(const v1::ListUsersRequest& request, v1::ListUsersResponse& response,
                  const State& state, Micros /*now*/) {
  LEDE_ASSIGN_OR_RETURN(Page page, Page::Start(request));
  state.readers().VisitUsersAfter(std::string(page.last_id()), [&](absl::string_view id) {
    v1::User user = state.readers().GetUser(id);
    Activity activity;
    state.readers().GetActivity({.user_id = id}, activity);
    for (const ItemKey key : activity.read()) {
      if (const Item* item = state.items().Find(key)) user.add_recent_item_ids(item->fields().id());
    }
    return page.Add(std::move(user), *response.mutable_users(),
                    *response.mutable_next_page_token());
  });
  return absl::OkStatus();
}

absl::Status Read(const v1::GetItemStatsRequest& request, v1::GetItemStatsResponse& response,
                  const State& state, Micros now) {
  LEDE_ASSIGN_OR_RETURN(const Lineup::Served* served, state.Served(request.module()));
  LEDE_ASSIGN_OR_RETURN(const uint32_t arm, served->PlaceOf(request.arm()));
  const Module* module = served->arms[arm];
  LEDE_RETURN_IF_ERROR(CheckIds("item_ids", request.item_ids(), kMaxEntries));
  const std::shared_ptr<const Worths> worths = module->helm().outcomes().Fit(now);
  const auto describe = [&](const std::string& id) {
    v1::ItemStats& stats = *response.add_items();
    stats.set_item_id(id);
    module->model().Describe(KeyOfItem(id), now, stats);
    for (const auto& [number, branch] : state.lineup().BranchesOf(request.module())) {
      if (request.arm().empty() || &branch == module)
        branch.model().AddTotals(KeyOfItem(id), stats);
    }
    if (const Item* item = state.items().Find(KeyOfItem(id))) {
      DescribeContent(*item, *worths, stats);
      module->helm().headlines().Describe(*item, stats);
    }
    Pace();
  };
  for (const std::string& id : request.item_ids()) describe(id);
  if (!request.item_ids().empty()) return absl::OkStatus();

  for (const Item* item : BestItems(*module, state, now)) describe(item->fields().id());
  // Describe takes in evidence that the beliefs do not yet reflect.
  std::stable_sort(response.mutable_items()->pointer_begin(),
                   response.mutable_items()->pointer_end(),
                   [](auto* a, auto* b) { return a->estimated_ctr() > b->estimated_ctr(); });
  return absl::OkStatus();
}

absl::Status Read(const v1::ListExperimentsRequest& request, v1::ListExperimentsResponse& response,
                  const State& state, Micros now) {
  if (!request.module().empty() && !state.lineup().HasEverServed(request.module()))
    return NoSuchModule(state.config(), request.module());
  for (const Trial& trial : state.lineup().trials()) {
    if ((request.module().empty() || request.module() == trial.stored().module().name()) &&
        (request.name().empty() || request.name() == trial.experiment().name())) {
      *response.add_experiments() = trial.Result(now);
    }
  }
  std::reverse(response.mutable_experiments()->pointer_begin(),
               response.mutable_experiments()->pointer_end());
  return absl::OkStatus();
}

absl::Status Read(const v1::GetTrafficRequest& request, v1::GetTrafficResponse& response,
                  const State& state, Micros now) {
  LEDE_RETURN_IF_ERROR(state.Served(request.module()).status());
  return state.insights().GetTraffic(request, response, state.items(), now);
}

absl::Status Read(const v1::GetTrendsRequest& request, v1::GetTrendsResponse& response,
                  const State& state, Micros now) {
  return state.insights().GetTrends(request, response, state.items(), now);
}

absl::Status Read(const v1::GetAudienceRequest& request, v1::GetAudienceResponse& response,
                  const State& state, Micros /*now*/) {
  return state.insights().GetAudience(request, response);
}

}  // namespace lede
