#include "engine/recommender.h"

#include "base/canonical_bytes.h"
#include "base/checks.h"
#include "base/logistic.h"
#include "base/status.h"
#include "engine/check_request.h"
#include "engine/scored_candidates.h"
#include "learn/context.h"
#include "policy/slate.h"

namespace lede {

namespace {

// Each item's text is three steps away in memory. Taken in turn for all items, the steps overlap.
void PrefetchTeasers(std::span<const Item* const> items) {
  for (const Item* item : items)
    __builtin_prefetch(reinterpret_cast<const char*>(&item->fields()) + sizeof(v1::Item) / 2);
  for (const Item* item : items) {
    const v1::Item& fields = item->fields();
    for (const std::string* text : {&fields.id(), &fields.title(), &fields.url()})
      __builtin_prefetch(text);
  }
  for (const Item* item : items) {
    __builtin_prefetch(item->fields().title().data());
    __builtin_prefetch(item->fields().url().data());
  }
}

}  // namespace

// One request on its way. Each thread keeps one, so that a request allocates next to nothing.
struct Recommender::Visit {
  ReaderId reader() const {
    if (request->no_personalization()) return {};
    return {request->user_id(), request->session_id()};
  }

  const v1::RecommendRequest* request = nullptr;
  const ModuleSnapshot* module = nullptr;
  const v1::Config* config = nullptr;
  Micros now = 0;

  Activity activity;
  bool has_activity = false;
  std::vector<ItemKey> excluded;
  Eligible eligible;
  ScoredCandidates candidates;
  SlateChooser chooser;
  stored::Record record;

  Reply reply;
  // The item in each of the reply's slots, or null if it is no longer eligible.
  std::vector<const Item*> items;
};

absl::Status Recommender::Recommend(const Snapshot& snapshot, const v1::RecommendRequest& request,
                                    Micros now, std::vector<ItemKey>* page,
                                    v1::RecommendResponse& response) {
  const auto module = snapshot.modules.find(request.module());
  if (module == snapshot.modules.end()) return NoSuchModule(*snapshot.config, request.module());
  learner_.readers().Anticipate({request.user_id(), request.session_id()});
  LEDE_RETURN_IF_ERROR(CheckRequest(request, snapshot.config->factor_count(), client_clock_));

  thread_local Visit visit;
  visit.request = &request;
  visit.module = module->second.get();
  visit.config = snapshot.config.get();
  visit.now = client_clock_ && request.has_time() ? ToMicros(request.time()) : now;

  SelectEligible(visit, page);
  if (request.request_id().empty() || request.dry_run()) {
    Decide(visit);
  } else {
    LEDE_RETURN_IF_ERROR(DecideOnce(visit));
  }
  Respond(visit, response);
  if (page) {
    for (const Reply::Slot& slot : visit.reply.slots) page->push_back(slot.item);
  }
  return absl::OkStatus();
}

void Recommender::SelectEligible(Visit& visit, const std::vector<ItemKey>* page) const {
  visit.excluded.clear();
  if (page) visit.excluded = *page;
  if (visit.module->settings->config.exclude_read() && !visit.request->no_personalization()) {
    if (learner_.readers().GetActivity(visit.reader(), visit.activity)) {
      const std::span<const ItemKey> read = visit.activity.read();
      visit.excluded.insert(visit.excluded.end(), read.begin(), read.end());
    }
    for (const auto& id : visit.request->recent_item_ids()) visit.excluded.push_back(KeyOfItem(id));
  }
  visit.eligible.Select(visit.module->roster, *visit.request, visit.now, visit.excluded);
}

absl::Status Recommender::DecideOnce(Visit& visit) {
  // A retry is made later, and is still the same request.
  v1::RecommendRequest timeless;
  if (visit.request->has_time()) {
    timeless = *visit.request;
    timeless.clear_time();
  }
  const uint64_t content =
      StableHash(CanonicalBytes(visit.request->has_time() ? timeless : *visit.request));
  ReplyCache::Claim claim(replies_, visit.request->request_id(), visit.now);
  if (!claim.earlier()) {
    Decide(visit);
    claim.Keep(content, visit.reply);
    return absl::OkStatus();
  }
  if (claim.earlier()->content != content) {
    return Invalid("request_id ", Quote(visit.request->request_id()),
                   " was used in the last 60 s for a different request: give each its own");
  }
  ++counters_.repeated_requests;
  visit.reply = claim.earlier()->reply;
  visit.items.clear();
  for (const Reply::Slot& slot : visit.reply.slots) {
    const std::optional<size_t> candidate = visit.eligible.CandidateOf(slot.item);
    visit.items.push_back(candidate ? &visit.eligible.ItemAt(*candidate) : nullptr);
  }
  return absl::OkStatus();
}

void Recommender::Score(Visit& visit) const {
  const v1::RecommendRequest& request = *visit.request;
  const ModuleSettings& settings = *visit.module->settings;
  VisitFacts facts;
  if (!request.no_personalization()) {
    facts = {visit.reader(), &request.user_factors(), &request.attributes(), &request.features()};
  }
  stored::Context& context = *visit.record.mutable_decision()->mutable_context();
  BuildContext(facts, learner_.readers(), settings, visit.config->factor_count(), context);
  visit.candidates.Score(*visit.module, visit.eligible, context, request, visit.now);

  visit.has_activity = false;
  if (!settings.uses_history || request.no_personalization()) return;
  visit.has_activity = learner_.readers().GetActivity(visit.reader(), visit.activity);
  for (const std::string& id : request.recent_item_ids()) {
    if (!std::exchange(visit.has_activity, true)) visit.activity = Activity();
    visit.activity.NoteRead(KeyOfItem(id));
  }
  if (visit.has_activity) visit.candidates.Personalise(visit.activity);
}

void Recommender::Decide(Visit& visit) {
  const v1::RecommendRequest& request = *visit.request;
  const Policy& policy = *visit.module->policy;
  ScoredCandidates& candidates = visit.candidates;
  Score(visit);

  // A dry run must not even use up a random number.
  Random random(seed_, request.dry_run() ? 0 : draws_++);
  const uint64_t seed = random.Next();
  const std::vector<uint32_t>& slate =
      request.dry_run() ? visit.chooser.ChooseWithoutExploring(policy, candidates, request.count())
                        : visit.chooser.Choose(policy, candidates, request.count(), seed);
  std::vector<double> probabilities;
  if (request.explain() && !request.dry_run()) {
    probabilities = visit.chooser.Probabilities(policy, candidates, slate, seed);
  }

  visit.items.clear();
  visit.reply.slots.clear();
  std::string& standings = *visit.record.mutable_decision()->mutable_standings();
  standings.clear();
  const std::span<const float> mean = candidates.Mean();
  for (size_t slot = 0; slot < slate.size(); ++slot) {
    const uint32_t row = visit.eligible.RowAt(slate[slot]);
    const RosterTile& tile = *visit.module->roster.tiles[row / kTileRows];
    visit.items.push_back(tile.items[row % kTileRows].get());
    visit.reply.slots.push_back(
        {tile.keys[row % kTileRows], Sigmoid(mean[slate[slot]]),
         probabilities.empty() ? 1 : static_cast<float>(probabilities[slot])});
    if (visit.has_activity) standings += static_cast<char>(candidates.StandingAt(row).ToByte());
  }
  PrefetchTeasers(visit.items);
  if (request.dry_run()) return;
  Record(visit);

  const Position position = visit.reply.decision.position;
  if (request.no_learning() || slate.empty() || position == kNowhere) return;
  const double rate = ProbabilitiesPerSecond(*visit.config);
  const double share = probabilities_.ShareAt(visit.now, rate);
  if (random.Uniform() >= share) return;
  probabilities_.Add({position, share, visit.module->policy, StoredCandidates::CopyOf(candidates),
                      slate, seed, visit.now},
                     rate);
}

void Recommender::Record(Visit& visit) {
  const v1::RecommendRequest& request = *visit.request;
  visit.record.set_time(visit.now);
  stored::Decision& decision = *visit.record.mutable_decision();
  decision.set_module(request.module());
  decision.clear_items();
  for (const Reply::Slot& slot : visit.reply.slots) decision.add_items(slot.item);
  const ReaderId reader = request.no_learning() ? ReaderId() : visit.reader();
  decision.mutable_user_id()->assign(reader.user_id.data(), reader.user_id.size());
  decision.mutable_session_id()->assign(reader.session_id.data(), reader.session_id.size());
  if (request.no_learning()) decision.mutable_context()->Clear();
  decision.set_awaits_impressions(request.cacheable() ||
                                  visit.module->settings->config.impressions() ==
                                      v1::ModuleConfig::REPORTED);
  decision.set_cacheable(request.cacheable());
  decision.set_no_learning(request.no_learning());
  decision.set_no_personalization(request.no_personalization());

  const Position position = learner_.decisions().Append(visit.record);
  visit.reply.decision = {position, DecisionRef::StampOf(visit.now)};
  ++counters_.decisions;
  if (position == kNowhere) ++counters_.lost_decisions;
}

void Recommender::Respond(const Visit& visit, v1::RecommendResponse& response) const {
  if (!visit.request->dry_run()) {
    learner_.decision_ids().Encode(visit.reply.decision, *response.mutable_decision_id());
  }
  for (size_t slot = 0; slot < visit.items.size(); ++slot) {
    if (!visit.items[slot]) continue;
    const v1::Item& fields = visit.items[slot]->fields();
    v1::RecommendedItem& item = *response.add_items();
    item.set_item_id(fields.id());
    if (!fields.title().empty()) item.set_title(fields.title());
    if (!fields.url().empty()) item.set_url(fields.url());
    if (!fields.payload().empty()) item.set_payload(fields.payload());
    item.set_ctr(visit.reply.slots[slot].ctr);
    if (visit.request->explain()) item.set_probability(visit.reply.slots[slot].probability);
  }
}

}  // namespace lede
