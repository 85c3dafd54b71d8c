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

}  // namespace

v1::Explanation Explain(Visit& visit, uint32_t candidate, bool is_explored) {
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
  if (is_explored) explainer.SetReason("exploring", "Something different");
  return std::move(explainer.explanation);
}

void NameSeed(const Library& library, Micros now, v1::Explanation& explanation) {
  v1::Signal signal = v1::SIGNAL_UNSPECIFIED;
  if (explanation.because_item_id().empty() ||
      !v1::Signal_Parse(absl::AsciiStrToUpper(explanation.reason()), &signal))
    return;
  const ItemNumber number = library.NumberOf(KeyOfItem(explanation.because_item_id()));
  const Item* seed = number == kNoItem ? nullptr : library.At(number).item.get();
  if (!seed || seed->is_restricted() || seed->birth_time() > now)
    return explanation.clear_because_item_id();
  const v1::Item& fields = seed->fields();
  explanation.set_text(
      absl::StrCat(SourceOf(signal).reason_with_seed, " \"",
                   fields.title().empty() ? fields.id() : Truncate(fields.title(), 120), "\""));
}

}  // namespace lede
