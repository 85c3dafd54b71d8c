#include "engine/recommender.h"

#include "base/canonical_bytes.h"
#include "base/checks.h"
#include "base/logistic.h"
#include "base/status.h"
#include "engine/check_request.h"
#include "engine/explain.h"
#include "engine/find_candidates.h"
#include "engine/page_token.h"
#include "engine/steer_visit.h"
#include "learn/context.h"

namespace lede {

namespace {

// Far more pins than a page has.
constexpr size_t kMaxReserved = 100;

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

// Whether the reader's activity decides what is retrieved. Otherwise it is read after scoring, by
// when it has come from memory.
bool RetrievesByActivity(const ModuleSnapshot& module) {
  return module.settings->needs != 0 || module.settings->config.exclude_read() || module.trained;
}

// Lists the slate's items in the reply, and in the record what the model will need to learn.
void FillSlots(Visit& visit, std::span<const uint32_t> slate) {
  ScoredCandidates& candidates = visit.candidates;
  const auto& signals = visit.settings().config.signals();
  stored::Decision& decision = *visit.record.mutable_decision();
  std::string& standings = *decision.mutable_standings();
  standings.clear();
  decision.clear_signals();
  decision.clear_signal_mask();
  for (const int signal : signals) decision.set_signal_mask(decision.signal_mask() | 1U << signal);
  visit.items.clear();
  visit.reply.slots.clear();
  visit.reply.explanations.clear();
  visit.reply.bytes = 0;
  const std::span<const float> mean = candidates.Mean();
  for (const uint32_t candidate : slate) {
    const uint32_t row = visit.eligible.RowAt(candidate);
    const RosterTile& tile = *visit.module->roster.tiles[row / kTileRows];
    visit.items.push_back(tile.items[row % kTileRows].get());
    visit.reply.slots.push_back({tile.keys[row % kTileRows], Sigmoid(mean[candidate]), 1,
                                 (tile.has_variants >> row % kTileRows & 1) != 0});
    visit.reply.bytes += tile.teaser_bytes[row % kTileRows];
    if (candidates.is_personalised())
      standings += static_cast<char>(candidates.StandingAt(row).ToByte());
    for (int i = 0; i < signals.size(); ++i)
      *decision.mutable_signals() += PackedSignals::Pack(candidates.SignalAt(i, row));
  }
}

// Lays the variant over the item's own teaser, if the item still has it.
void ShowVariant(const v1::Item& fields, const std::string& id, v1::RecommendedItem& item) {
  for (const v1::Variant& variant : fields.variants()) {
    if (variant.id() != id) continue;
    item.set_variant_id(id);
    if (!variant.title().empty()) item.set_title(variant.title());
    if (!variant.url().empty()) item.set_url(variant.url());
    if (!variant.payload().empty()) item.set_payload(variant.payload());
  }
}

absl::Status Charge(const Reply& reply, RecommendCall& call) {
  if (call.reply_bytes + reply.bytes > RecommendCall::kMaxReplyBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the call's reply would be over ", RecommendCall::kMaxReplyBytes >> 20,
                     " MiB: ask for fewer items, or make their payloads smaller"));
  }
  call.reply_bytes += reply.bytes;
  return absl::OkStatus();
}

}  // namespace

absl::Status Recommender::Recommend(RecommendCall& call, const v1::RecommendRequest& request,
                                    v1::RecommendResponse& response) {
  thread_local Visit visit;
  LEDE_RETURN_IF_ERROR(Begin(visit, call, request));
  LEDE_RETURN_IF_ERROR(request.request_id().empty() || request.dry_run() ? Decide(visit, call)
                                                                         : DecideOnce(visit, call));
  Respond(visit, response);
  if (call.is_distinct) {
    for (const Reply::Slot& slot : visit.reply.slots) call.shown.push_back(slot.item);
    std::erase_if(call.reserved, [&](const auto& pin) { return pin.first == &request; });
  }
  return absl::OkStatus();
}

Micros Recommender::TimeOf(const v1::RecommendRequest& request, const RecommendCall& call) const {
  const bool is_timed = client_clock_ && request.has_time() && CheckTime("", request.time()).ok();
  return is_timed ? ToMicros(request.time()) : call.now;
}

void Recommender::ReservePins(RecommendCall& call, const v1::RecommendRequest& request) const {
  const auto module = call.snapshot.modules.find(request.module());
  if (module == call.snapshot.modules.end() || !request.page_token().empty()) return;
  stored::Reader profile;
  for (const LiveSteer& live : module->second.main()->steering->steers) {
    const Steer& steer = *live.steer;
    if (!steer.Is(v1::Rule::PIN) || steer.tag != 0 || steer.rule.slot() > request.count() ||
        !steer.IsInForceAt(TimeOf(request, call))) {
      continue;
    }
    const bool has_facts = !request.no_personalization() && !steer.rule.segment().empty();
    if (has_facts && !request.cacheable())
      learner_.readers().GetProfile({request.user_id(), request.session_id()}, profile);
    if (steer.IsFor(has_facts ? &request.attributes() : nullptr, profile.attributes()) &&
        call.reserved.size() < kMaxReserved) {
      call.reserved.emplace_back(&request, steer.item);
    }
  }
}

absl::Status Recommender::Begin(Visit& visit, RecommendCall& call,
                                const v1::RecommendRequest& request) {
  const Snapshot& snapshot = call.snapshot;
  const auto module = snapshot.modules.find(request.module());
  if (module == snapshot.modules.end()) return NoSuchModule(*snapshot.config, request.module());
  LEDE_RETURN_IF_ERROR(CheckRequest(request, snapshot.config->factor_count(), client_clock_));
  visit.request = &request;
  visit.snapshot = &snapshot;
  LEDE_RETURN_IF_ERROR(ChooseArm(visit, module->second));
  if (visit.settings().needs_context && request.context_item_id().empty()) {
    return Invalid("context_item_id is empty: this module needs the story whose page it is on");
  }
  visit.now = TimeOf(request, call);
  visit.place = module->second.place;
  visit.on_page = call.shown;
  visit.excluded = call.shown;
  // An item that is pinned twice goes to the first.
  for (const auto& [owner, item] : call.reserved) {
    if (owner != &request && std::ranges::count(call.reserved, std::pair(&request, item)) == 0)
      visit.excluded.push_back(item);
  }
  visit.earlier_pages.clear();
  return ReadPageToken(request.page_token(), visit.earlier_pages);
}

absl::Status Recommender::ChooseArm(Visit& visit, const ServedModule& served) {
  const v1::RecommendRequest& request = *visit.request;
  visit.split = served.split.get();
  visit.arm = 0;
  std::optional<uint64_t> unit = visit.split ? visit.split->UnitOf(visit.reader()) : std::nullopt;
  if (visit.split && !unit && !request.dry_run()) {
    // A request that is made again must reach the same arm.
    unit = request.request_id().empty() ? Random(seed_, draws_++).Next()
                                        : StableHash(request.request_id(), seed_);
  }
  if (unit && request.arm().empty()) {
    visit.unit = *unit;
    visit.arm = visit.split->ArmOf(*unit);
  } else if (request.dry_run()) {
    LEDE_ASSIGN_OR_RETURN(visit.arm, served.PlaceOf(request.arm()));
  }
  visit.module = served.arms[visit.arm].get();
  return absl::OkStatus();
}

absl::Status Recommender::Decide(Visit& visit, RecommendCall& call) {
  const v1::RecommendRequest& request = *visit.request;
  // A dry run must not even use up a random number.
  Random random(seed_, request.dry_run() ? 0 : draws_++);
  const uint64_t seed = random.Next();
  Random* const explorer = request.dry_run() ? nullptr : &random;

  Retrieve(visit, explorer, {});
  const SlateTask task = Score(visit, explorer);
  const std::vector<uint32_t>& slate = request.dry_run()
                                           ? visit.chooser.ChooseWithoutExploring(task)
                                           : visit.chooser.Choose(task, seed);
  FillSlots(visit, slate);
  PrefetchTeasers(visit.items);
  NoteSteering(visit, slate, explorer);
  LEDE_RETURN_IF_ERROR(Charge(visit.reply, call));
  if (request.explain()) ExplainSlots(visit, task, slate, seed);
  if (request.dry_run()) return absl::OkStatus();
  Record(visit);
  LogProbabilities(visit, task, slate, seed, random);
  if (!request.no_learning()) samples_.Offer(request, visit.place, visit.now);
  return absl::OkStatus();
}

void Recommender::LogProbabilities(Visit& visit, const SlateTask& task,
                                   const std::vector<uint32_t>& slate, uint64_t seed,
                                   Random& random) {
  const Position position = visit.reply.decision.position;
  if (visit.request->no_learning() || slate.empty() || position == kNowhere) return;
  const double rate = ProbabilitiesPerSecond(*visit.snapshot->config);
  const double share = probabilities_.ShareAt(visit.now, rate);
  if (random.Uniform() >= share) return;
  Candidates& candidates = task.candidates;
  ProbabilityLog::Job job{
      position, share,    visit.module->policy, StoredCandidates::CopyOf(candidates), slate,
      seed,     visit.now};
  for (const Reply::Slot& slot : visit.reply.slots) job.ctrs.push_back(slot.ctr);
  for (size_t i = 0; candidates.size() <= kMaxEntries && i < candidates.size(); ++i)
    job.numbers.push_back(visit.module->roster.NumberAt(visit.eligible.RowAt(i)));
  job.count = task.count;
  if (task.composer) {
    job.composition = std::make_unique<ProbabilityLog::Composition>(ProbabilityLog::Composition{
        visit.snapshot->shared_from_this(), visit.eligible, visit.plan});
  }
  probabilities_.Add(std::move(job), rate);
}

absl::StatusOr<Forecast> Recommender::Foresee(RecommendCall call,
                                              const v1::RecommendRequest& request) {
  thread_local Visit visit;
  LEDE_RETURN_IF_ERROR(Begin(visit, call, request));
  Random random(seed_, draws_++);
  Retrieve(visit, &random, {});
  const SlateTask task = Score(visit, &random);
  Forecast forecast{.chances = visit.chooser.AllProbabilities(task, random.Next())};
  for (size_t i = 0; i < visit.candidates.size(); ++i) {
    forecast.item_ids.push_back(visit.module->roster.ItemAt(visit.eligible.RowAt(i)).fields().id());
    forecast.ctrs.push_back(Sigmoid(visit.candidates.Mean()[i]));
  }
  for (int slot = 0; slot < std::ssize(forecast.chances); ++slot)
    forecast.prominences.push_back(std::exp(visit.module->model.effects[LevelOf(kSlot, slot)]));
  return forecast;
}

absl::Status Recommender::DecideOnce(Visit& visit, RecommendCall& call) {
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
    LEDE_RETURN_IF_ERROR(Decide(visit, call));
    claim.Keep(content, visit.reply);
    return absl::OkStatus();
  }
  if (claim.earlier()->content != content) {
    return Invalid("request_id ", Quote(visit.request->request_id()),
                   " was used in the last 60 s for a different request: give each its own");
  }
  ++counters_.repeated_requests;
  visit.reply = claim.earlier()->reply;
  Retrieve(visit, nullptr, visit.reply.slots);
  visit.items.clear();
  for (const Reply::Slot& slot : visit.reply.slots) {
    const uint32_t candidate = visit.eligible.CandidateOf(slot.item);
    visit.items.push_back(candidate == kNoRow
                              ? nullptr
                              : &visit.module->roster.ItemAt(visit.eligible.RowAt(candidate)));
  }
  return Charge(visit.reply, call);
}

void Recommender::Retrieve(Visit& visit, Random* random,
                           std::span<const Reply::Slot> wanted) const {
  visit.has_activity = false;
  if (RetrievesByActivity(*visit.module)) LoadActivity(visit);
  LoadProfile(visit);
  FindCandidates(visit, random, wanted);
}

void Recommender::LoadProfile(Visit& visit) const {
  const v1::RecommendRequest& request = *visit.request;
  learner_.readers().GetProfile(visit.reader(), visit.profile);
  VisitFacts facts;
  if (!request.no_personalization())
    facts = {&request.user_factors(), &request.attributes(), &request.features(),
             visit.reader().user_id};
  if (visit.has_activity) facts.history = visit.activity.read();
  stored::Context& context = *visit.record.mutable_decision()->mutable_context();
  const Attributes* attributes =
      BuildContext(facts, visit.profile, visit.settings(), visit.module->trained.get(),
                   *visit.snapshot->config, context);
  visit.module->model.feature_space.Encode(context, visit.features);
  FindSteers(visit, attributes);
}

void Recommender::LoadActivity(Visit& visit) const {
  if (!visit.is_personal()) return;
  visit.has_activity = learner_.readers().GetActivity(visit.reader(), visit.activity);
  for (const std::string& id : visit.request->recent_item_ids()) {
    if (!std::exchange(visit.has_activity, true)) visit.activity = Activity();
    visit.activity.NoteRead(KeyOfItem(id), visit.now);
  }
}

SlateTask Recommender::Score(Visit& visit, Random* random) const {
  const ModuleSettings& settings = visit.settings();
  const v1::ModuleConfig& config = settings.config;
  ScoredCandidates& scored = visit.candidates;
  scored.Score(*visit.module, visit.eligible, visit.features, *visit.request, visit.now);
  if (!RetrievesByActivity(*visit.module)) LoadActivity(visit);
  if (settings.uses_history && visit.has_activity) scored.Personalise(visit.activity);
  if (!config.signals().empty())
    scored.AddSignals(std::span(visit.findings).first(config.signals_size()));
  return Shape(visit, random);
}

void Recommender::Record(Visit& visit) {
  const v1::RecommendRequest& request = *visit.request;
  visit.record.set_time(visit.now);
  stored::Decision& decision = *visit.record.mutable_decision();
  decision.set_module(request.module());
  decision.set_branch(visit.module->branch);
  if (visit.split) {
    stored::Assignment& assignment = *decision.mutable_assignment();
    assignment.set_trial(visit.split->trial());
    assignment.set_arm(visit.arm);
    assignment.set_unit(request.no_learning() ? 0 : visit.unit);
  } else {
    decision.clear_assignment();
  }
  const std::string& context = request.context_item_id();
  decision.set_context_item(context.empty() ? 0 : KeyOfItem(context));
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
  if (visit.split)
    response.set_arm(visit.split->experiment().arms(static_cast<int>(visit.arm)).name());
  for (size_t slot = 0, variants = 0; slot < visit.items.size(); ++slot) {
    const bool has_variant = visit.reply.slots[slot].has_variant;
    variants += has_variant;
    if (!visit.items[slot]) continue;
    const v1::Item& fields = visit.items[slot]->fields();
    v1::RecommendedItem& item = *response.add_items();
    item.set_item_id(fields.id());
    if (!fields.title().empty()) item.set_title(fields.title());
    if (!fields.url().empty()) item.set_url(fields.url());
    if (!fields.payload().empty()) item.set_payload(fields.payload());
    if (has_variant) ShowVariant(fields, visit.reply.variant_ids[variants - 1], item);
    item.set_ctr(visit.reply.slots[slot].ctr);
    if (!visit.request->explain()) continue;
    item.set_probability(visit.reply.slots[slot].probability);
    item.mutable_explanation()->ParseFromString(visit.reply.explanations[slot]);
    NameSeed(visit, *item.mutable_explanation());
  }
  const v1::RecommendRequest& request = *visit.request;
  // Caps can leave a page short while there is more.
  const bool has_more = std::ssize(visit.items) == request.count() ||
                        (!visit.items.empty() && visit.eligible.size() > visit.items.size());
  if ((request.paged() || !request.page_token().empty()) && has_more) {
    std::vector<ItemKey> shown = visit.earlier_pages;
    for (const Reply::Slot& slot : visit.reply.slots) shown.push_back(slot.item);
    response.set_next_page_token(PageTokenOf(shown));
  }
}

}  // namespace lede
