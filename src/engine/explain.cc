#include "engine/explain.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/checks.h"

namespace lede {
namespace {

// In log-odds. Below this, an item is there on its own merit.
constexpr float kLeastReason = 0.2F;

class Explainer {
 public:
  // Returns whether it is now the main reason.
  bool Add(const std::string& name, float log_odds, const char* text = nullptr) {
    sum += log_odds;
    if (std::abs(log_odds) < 1e-4F) return false;
    v1::Contribution& contribution = *explanation.add_contributions();
    contribution.set_name(name);
    contribution.set_log_odds(log_odds);
    if (!text || log_odds <= largest_) return false;
    largest_ = log_odds;
    SetReason(name, text);
    return true;
  }

  void SetReason(const std::string& name, const char* text) {
    explanation.set_reason(name);
    explanation.set_text(text);
    explanation.clear_because_item_id();
  }

  v1::Explanation explanation;
  float sum = 0;

 private:
  float largest_ = kLeastReason;
};

float EffectOf(Token::Kind kind, const std::string& name, const ModelSummary& model) {
  const auto effect = model.role_effects->find(KeyOfRole(kind, name));
  return effect == model.role_effects->end() ? 0 : effect->second;
}

// Whether the candidate would be listed with no exploring, and with no steering either.
struct Merit {
  bool is_sure;
  bool is_sure_of_clicks;
};

void AddSteering(const Visit& visit, uint32_t candidate, size_t slot, Merit merit,
                 Explainer& explainer) {
  const v1::ModuleConfig& config = visit.settings().config;
  if (!merit.is_sure) {
    const bool is_surprise =
        config.list().serendipity() > 0 && visit.plan.IsSerendipitous(candidate);
    is_surprise ? explainer.SetReason("serendipity", "Outside your usual topics")
                : explainer.SetReason("exploring", "Something different");
  } else if (!merit.is_sure_of_clicks && visit.module->steering->blend) {
    explainer.SetReason("objective", "Worth more when it is read");
  } else if (!merit.is_sure_of_clicks && config.has_list()) {
    explainer.SetReason("diversity", "For a more varied list");
  }
  bool is_pinned = false;
  for (const LiveSteer* live : visit.steers) {
    const Steer& steer = *live->steer;
    if (!steer.Covers(*visit.items[slot])) continue;
    if (!steer.rule.id().empty()) explainer.explanation.add_rule_ids(steer.rule.id());
    const auto pinned_slot = std::min<size_t>(steer.rule.slot(), visit.items.size());
    is_pinned |= pinned_slot == slot + 1 && steer.rule.slot() <= visit.request->count() &&
                 visit.request->page_token().empty();
    if (steer.Is(v1::Rule::BOOST) && live->lift > 0) {
      explainer.SetReason("boosted", "Boosted by the editors");
    } else if (!merit.is_sure_of_clicks && (live->lift > 0 || live->IsOwedAt(visit.now))) {
      explainer.SetReason("guaranteed", "Given a place by the editors");
    }
  }
  if (is_pinned) explainer.SetReason("pinned", "Pinned by the editors");
}

v1::Explanation Explain(Visit& visit, uint32_t candidate, size_t slot, Merit merit) {
  const ModelSummary& model = visit.module->model;
  const uint32_t row = visit.eligible.RowAt(candidate);
  const Item& item = visit.module->roster.ItemAt(row);
  Explainer explainer;
  explainer.SetReason("item", "Likely to be read");
  const float producer = EffectOf(Token::kProducer, item.fields().producer_id(), model);
  const float action = EffectOf(Token::kAction, item.fields().action(), model);
  explainer.Add("item", visit.candidates.BaseMean()[candidate] - producer - action);
  explainer.Add("producer", producer, "From someone who is often read");
  explainer.Add("action", action, "A kind of update that is often read");
  if (visit.candidates.is_personalised()) {
    const Standing standing = visit.candidates.StandingAt(row);
    explainer.Add("fatigue", model.effects[LevelOf(kShown, standing.shown)]);
    explainer.Add("already_read", model.effects[LevelOf(kReadBefore, standing.read)]);
    explainer.Add("taste", model.effects[TasteLevel(standing.taste)],
                  "From a topic that you often click");
  }
  const v1::ModuleConfig& config = visit.settings().config;
  for (int i = 0; i < config.signals_size(); ++i) {
    const v1::Signal signal = config.signals(i);
    const Source& source = SourceOf(signal);
    if (explainer.Add(absl::AsciiStrToLower(v1::Signal_Name(signal)),
                      model.signal_weights[signal] * visit.candidates.SignalAt(i, row),
                      source.reason)) {
      const ItemNumber seed = visit.findings[i].SeedOf(item.number());
      if (seed == kNoItem || !source.reason_with_seed) continue;
      explainer.explanation.set_because_item_id(
          visit.snapshot->library.At(seed).item->fields().id());
    }
  }
  explainer.Add("reader", visit.candidates.Mean()[candidate] - explainer.sum,
                "Clicked by readers like you");
  AddSteering(visit, candidate, slot, merit, explainer);
  return std::move(explainer.explanation);
}

}  // namespace

void ExplainSlots(Visit& visit, const SlateTask& task, std::span<const uint32_t> slate,
                  uint64_t seed) {
  SlateChooser chooser;
  if (!visit.request->dry_run()) {
    const std::vector<double> chances = chooser.Probabilities(task, slate, seed);
    for (size_t slot = 0; slot < slate.size(); ++slot)
      visit.reply.slots[slot].probability = static_cast<float>(chances[slot]);
  }
  const std::vector<uint32_t> surest = chooser.ChooseWithoutExploring(task);
  const std::vector<uint32_t>& by_clicks =
      chooser.ChooseWithoutExploring({task.policy, visit.candidates, task.count});
  for (size_t slot = 0; slot < slate.size(); ++slot) {
    const Merit merit{std::ranges::count(surest, slate[slot]) > 0,
                      std::ranges::count(by_clicks, slate[slot]) > 0};
    visit.reply.explanations.push_back(
        Explain(visit, slate[slot], slot, merit).SerializeAsString());
  }
}

void NameSeed(const Visit& visit, v1::Explanation& explanation) {
  const Library& library = visit.snapshot->library;
  v1::Signal signal = v1::SIGNAL_UNSPECIFIED;
  if (explanation.because_item_id().empty() ||
      !v1::Signal_Parse(absl::AsciiStrToUpper(explanation.reason()), &signal))
    return;
  const ItemNumber number = library.NumberOf(KeyOfItem(explanation.because_item_id()));
  const Item* seed = number == kNoItem ? nullptr : library.At(number).item.get();
  const auto blocks_it = [&](const LiveSteer& live) {
    return live.steer->Is(v1::Rule::BLOCK) && live.steer->IsInForceAt(visit.now) &&
           live.steer->Covers(*seed);
  };
  if (!seed || seed->is_restricted() || seed->birth_time() > visit.now ||
      std::ranges::any_of(visit.module->steering->steers, blocks_it)) {
    return explanation.clear_because_item_id();
  }
  const v1::Item& fields = seed->fields();
  explanation.set_text(
      absl::StrCat(SourceOf(signal).reason_with_seed, " \"",
                   fields.title().empty() ? fields.id() : Truncate(fields.title(), 120), "\""));
}

}  // namespace lede
