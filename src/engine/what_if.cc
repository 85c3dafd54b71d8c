#include "engine/what_if.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/pace.h"
#include "base/status.h"
#include "rank/prices.h"

namespace lede {
namespace {

constexpr int kStrangersSlots = 5;
constexpr int kCurvePoints = 11;

// One module's latest requests.
class Rehearsal {
 public:
  struct Showing {
    const Item* item;
    double clicks;
  };
  using Lists = std::vector<std::vector<Showing>>;

  Rehearsal(const std::string& module, const Snapshot& snapshot, Micros now,
            Recommender& recommender)
      : module_(module),
        snapshot_(snapshot),
        now_(now),
        recommender_(recommender),
        requests_(recommender.samples().Of(module)),
        sample_count_(static_cast<int>(requests_.size())) {
    if (!requests_.empty()) return;
    v1::RecommendRequest& stranger = requests_.emplace_back();
    stranger.set_module(module);
    stranger.set_count(kStrangersSlots);
    stranger.set_dry_run(true);
  }

  int sample_count() const { return sample_count_; }
  const ModuleSnapshot& main() const { return *snapshot_.modules.at(module_).main(); }

  double ImpressionsPerSecond() const {
    double sum = 0;
    for (const auto& arm : snapshot_.modules.at(module_).arms)
      sum += arm->model.prospects.impressions_per_second;
    return sum;
  }
  double ClicksPerDay() const {
    return ImpressionsPerSecond() * ToSeconds(kDay) * main().model.prospects.click_rate;
  }
  // The lists of the requests that are in its segment, by their own attributes.
  Lists InSegment(const Steer& steer, const Lists& lists) const {
    Lists own;
    for (size_t i = 0; i < lists.size(); ++i) {
      if (steer.IsFor(nullptr, requests_[i].attributes())) own.push_back(lists[i]);
    }
    return own;
  }

  // Serves them all, once change(Steering&, Roster) has been made to each arm.
  Lists Run(const auto& change) const {
    Snapshot changed = snapshot_;
    auto& arms = changed.modules.at(module_).arms;
    for (std::shared_ptr<const ModuleSnapshot>& arm : arms) {
      auto module = std::make_shared<ModuleSnapshot>(*arm);
      auto steering = std::make_shared<Steering>(*arm->steering);
      change(*steering, arm->roster);
      module->steering = std::move(steering);
      arm = std::move(module);
    }
    Lists lists;
    for (const v1::RecommendRequest& request : requests_) lists.push_back(Serve(changed, request));
    return lists;
  }
  Lists Run() const {
    return Run([](Steering& /*steering*/, const Roster& /*roster*/) {});
  }

 private:
  // Empty for a request that the config no longer allows.
  std::vector<Showing> Serve(const Snapshot& snapshot, const v1::RecommendRequest& request) const {
    RecommendCall call{snapshot, now_};
    v1::RecommendResponse response;
    if (!recommender_.Recommend(call, request, response).ok()) return {};
    const ServedModule& served = snapshot.modules.at(module_);
    const ModuleSnapshot& arm = *served.arms[*served.PlaceOf(response.arm())];
    std::vector<Showing> list;
    for (const v1::RecommendedItem& item : response.items()) {
      list.push_back({&arm.roster.ItemAt(*arm.roster.rows.Find(KeyOfItem(item.item_id()))),
                      item.ctr() * std::exp(arm.model.effects[LevelOf(kSlot, std::ssize(list))])});
    }
    Pace();
    return list;
  }

  const std::string& module_;
  const Snapshot& snapshot_;
  const Micros now_;
  Recommender& recommender_;
  std::vector<v1::RecommendRequest> requests_;
  const int sample_count_;
};

double Sum(const Rehearsal::Lists& lists, const auto& value_of) {
  double sum = 0;
  for (const auto& list : lists) {
    for (const Rehearsal::Showing& showing : list) sum += value_of(showing);
  }
  return sum;
}

double ClicksOf(const Rehearsal::Lists& lists) {
  return Sum(lists, [](const Rehearsal::Showing& showing) { return showing.clicks; });
}

double ShareCovered(const Rehearsal::Lists& lists, const Steer& steer) {
  return Sum(lists, [&](const auto& showing) { return steer.Covers(*showing.item); }) /
         std::max(Sum(lists, [](const auto& /*showing*/) { return 1; }), 1.0);
}

// The lists with the rule in force, and the share of the time that they would be served.
std::pair<Rehearsal::Lists, double> Under(v1::Rule rule, const Rehearsal& rehearsal,
                                          const Rehearsal::Lists& before, Micros now) {
  const Steer timed(rule);
  rule.clear_start_time();
  rule.clear_end_time();
  const auto steer = std::make_shared<const Steer>(rule);
  const auto run = [&](double lift) {
    return rehearsal.Run([&](Steering& steering, const Roster& roster) {
      std::erase_if(steering.steers, [&](const LiveSteer& live) {
        return !rule.id().empty() && live.steer->rule.id() == rule.id();
      });
      steering.steers.emplace_back(steer, roster, 0).lift += static_cast<float>(lift);
    });
  };
  if (!steer->Is(v1::Rule::GUARANTEE)) return {run(0), 1};

  // A guarantee acts only as far as it must. A segment's share is of its own impressions.
  Rehearsal::Lists after = run(rule.min_share() > 0 ? kMostLift : 0);
  const auto share_in = [&](const Rehearsal::Lists& lists) {
    return ShareCovered(rule.min_share() > 0 ? rehearsal.InSegment(*steer, lists) : lists, *steer);
  };
  const double own = share_in(before);
  double wanted = rule.min_share();
  if (rule.min_share() == 0) {
    const Micros span = timed.end == kForever ? kDay : timed.end - std::max(timed.start, now);
    wanted = static_cast<double>(rule.min_impressions()) /
             std::max(rehearsal.ImpressionsPerSecond() * ToSeconds(span), 1.0);
  } else {
    for (double low = 0, high = kMostLift; high - low > 0.02;) {
      Rehearsal::Lists lists = run((low + high) / 2);
      const bool is_enough = share_in(lists) >= wanted;
      (is_enough ? high : low) = (low + high) / 2;
      if (is_enough) after = std::move(lists);
    }
  }
  return {after, std::clamp((wanted - own) / std::max(share_in(after) - own, 1e-9), 0.0, 1.0)};
}

void PredictCost(const v1::Rule& rule, const Rehearsal& rehearsal, Micros now, v1::RuleCost& cost) {
  const Rehearsal::Lists before = rehearsal.Run();
  const auto [after, share] = Under(rule, rehearsal, before, now);
  double changed = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    changed += !std::ranges::equal(before[i], after[i], {}, &Rehearsal::Showing::item,
                                   &Rehearsal::Showing::item);
  }
  if (const double clicks = ClicksOf(before); clicks > 0)
    cost.set_lost_click_share(share * (1 - ClicksOf(after) / clicks));
  cost.set_lost_clicks_per_day(cost.lost_click_share() * rehearsal.ClicksPerDay());
  cost.set_changed_share(share * changed / static_cast<double>(before.size()));
  cost.set_request_count(rehearsal.sample_count());
  const Steer steer(rule);
  for (const auto& tile : rehearsal.main().roster.tiles)
    cost.set_item_count(cost.item_count() +
                        std::popcount(tile->LiveAmong(steer.RowsIn(*tile), now)));
}

// One axis of a trade-off.
class Goal {
 public:
  static absl::StatusOr<Goal> Of(const std::string& type, const Worths& worths) {
    const std::vector<std::string>& types = worths.types();
    const auto place = static_cast<size_t>(std::ranges::find(types, type) - types.begin());
    if (type == kClick || place < types.size()) return Goal(type, place, worths);
    return absl::FailedPreconditionError(absl::StrCat("the module has had no ", Quote(type),
                                                      " events: report some, or use one of: click ",
                                                      absl::StrJoin(types, " ")));
  }

  const std::string& type() const { return type_; }
  // The weight at which the average click is worth 1.
  double unit() const {
    return type_ == kClick ? 1 : 1 / std::max<double>(worths_->MeanOf(place_), 1e-9);
  }
  double PerThousand(const Rehearsal::Lists& lists) const {
    return 1000 / static_cast<double>(lists.size()) *
           Sum(lists, [&](const Rehearsal::Showing& showing) {
             if (type_ == kClick) return showing.clicks;
             return showing.clicks *
                    worths_->Of(showing.item->key, CategoryOf(showing.item->fields()))[place_].mean;
           });
  }

 private:
  Goal(std::string type, size_t place, const Worths& worths)
      : type_(std::move(type)), place_(place), worths_(&worths) {}

  std::string type_;
  size_t place_;
  const Worths* worths_;
};

}  // namespace

void PredictCosts(const v1::Rule& rule, const Snapshot& snapshot, Micros now,
                  Recommender& recommender, v1::PreviewRuleResponse& response) {
  for (const v1::ModuleConfig& module : snapshot.config->modules()) {
    if (!rule.module().empty() && rule.module() != module.name()) continue;
    v1::RuleCost& cost = *response.add_costs();
    cost.set_module(module.name());
    PredictCost(rule, Rehearsal(module.name(), snapshot, now, recommender), now, cost);
  }
}

absl::Status PredictTradeOff(const v1::GetTradeOffRequest& request, const Snapshot& snapshot,
                             Micros now, Recommender& recommender,
                             v1::GetTradeOffResponse& response) {
  if (!snapshot.modules.contains(request.module()))
    return NoSuchModule(*snapshot.config, request.module());
  const Rehearsal rehearsal(request.module(), snapshot, now, recommender);
  const Worths& worths = *rehearsal.main().steering->worths;
  LEDE_ASSIGN_OR_RETURN(const Goal first,
                        Goal::Of(request.first().empty() ? "click" : request.first(), worths));
  LEDE_ASSIGN_OR_RETURN(const Goal second,
                        Goal::Of(request.second().empty() ? "dwell" : request.second(), worths));
  if (first.type() == second.type()) return Invalid("first and second are the same: name two");
  const auto place = [&](const Rehearsal::Lists& lists, v1::GetTradeOffResponse::Point& point) {
    point.set_first(first.PerThousand(lists));
    point.set_second(second.PerThousand(lists));
  };
  place(rehearsal.Run(), *response.mutable_current());
  for (int i = 0; i < kCurvePoints; ++i) {
    const double share = static_cast<double>(i) / (kCurvePoints - 1);
    v1::GetTradeOffResponse::Point& point = *response.add_points();
    google::protobuf::Map<std::string, double> weights;
    point.set_first_weight(weights[first.type()] = (1 - share) * first.unit());
    point.set_second_weight(weights[second.type()] = share * second.unit());
    place(rehearsal.Run([&](Steering& steering, const Roster& roster) {
      steering.SetObjective(weights, roster);
      steering.reach = 1;
    }),
          point);
  }
  return absl::OkStatus();
}

}  // namespace lede
