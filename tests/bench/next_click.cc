// Replays the Globo click log in time order, and predicts each click that is not its session's
// first.

#include <map>

#include "absl/flags/flag.h"
#include "base/status.h"
#include "google/protobuf/text_format.h"
#include "lede/engine.h"
#include "retrieve/counts.h"
#include "retrieve/graph.h"
#include "tests/bench/globo_clicks.h"
#include "tests/bench/program.h"

ABSL_FLAG(std::string, clicks, "", "the folder of the log's CSV files");
ABSL_FLAG(int64_t, from_hour, 0, "earlier clicks are learned from, but not scored");
ABSL_FLAG(int64_t, to_hour, 10000, "later clicks are left out");
ABSL_FLAG(std::string, module, "kind: FOR_YOU", "the module's config");

namespace lede {
namespace {

constexpr size_t kSlots = 10;
constexpr size_t kHistory = 50;
// All methods answer this long's clicks before they hear of any of them.
constexpr Micros kStep = 10 * kSecond;

struct Reader {
  std::vector<ItemNumber> history;  // Newest first.
  size_t in_session = 0;
  uint64_t session = 0;
};

// Fills the list with items that are neither on it nor in the reader's history.
void Extend(std::vector<ItemNumber>& list, std::span<const Link> ranking, const Reader& reader) {
  for (size_t i = 0; i < ranking.size() && list.size() < kSlots; ++i) {
    const ItemNumber item = ranking[i].item;
    if (std::ranges::count(list, item) + std::ranges::count(reader.history, item) == 0)
      list.push_back(item);
  }
}

class Replay {
 public:
  explicit Replay(Engine& engine) : engine_(engine) {
    for (const Micros minutes : {1, 2, 5, 10, 30})
      popularity_.emplace(minutes, Counts(minutes * kMinute));
    for (const Micros minutes : {5, 15, 60, 1440}) {
      for (const bool next_only : {false, true})
        covisits_.try_emplace({minutes, next_only}, minutes * kMinute,
                              Graph::Shape{1e30F, SIZE_MAX});
    }
  }

  // No reader has two of the clicks.
  absl::Status Step(std::span<const Click> clicks, bool is_scored) {
    v1::BatchRecommendRequest batch;
    std::vector<const Click*> asked;
    for (const Click& click : clicks) {
      const Reader& reader = readers_[click.user];
      if (reader.session != click.session) continue;
      asked.push_back(&click);
      v1::RecommendRequest& request = *batch.add_requests();
      request.set_module("next");
      request.set_count(kSlots);
      request.set_user_id(absl::StrCat(click.user));
      request.set_context_item_id(absl::StrCat(reader.history[0]));
      *request.mutable_time() = ToTimestamp(click.time);
      if (is_scored) ScoreBaselines(click, reader);
    }
    LEDE_ASSIGN_OR_RETURN(const auto replies, engine_.Call(&Engine::BatchRecommend, batch));

    v1::FeedbackRequest feedback;
    LEDE_RETURN_IF_ERROR(Learn(clicks, feedback));
    for (int i = 0; i < replies.responses_size(); ++i) {
      std::vector<ItemNumber> list;
      for (const auto& item : replies.responses(i).items())
        list.push_back(std::stoul(item.item_id()));
      if (is_scored) Score("lede", list, *asked[i]);
      if (std::ranges::count(list, asked[i]->item) == 0) continue;
      AddEvent("click", *asked[i], feedback).set_decision_id(replies.responses(i).decision_id());
    }
    return engine_.Call(&Engine::Feedback, feedback).status();
  }

  void Print() const {
    for (const auto& [name, score] : scores_) {
      PrintFigure(name + ".hit_rate", score.hits / score.count);
      PrintFigure(name + ".mrr", score.reciprocals / score.count);
    }
    PrintFigure("predictions", static_cast<int64_t>(scores_.at("lede").count));
  }

 private:
  struct Tally {
    double count = 0;
    double hits = 0;
    double reciprocals = 0;
  };

  static v1::Event& AddEvent(const std::string& type, const Click& click,
                             v1::FeedbackRequest& feedback) {
    v1::Event& event = *feedback.add_events();
    event.set_type(type);
    event.set_user_id(absl::StrCat(click.user));
    event.set_item_id(absl::StrCat(click.item));
    *event.mutable_time() = ToTimestamp(click.time);
    return event;
  }

  void Score(const std::string& name, const std::vector<ItemNumber>& list, const Click& click) {
    Tally& tally = scores_[name];
    ++tally.count;
    const auto place = std::ranges::find(list, click.item);
    if (place == list.end()) return;
    ++tally.hits;
    tally.reciprocals += 1 / static_cast<double>(1 + place - list.begin());
  }

  void ScoreBaselines(const Click& click, const Reader& reader) {
    std::vector<ItemNumber> list;
    for (const auto& [minutes, counts] : popularity_) {
      list.clear();
      Extend(list, counts.leaders(), reader);
      Score(absl::StrCat("popularity_", minutes, "min"), list, click);
    }
    std::vector<Link> links;
    for (const auto& [setting, graph] : covisits_) {
      list.clear();
      links.clear();
      graph.Read(reader.history[0], click.time, kSlots + reader.history.size(), links);
      Extend(list, links, reader);
      Extend(list, popularity_.at(5).leaders(), reader);
      Score(absl::StrCat(setting.second ? "successors_" : "covisits_", setting.first, "min"), list,
            click);
    }
  }

  absl::Status Learn(std::span<const Click> clicks, v1::FeedbackRequest& feedback) {
    v1::UpsertItemsRequest upsert;
    for (const Click& click : clicks) {
      if (click.item == item_count_) {
        v1::Item& item = *upsert.add_items();
        item.set_id(absl::StrCat(item_count_++));
        *item.mutable_publish_time() = ToTimestamp(click.time);
      }
      AddEvent("read", click, feedback);
      TeachBaselines(click);
    }
    return upsert.items().empty() ? absl::OkStatus()
                                  : engine_.Call(&Engine::UpsertItems, upsert).status();
  }

  void TeachBaselines(const Click& click) {
    Reader& reader = readers_[click.user];
    if (std::exchange(reader.session, click.session) != click.session) reader.in_session = 0;
    for (auto& [minutes, counts] : popularity_) counts.Add(click.item, click.time);
    for (auto& [setting, graph] : covisits_) {
      const bool next_only = setting.second;
      for (size_t i = 0; i < std::min(reader.in_session, next_only ? 1 : kHistory); ++i) {
        graph.Add(reader.history[i], {{{click.item, 1}}}, click.time);
        if (!next_only) graph.Add(click.item, {{{reader.history[i], 1}}}, click.time);
      }
    }
    reader.history.insert(reader.history.begin(), click.item);
    reader.history.resize(std::min(reader.history.size(), kHistory));
    ++reader.in_session;
  }

  Engine& engine_;
  ItemNumber item_count_ = 0;
  absl::flat_hash_map<uint32_t, Reader> readers_;
  std::map<Micros, Counts> popularity_;
  std::map<std::pair<Micros, bool>, Graph> covisits_;
  std::map<std::string, Tally> scores_;
};

absl::Status Measure() {
  LEDE_ASSIGN_OR_RETURN(const std::vector<Click> clicks, ReadClicks(absl::GetFlag(FLAGS_clicks)));
  v1::Config config;
  if (!google::protobuf::TextFormat::ParseFromString(
          "journal { max_bytes: 100000000 probabilities_per_second: 0 } modules { name: 'next' " +
              absl::GetFlag(FLAGS_module) + " }",
          &config)) {
    return Invalid("--module does not parse");
  }
  const auto store = NewMemoryStore();
  LEDE_ASSIGN_OR_RETURN(const auto engine,
                        Engine::Open(config, *store, {.client_clock = true, .seed = 1}));
  Replay replay(*engine);
  const Micros start = clicks[0].time;
  for (auto first = clicks.begin();
       first != clicks.end() && first->time - start < absl::GetFlag(FLAGS_to_hour) * kHour;) {
    auto last = first;
    while (last != clicks.end() && last->time - first->time < kStep &&
           std::ranges::count(first, last, last->user, &Click::user) == 0)
      ++last;
    LEDE_RETURN_IF_ERROR(
        replay.Step({first, last}, first->time - start >= absl::GetFlag(FLAGS_from_hour) * kHour));
    first = last;
  }
  replay.Print();
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
