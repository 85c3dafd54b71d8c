#pragma once

#include <functional>
#include <map>

#include "base/logistic.h"
#include "lede/random.h"
#include "tests/support/portal.h"

namespace lede::testing {

// Visits to a portal whose true click chances are known.
class Traffic {
 public:
  // Fills in a request, and the true log-odds of each item for that reader.
  using Reader = std::function<void(Random&, v1::RecommendRequest&, std::vector<double>&)>;

  struct Result {
    // Of the gap between uniform choice and the best, in the first slot.
    double share_of_gap() const { return (chosen - uniform) / (best - uniform); }
    double calibration() const { return predicted / chosen; }

    double uniform = 0;
    double best = 0;
    double chosen = 0;
    double predicted = 0;
  };

  Traffic(Portal& portal, Reader reader) : portal_(portal), reader_(std::move(reader)) {}

  // For readers who are all alike.
  static Reader Alike(std::vector<double> log_odds) {
    return [log_odds = std::move(log_odds)](Random&, v1::RecommendRequest&,
                                            std::vector<double>& truth) { truth = log_odds; };
  }

  // Serves visits in batches, each from one snapshot, and reports their clicks as they fall due.
  Result Run(int visits) {
    Result result;
    for (int served = 0; served < visits; served += batch) {
      v1::BatchRecommendRequest requests;
      std::vector<std::vector<double>> truths(batch);
      for (auto& truth : truths) {
        v1::RecommendRequest request;
        request.set_count(static_cast<int>(slot_effects.size()));
        reader_(random_, request, truth);
        *requests.add_requests() = portal_.Complete(request);
      }
      const auto replies = Value(portal_.engine().Call(&Engine::BatchRecommend, requests));
      for (int i = 0; i < batch; ++i) React(replies.responses(i), truths[i], result);
      portal_.now += batch * spacing;
      std::vector<v1::Event> due;
      while (logger_is_up && due.size() < 10'000 && !clicks_.empty() &&
             clicks_.begin()->first <= portal_.now) {
        due.push_back(std::move(clicks_.extract(clicks_.begin()).mapped()));
      }
      portal_.Send(due);
    }
    return result;
  }

  void LoseWaitingClicks() { clicks_.clear(); }

  int batch = 20;
  Micros spacing = 10 * kMillisecond;
  Micros click_delay = 0;
  // Of the logarithm of the delay.
  double delay_deviation = 0;
  bool clicks_have_times = false;
  bool logger_is_up = true;
  std::vector<double> slot_effects = {0};

 private:
  void React(const v1::RecommendResponse& reply, const std::vector<double>& truth, Result& result) {
    for (const double log_odds : truth) {
      result.uniform += Sigmoid(log_odds) / static_cast<double>(truth.size());
    }
    result.best += Sigmoid(*std::max_element(truth.begin(), truth.end()));
    for (int slot = 0; slot < reply.items_size(); ++slot) {
      const double log_odds = truth[NumberOf(reply.items(slot).item_id()) % truth.size()];
      if (slot == 0) result.chosen += Sigmoid(log_odds);
      if (slot == 0) result.predicted += reply.items(0).ctr();
      if (random_.Uniform() >= Sigmoid(log_odds) * std::exp(slot_effects[slot])) continue;
      const double delay =
          static_cast<double>(click_delay) * std::exp(delay_deviation * random_.Normal());
      const auto click = clicks_.emplace(portal_.now + std::llround(delay), EventOn(reply, slot));
      if (clicks_have_times) *click->second.mutable_time() = ToTimestamp(click->first);
    }
  }

  Portal& portal_;
  Reader reader_;
  Random random_{7};
  std::multimap<Micros, v1::Event> clicks_;
};

inline std::vector<double> Normals(size_t count, double mean, double deviation, Random& random) {
  std::vector<double> values(count);
  for (double& value : values) value = mean + deviation * random.Normal();
  return values;
}

}  // namespace lede::testing
