// What the console's numbers cost the learner: in each record, and in each question.

#include "insight/insights.h"

#include <cmath>

#include "absl/flags/flag.h"
#include "base/pace.h"
#include "base/status.h"
#include "catalog/item_table.h"
#include "lede/random.h"
#include "lede/stored/journal.pb.h"
#include "lede/v1/insights.pb.h"
#include "tests/bench/program.h"

ABSL_FLAG(bool, sliced, false, "visits have one of 3 devices, 20 regions and 500 cities");

namespace lede {
namespace {

constexpr int kItems = 1000;
constexpr int kSlots = 10;
// Records are made a few at a time, so that they are in the cache, as they are in the learner.
constexpr int kDecisionsOfBatch = 200;
constexpr int kClicksOfBatch = kDecisionsOfBatch * kSlots * 3 / 100;

template <typename Work>
double Nanoseconds(const Work& work) {
  const auto start = ThreadCpuTime();
  work();
  return static_cast<double>((ThreadCpuTime() - start).count());
}

class Site {
 public:
  absl::Status Stock() {
    for (int i = 0; i < kItems; ++i) {
      v1::Item item;
      item.set_id(absl::StrCat("story-", i));
      item.add_topics(absl::StrCat("section-", i % 8, "/topic-", i % 40));
      LEDE_RETURN_IF_ERROR(items_.Upsert(item, now_).status());
    }
    return absl::OkStatus();
  }

  // Serves that many decisions a second. Returns the nanoseconds of a decision and of a click.
  std::pair<double, double> Serve(int rate, Micros duration) {
    double of_decisions = 0;
    double of_clicks = 0;
    double batches = 0;
    for (const Micros end = now_ + duration; now_ < end; ++batches) {
      for (stored::Decision& decision : decisions_) Draw(decision);
      for (int i = 0; i < kClicksOfBatch; ++i) DrawClick(decisions_[i], clicks_[i]);
      const double idle = Nanoseconds([] {});
      of_decisions += Nanoseconds([&] {
                        for (const stored::Decision& decision : decisions_)
                          insights_.Observe(decision, now_);
                        insights_.Tick(now_, items_);
                      }) -
                      idle;
      of_clicks += Nanoseconds([&] {
                     for (const stored::Events& click : clicks_)
                       insights_.Observe(click, now_, items_);
                   }) -
                   idle;
      now_ += kSecond * kDecisionsOfBatch / rate;
    }
    return {of_decisions / batches / kDecisionsOfBatch, of_clicks / batches / kClicksOfBatch};
  }

  absl::Status Ask() const {
    v1::GetTrafficRequest request;
    request.set_module("home");
    absl::Status status;
    const auto time = [&](absl::string_view name, const auto& ask) {
      constexpr int kTimes = 20;
      PrintFigure(name, Nanoseconds([&] {
                          for (int i = 0; i < kTimes; ++i) status.Update(ask());
                        }) / kTimes /
                            1e6);
    };
    time("traffic_ms", [&] {
      v1::GetTrafficResponse response;
      return insights_.GetTraffic(request, response, items_, now_);
    });
    time("trends_ms", [&] {
      v1::GetTrendsResponse response;
      return insights_.GetTrends({}, response, items_, now_);
    });
    time("audience_ms", [&] {
      v1::GetAudienceResponse response;
      return insights_.GetAudience({}, response);
    });
    return status;
  }

 private:
  // A few values are common and most are rare.
  uint32_t Skewed(int values) {
    return static_cast<uint32_t>(std::exp2f(std::log2f(static_cast<float>(values + 1)) *
                                            static_cast<float>(random_.Uniform())) -
                                 1) %
           values;
  }

  void Draw(stored::Decision& decision) {
    decision.Clear();
    decision.set_module("home");
    for (int slot = 0; slot < kSlots; ++slot)
      decision.add_items(items_.AtNumber(Skewed(kItems)).key);
    if (!absl::GetFlag(FLAGS_sliced)) return;
    for (const auto& [name, values] : {std::pair("device", 3), {"region", 20}, {"city", 500}}) {
      decision.mutable_context()->add_breakdown_names(name);
      decision.mutable_context()->add_breakdown_values(absl::StrCat(name, Skewed(values)));
    }
  }

  void DrawClick(const stored::Decision& decision, stored::Events& events) {
    events.Clear();
    events.set_module(decision.module());
    *events.mutable_context() = decision.context();
    stored::Event& click = *events.add_events();
    click.set_type("click");
    click.set_item(decision.items(0));
    click.set_time(now_);
    click.set_user_id(absl::StrCat("user-", random_.Below(1'000'000)));
  }

  Micros now_ = 20'000 * kDay;
  Random random_{1};
  ItemTable items_;
  Insights insights_;
  std::vector<stored::Decision> decisions_{kDecisionsOfBatch};
  std::vector<stored::Events> clicks_{kClicksOfBatch};
};

absl::Status Run() {
  Site site;
  LEDE_RETURN_IF_ERROR(site.Stock());
  // About the most that is counted in full, which fills the tables as far as any traffic does.
  PrintFigure("light_decision_ns", site.Serve(270, kHour).first);
  site.Serve(40'000, kMinute);
  const auto [decision, click] = site.Serve(40'000, kMinute);
  PrintFigure("decision_ns", decision);
  PrintFigure("click_ns", click);
  return site.Ask();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Run); }
