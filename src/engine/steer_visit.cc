#include "engine/steer_visit.h"

#include <algorithm>

#include "base/logistic.h"
#include "kernels/top.h"

namespace lede {
namespace {

// Under a floor on clicks, this share of lists seeks clicks alone, and explores more. Otherwise the
// items that would win most go unmeasured, and the floor sinks with their estimates.
constexpr double kControlShare = 0.04;
constexpr float kControlDaring = 3;

constexpr size_t kShownForVariety = 30;
// In log-odds, at a variety of 1, for a topic that is all that a reader has lately been shown.
constexpr float kMostHeldBack = 4;

void Weigh(Visit& visit) {
  const Steering& steering = *visit.module->steering;
  thread_local std::vector<float> room;
  const size_t size = visit.eligible.size();
  room.resize(2 * size);
  const std::span<float> worths(room.data(), size), doubts(room.data() + size, size);
  visit.eligible.Visit([&](uint32_t candidate, uint32_t row) {
    const Worth worth = steering.WorthAt(row, visit.module->roster);
    worths[candidate] = worth.mean;
    doubts[candidate] = worth.variance;
  });
  visit.adjusted.Weigh(worths, doubts, steering.reach);
}

void HoldBackShownTopics(Visit& visit, float variety) {
  const Roster& roster = visit.module->roster;
  const auto theme_at = [&](uint32_t row) {
    return roster.tiles[row / kTileRows]->themes.rows[row % kTileRows];
  };
  std::array<float, 256> looks = {};
  // A reader who has been shown little is not yet tired of anything.
  float all_looks = 5;
  visit.activity.VisitShown(kShownForVariety, [&](ShortKey item, int shown) {
    const uint32_t* row = roster.rows.Find(item);
    if (!row) return;
    looks[theme_at(*row)] += static_cast<float>(shown);
    all_looks += static_cast<float>(shown);
  });
  looks[kNoTheme] = 0;
  const float scale = -kMostHeldBack * variety / all_looks;
  visit.eligible.Visit([&](uint32_t candidate, uint32_t row) {
    visit.adjusted.Lift(candidate, scale * looks[theme_at(row)]);
  });
}

// Returns the candidates as the policy is to see them.
Candidates& Adjust(Visit& visit, Random* random) {
  const v1::ModuleConfig& config = visit.settings().config;
  const size_t reads = visit.has_activity ? visit.activity.read().size() : 0;
  bool is_adjusted = false;
  const auto needs = [&](bool is_needed) {
    if (is_needed && !std::exchange(is_adjusted, true)) visit.adjusted.Reset(visit.candidates);
    return is_needed;
  };
  if (needs(config.popularity_correction() != v1::ModuleConfig::NO_CORRECTION))
    visit.adjusted.CorrectPopularity(config.popularity_correction(), visit.candidates.CommonMean());
  if (needs(random && config.objective().min_click_share() > 0 &&
            random->Uniform() < kControlShare)) {
    visit.adjusted.ScaleVariances(kControlDaring);
  } else if (needs(visit.module->steering->blend.has_value())) {
    Weigh(visit);
  }
  if (needs(config.spare_new_readers() && reads < AdjustedCandidates::kRegularReads))
    visit.adjusted.SpareNewReader(reads);
  if (needs(config.list().variety() > 0 && visit.has_activity))
    HoldBackShownTopics(visit, static_cast<float>(config.list().variety()));
  for (const LiveSteer* live : visit.steers) {
    if (!needs(live->lift != 0)) continue;
    VisitCovered(*live->steer, visit.eligible,
                 [&](uint32_t candidate) { visit.adjusted.Lift(candidate, live->lift); });
  }
  if (is_adjusted) return visit.adjusted;
  return visit.candidates;
}

float ClicksOn(Visit& visit, std::span<const uint32_t> list) {
  float clicks = 0;
  for (int slot = 0; slot < std::ssize(list); ++slot) {
    clicks += Sigmoid(visit.candidates.Mean()[list[slot]]) *
              std::exp(visit.module->model.effects[LevelOf(kSlot, slot)]);
  }
  return clicks;
}

// A reader keeps their variant, unless the shares move past them. A dry run takes the leader.
void ChooseVariants(Visit& visit, std::span<const uint32_t> slate, Random* random) {
  const VariantShares& shares = visit.module->steering->variant_shares;
  const ReaderId reader = visit.reader();
  for (size_t slot = 0; slot < slate.size(); ++slot) {
    if (!visit.reply.slots[slot].has_variant) continue;
    const Item& item = *visit.items[slot];
    std::optional<double> draw;
    if (!reader.is_nobody()) {
      draw =
          Random(StableHash(reader.user_id.empty() ? reader.session_id : reader.user_id, item.key))
              .Uniform();
    } else if (random) {
      draw = random->Uniform();
    }
    stored::ShownVariant& shown = *visit.record.mutable_decision()->add_variants();
    shown.set_slot(slot);
    ChooseVariant(item, shares, draw, shown);
    visit.reply.variant_ids.push_back(shown.id());
  }
}

}  // namespace

void FindSteers(Visit& visit, const Attributes* attributes) {
  visit.steers.clear();
  visit.blocked.clear();
  for (const LiveSteer& live : visit.module->steering->steers) {
    const Steer& steer = *live.steer;
    if (!steer.IsInForceAt(visit.now)) continue;
    // What may not be shown in a place may not be shown there to those who withhold consent either.
    const bool blocks = steer.Is(v1::Rule::BLOCK);
    if (!steer.IsFor(blocks && visit.request->no_personalization() ? &visit.request->attributes()
                                                                   : attributes,
                     visit.profile.attributes())) {
      continue;
    }
    if (!blocks) {
      visit.steers.push_back(&live);
    } else if (steer.tag != 0) {
      visit.blocked.push_back(steer.tag);
    } else {
      visit.excluded.push_back(steer.item);
    }
  }
}

SlateTask Shape(Visit& visit, Random* random) {
  const v1::ModuleConfig& config = visit.settings().config;
  SlateTask task{*visit.module->policy, Adjust(visit, random),
                 static_cast<size_t>(visit.request->count())};
  if (visit.steers.empty() && !config.has_list()) return task;
  visit.plan.Reset(
      {&config.list(), &visit.module->roster, &visit.snapshot->library, &visit.eligible},
      visit.steers, visit.on_page, visit.request->page_token().empty(), visit.now);
  if (config.list().serendipity() > 0 && visit.has_activity) {
    std::bitset<256> themes;
    visit.activity.VisitClickedThemes([&](Theme theme) { themes[theme] = true; });
    visit.plan.SetUsualThemes(themes);
  }
  if (!visit.plan.is_idle()) task.composer = &visit.plan;
  return task;
}

void NoteSteering(Visit& visit, std::span<const uint32_t> slate, Random* random) {
  stored::Decision& decision = *visit.record.mutable_decision();
  decision.clear_variants();
  visit.reply.variant_ids.clear();
  ChooseVariants(visit, slate, random);
  decision.clear_guarantees();
  for (const LiveSteer* live : visit.steers) {
    const v1::Rule& rule = live->steer->rule;
    if (rule.min_share() > 0 || live->impressions < rule.min_impressions())
      decision.add_guarantees(live->steer->key);
  }
  decision.clear_expected_clicks();
  decision.clear_achievable_clicks();
  if (visit.settings().config.objective().min_click_share() == 0) return;
  thread_local std::vector<uint32_t> best;
  SelectTop(visit.candidates.Mean(), visit.request->count(), best);
  decision.set_expected_clicks(ClicksOn(visit, slate));
  decision.set_achievable_clicks(ClicksOn(visit, best));
}

}  // namespace lede
