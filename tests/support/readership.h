#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "absl/strings/str_cat.h"
#include "tests/support/portal.h"

namespace lede::testing {

// Three regions that click differently, and stories that are read for less long the more they are
// clicked. The first four are local news, which few click.
class Readership {
 public:
  static constexpr int kRegions = 3;
  static constexpr int kItems = 20;
  static constexpr int kVisitsInStep = 50 * kRegions;
  static constexpr Micros kStep = 15 * kSecond;

  // Expected, for each list.
  struct Yield {
    double clicks = 0;
    double dwell = 0;
    double local_share = 0;
  };

  Readership(uint64_t seed, int slots) : random_(seed), slots_(slots) {
    for (int item = 0; item < kItems; ++item) {
      const double appeal = random_.Normal() - (item < 4 ? 2 : 0);
      dwell_[item] = 50 * std::exp(0.5 * random_.Normal() - 0.3 * appeal);
      for (auto& of_region : ctr_)
        of_region[item] = 0.08 * std::exp(0.3 * appeal + 0.2 * random_.Normal());
    }
  }

  // Returns the yield of the later half.
  Yield Visit(Portal& portal, int visits) {
    const std::string expiry = At("expire_time", visits / kVisitsInStep * kStep);
    portal.AddItems(4, 0, "topics: 'news/local'" + expiry);
    portal.AddItems(kItems - 4, 4, "topics: 'other'" + expiry);
    v1::BatchRecommendRequest batch;
    for (int i = 0; i < kVisitsInStep; ++i) {
      *batch.add_requests() =
          Text{absl::StrCat("module: 'home' count: ", slots_,
                            " attributes { key: 'region' value: 'r", i % kRegions, "' }")};
    }
    Yield yield;
    const int steps = visits / batch.requests_size();
    for (int step = 0; step < steps; ++step, portal.now += kStep) {
      if (step == steps / 2) yield = {};
      for (auto& request : *batch.mutable_requests())
        *request.mutable_time() = ToTimestamp(portal.now);
      const auto replies = Value(portal.engine().Call(&Engine::BatchRecommend, batch));
      std::vector<v1::Event> events;
      for (int i = 0; i < replies.responses_size(); ++i)
        Read(replies.responses(i), i % kRegions, yield, events);
      portal.Send(events);
    }
    portal.now -= kStep;
    const int lists = (steps - steps / 2) * batch.requests_size();
    return {yield.clicks / lists, yield.dwell / lists, yield.local_share / lists / slots_};
  }

  // Against the most clicks there could be, and against the dwell of that plan.
  struct Shaping {
    double clicks_kept;
    double gain;
    double possible_gain;
  };

  // Serves for the most dwell that 90% of the clicks allow. Nothing if that floor would not bind.
  std::optional<Shaping> Shape(int visits) {
    const Yield most = PlanAt(1e9);
    if (PlanAt(0).clicks > 0.85 * most.clicks) return std::nullopt;
    Portal portal(
        "journal { probabilities_per_second: 0 } modules { name: 'home' objective { "
        "min_click_share: 0.9 weights { key: 'dwell' value: 1 } } }");
    const Yield yield = Visit(portal, visits);
    return Shaping{yield.clicks / most.clicks, yield.dwell / most.dwell - 1,
                   MostDwellWith(0.9 * most.clicks) / most.dwell - 1};
  }

  // Of the plan that ranks by ctr * (dwell + price).
  Yield PlanAt(double price) const {
    Yield yield;
    for (const auto& ctr : ctr_) {
      std::array<int, kItems> order;
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, std::greater(),
                        [&](int item) { return ctr[item] * (dwell_[item] + price); });
      for (int slot = 0; slot < slots_; ++slot) {
        yield.clicks += ctr[order[slot]] / kRegions;
        yield.dwell += ctr[order[slot]] * dwell_[order[slot]] / kRegions;
      }
    }
    return yield;
  }

  // The optimum of the linear programme, which is the least of its Lagrangian dual.
  double MostDwellWith(double clicks) const {
    double low = 0, high = 1e6;
    for (int i = 0; i < 60; ++i)
      (PlanAt((low + high) / 2).clicks < clicks ? low : high) = (low + high) / 2;
    return PlanAt(high).dwell + high * (PlanAt(high).clicks - clicks);
  }

 private:
  void Read(const v1::RecommendResponse& reply, int region, Yield& yield,
            std::vector<v1::Event>& events) {
    for (int slot = 0; slot < slots_; ++slot) {
      const size_t item = NumberOf(reply.items(slot).item_id());
      yield.clicks += ctr_[region][item];
      yield.dwell += ctr_[region][item] * dwell_[item];
      yield.local_share += item < 4;
      if (random_.Uniform() >= ctr_[region][item]) continue;
      events.push_back(EventOn(reply, slot));
      events.push_back(EventOn(reply, slot, "dwell"));
      events.back().set_value(-dwell_[item] * std::log(1 - random_.Uniform()));
    }
  }

  Random random_;
  int slots_;
  std::array<double, kItems> dwell_ = {};
  std::array<std::array<double, kItems>, kRegions> ctr_ = {};
};

}  // namespace lede::testing
