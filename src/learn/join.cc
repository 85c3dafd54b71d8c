#include "learn/join.h"

#include <algorithm>
#include <bit>

#include "base/big_endian.h"
#include "base/canonical_bytes.h"
#include "base/checks.h"
#include "base/log.h"
#include "base/pace.h"
#include "base/status.h"
#include "learn/context.h"

namespace lede {
namespace {

using v1::EventResult;

EventResult Outcome(EventResult::Outcome outcome, absl::string_view reason = {}) {
  EventResult result;
  result.set_outcome(outcome);
  if (!reason.empty()) result.set_reason(std::string(reason));
  return result;
}

absl::Status CheckEvent(const v1::Event& event, const State& state) {
  const v1::Config& config = state.config();
  LEDE_RETURN_IF_ERROR(CheckEventType(config, event.type()));
  if (!event.item_id().empty() || !event.decision_id().empty() || !event.module().empty() ||
      !state.CreditsLastClick(event.type())) {
    LEDE_RETURN_IF_ERROR(CheckId("item_id", event.item_id()));
  } else if (event.user_id().empty() && event.session_id().empty()) {
    return Invalid("item_id is empty: give it, or the reader whose last click gets the credit");
  }
  LEDE_RETURN_IF_ERROR(CheckOptionalId("page_view_id", event.page_view_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("user_id", event.user_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("session_id", event.session_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("event_id", event.event_id()));
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", event.attributes()));
  LEDE_RETURN_IF_ERROR(CheckFeatures(event.features()));
  LEDE_RETURN_IF_ERROR(CheckVector("user_factors", event.user_factors(), config.factor_count()));
  LEDE_RETURN_IF_ERROR(CheckNumber("value", event.value()));
  LEDE_RETURN_IF_ERROR(CheckTime("time", event.time()));
  if (event.slot() < 0 || event.slot() > kMaxSlots) {
    return Invalid("slot is ", event.slot(), ": give a number from 1 to ", kMaxSlots);
  }
  if (event.type() == kDwell && event.value() < 0) {
    return Invalid("value is ", event.value(), ": give the seconds of dwell, from 0 up");
  }
  return absl::OkStatus();
}

// What an event counts as, within its marks. One that counts nothing must not block one that does.
uint64_t CodeOf(const stored::Event& event) {
  return StableHash(event.type(), event.item() + event.no_learning());
}

// Of an event with no decision: its event_id, or else its content. The heartbeats of one page
// view's dwell are one event.
std::string IdentityOf(const v1::Event& event) {
  v1::Event content;
  if (!event.event_id().empty()) {
    content.set_event_id(event.event_id());
  } else {
    content = event;
    content.DiscardUnknownFields();
    if (event.type() == kDwell && !event.page_view_id().empty()) content.clear_time();
    if (event.type() == kDwell) content.clear_value();
  }
  const std::string bytes = CanonicalBytes(content);
  return ToBigEndian(StableHash(bytes, 1)) + ToBigEndian(StableHash(bytes, 2));
}

// The learner for an event with no decision: its reader's. With no reader, an item's impressions
// and clicks must still meet.
const Module* ArmFor(const Lineup::Served& served, const v1::Event& event) {
  if (!served.split) return served.main();
  const std::optional<uint64_t> unit = served.split->UnitOf({event.user_id(), event.session_id()});
  if (!unit && event.page_view_id().empty()) return served.main();
  return served.arms[served.split->ArmOf(unit.value_or(StableHash(event.page_view_id())))];
}

// Returns whether the event adds anything to what was counted, and if so trims it to that.
bool IsNews(const MarkBook::Entry& marks, stored::Event& event) {
  const std::optional<double> counted = marks.Find(CodeOf(event));
  if (!counted) return true;
  if (event.type() != kDwell || event.value() <= *counted) return false;
  event.set_raises_earlier(true);
  event.set_earlier_value(*counted);
  event.set_value(event.value() - *counted);
  return true;
}

void Mark(MarkBook::Entry& marks, const stored::Event& accepted, const v1::Event& event) {
  marks.Set(CodeOf(accepted), event.type() == kDwell ? event.value() : 0);
}

}  // namespace

absl::Status Join::Admit(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                         Group& group, Times times) {
  Micros now = times.now;
  arrival_ = times.arrival;
  group_ = &group;
  decision_position_ = kNowhere;
  absl::Status status;
  for (const v1::Event& event : request.events()) {
    Pace();
    if (const absl::Status check = CheckEvent(event, state_); !check.ok()) {
      *response.add_results() = Outcome(EventResult::INVALID, check.message());
      continue;
    }
    const Micros time = event.has_time() ? ToMicros(event.time()) : now;
    now_ = times.follows_events ? std::max(now, time) : now;
    stored::Event accepted;
    accepted.set_type(event.type());
    accepted.set_item(KeyOfItem(event.item_id()));
    accepted.set_time(std::min(time, now_));
    accepted.set_timed_on_arrival(!event.has_time());
    accepted.set_value(event.value());
    accepted.set_no_learning(event.no_learning());
    Result result = event.decision_id().empty() ? AdmitOnItsOwn(event, std::move(accepted))
                                                : AdmitOnDecision(event, std::move(accepted));
    if (!result.ok()) {
      status = result.status();
      break;
    }
    if (result->outcome() == EventResult::ACCEPTED) {
      now = now_;
      record_.set_time(now);
    }
    *response.add_results() = *std::move(result);
  }
  FinishRecord();
  return status;
}

Join::Result Join::AdmitOnDecision(const v1::Event& event, stored::Event accepted) {
  const std::optional<DecisionRef> reference = ids_.Decode(event.decision_id());
  if (!reference) {
    return Outcome(EventResult::UNKNOWN_DECISION,
                   "decision_id is not one of this daemon's: send it just as Recommend gave it");
  }
  if (journal_.IsDiscarded(reference->position)) {
    return Outcome(EventResult::LATE, "the decision is older than the journal's retention");
  }
  LEDE_ASSIGN_OR_RETURN(const bool found, ReadDecision(*reference));
  if (!found) {
    ++counters_.on_lost_decisions;
    return Outcome(EventResult::UNKNOWN_DECISION, "the decision was lost before it reached disk");
  }
  const stored::Decision& decision = decision_.decision();
  const auto slot = std::find(decision.items().begin(), decision.items().end(), accepted.item());
  if (slot == decision.items().end()) {
    return Outcome(EventResult::INVALID, absl::StrCat("item_id ", Quote(event.item_id()),
                                                      " is not among the items of that decision"));
  }
  if (decision.cacheable() && event.page_view_id().empty()) {
    return Outcome(EventResult::INVALID,
                   "page_view_id is empty: events on a cacheable decision need one");
  }
  accepted.set_slot(static_cast<uint32_t>(slot - decision.items().begin()));
  accepted.set_no_learning(event.no_learning() || decision.no_learning());
  // A logger whose clock is behind would make the model wait for clicks that have come.
  accepted.set_time(std::max(accepted.time(), decision_.time()));

  const bool is_impression = event.type() == kImpression;
  const bool is_click = event.type() == kClick;
  const bool can_repeat = !is_impression && !is_click && event.type() != kDwell;
  const auto marks_of = [&](uint64_t scope) {
    return marks_.OfDecision(ToBigEndian(reference->position) + (scope ? ToBigEndian(scope) : ""));
  };
  const uint64_t showing = decision.cacheable() ? StableHash(event.page_view_id()) : 0;
  const uint64_t scope =
      can_repeat && !event.event_id().empty() ? StableHash(event.event_id(), showing + 1) : showing;
  LEDE_ASSIGN_OR_RETURN(MarkBook::Entry * marks, marks_of(scope));
  if (scope == 0 && !event.page_view_id().empty() &&
      !marks->NotePageView(StableHash(event.page_view_id()))) {
    NoteReuse(decision);
  }
  if (is_impression && !decision.awaits_impressions() && !accepted.no_learning()) {
    return Outcome(EventResult::DUPLICATE, "this module counts impressions as it serves them");
  }
  if (!IsNews(*marks, accepted)) return Outcome(EventResult::DUPLICATE, "already counted");
  const ModuleSettings& module =
      state_.lineup().At(decision.module(), decision.branch()).settings();
  const Micros window = module.WindowOf(event.type());
  const bool is_target = event.type() == module.config.target_event();
  // What a reader says of an item holds whenever they say it.
  const bool is_opinion = event.type() == kLike || event.type() == kDislike;
  if (accepted.time() - decision_.time() > window && (is_target || !is_opinion)) {
    return Outcome(EventResult::LATE,
                   absl::StrCat("it came over ", ToSeconds(window),
                                " s after its decision: see click_window and outcomes"));
  }

  if (!decision.no_personalization() && !accepted.no_learning()) {
    const bool names_reader = !decision.user_id().empty() || !decision.session_id().empty();
    accepted.set_user_id(names_reader ? decision.user_id() : event.user_id());
    accepted.set_session_id(names_reader ? decision.session_id() : event.session_id());
  }
  accepted.set_shown_time(decision_.time());
  if (is_impression || is_click || is_target) {
    LEDE_ASSIGN_OR_RETURN(MarkBook::Entry * of_showing, marks_of(showing));
    NoteShowing(*of_showing, accepted);
    // A showing succeeds once, however many comments it leads to. A click is marked as itself.
    const uint64_t success = StableHash("", CodeOf(accepted));
    accepted.set_is_target(is_target && (is_click || !of_showing->Find(success)));
    if (is_target && !is_click) of_showing->Set(success, 0);
  }
  trails_.Lay(accepted, group_->number());
  if (!is_impression || accepted.no_learning()) Mark(*marks, accepted, event);
  if (is_click && state_.credits_last_clicks())
    last_clicks_.Note(EventsOfDecision(), accepted, group_->number());
  if (!is_impression) *EventsOfDecision().add_events() = std::move(accepted);
  return Outcome(EventResult::ACCEPTED);
}

// Gives an event the time, standing and signals of its showing, and counts that showing if
// it was awaited and this is the first word of it.
void Join::NoteShowing(MarkBook::Entry& marks, stored::Event& event) {
  const stored::Decision& decision = decision_.decision();
  for (const stored::ShownVariant& variant : decision.variants()) {
    if (variant.slot() != event.slot()) continue;
    *event.mutable_variant() = variant;
    if (decision.cacheable()) event.mutable_variant()->clear_chances();
  }
  if (event.slot() < decision.standings().size()) {
    event.set_standing(static_cast<uint8_t>(decision.standings()[event.slot()]));
  }
  event.set_signal_mask(decision.signal_mask());
  const PackedSignals signals =
      PackedSignals{decision.signal_mask(), decision.signals()}.OfSlot(event.slot());
  if (signals.mask != 0) event.set_signals(std::string(signals.bytes));
  if (!decision.awaits_impressions()) return;
  stored::Event impression = event;
  impression.set_type(std::string(kImpression));
  const std::optional<double> known = marks.Find(CodeOf(impression));
  const Micros wait =
      known ? static_cast<Micros>(*known) : std::max<Micros>(event.time() - decision_.time(), 0);
  event.set_shown_time(decision_.time() + wait);
  if (known) return;
  marks.Set(CodeOf(impression), static_cast<double>(wait));
  impression.set_shown_time(event.shown_time());
  *EventsOfDecision().add_events() = std::move(impression);
}

Join::Result Join::AdmitOnItsOwn(const v1::Event& event, stored::Event accepted) {
  const Module* module = nullptr;
  if (!event.module().empty()) {
    const auto served = state_.Served(event.module());
    if (!served.ok()) return Outcome(EventResult::INVALID, served.status().message());
    module = ArmFor(**served, event);
    if (!state_.items().Find(accepted.item())) {
      return Outcome(EventResult::INVALID, absl::StrCat("item_id ", Quote(event.item_id()),
                                                        " is unknown: upsert the item first"));
    }
  }
  LEDE_ASSIGN_OR_RETURN(MarkBook::Entry * marks, marks_.OfIdentity(IdentityOf(event), arrival_));
  if (!IsNews(*marks, accepted)) {
    return Outcome(EventResult::DUPLICATE,
                   event.event_id().empty()
                       ? "the same was counted before: tell repeats apart by event_id or time"
                       : "this event_id was counted before");
  }
  Mark(*marks, accepted, event);
  accepted.set_slot(std::max(event.slot(), 1) - 1);
  FinishRecord();
  if (event.item_id().empty()) {
    CreditLastClick(event, std::move(accepted));
    return Outcome(EventResult::ACCEPTED);
  }
  stored::Events& events = *record_.mutable_events();
  if (!event.no_learning()) {
    accepted.set_user_id(event.user_id());
    accepted.set_session_id(event.session_id());
    events.set_module(event.module());
    if (module) {
      accepted.set_is_target(event.type() == module->settings().config.target_event() &&
                             !accepted.raises_earlier());
      events.set_branch(module->branch());
      DescribeVisit(event, *module, *events.mutable_context());
    }
    trails_.Lay(accepted, group_->number());
  }
  *events.add_events() = std::move(accepted);
  return Outcome(EventResult::ACCEPTED);
}

void Join::CreditLastClick(const v1::Event& event, stored::Event accepted) {
  const stored::LastClick click =
      last_clicks_.Of({event.user_id(), event.session_id()}, accepted.time(), group_->number());
  if (click.module().empty() || event.no_learning()) return;
  const Micros window =
      state_.lineup().At(click.module(), click.branch()).settings().WindowOf(event.type());
  if (accepted.time() - click.time() > window) return;
  stored::Record record;
  record.set_time(now_);
  stored::Events& events = *record.mutable_events();
  events.set_module(click.module());
  events.set_branch(click.branch());
  events.set_decision(click.decision());
  if (click.has_assignment()) *events.mutable_assignment() = click.assignment();
  accepted.set_item(click.item());
  accepted.set_slot(click.slot());
  accepted.set_shown_time(click.time());
  *events.add_events() = std::move(accepted);
  group_->Append(record);
}

void Join::DescribeVisit(const v1::Event& event, const Module& module, stored::Context& context) {
  const ReaderId reader{event.user_id(), event.session_id()};
  state_.readers().GetProfile(reader, profile_);
  VisitFacts facts{&event.user_factors(), &event.attributes(), &event.features(), event.user_id()};
  if (module.trained() && state_.readers().GetActivity(reader, activity_))
    facts.history = activity_.read();
  BuildContext(facts, profile_, module.settings(), module.trained(), state_.config(), context);
}

absl::StatusOr<bool> Join::ReadDecision(DecisionRef reference) {
  const Position position = reference.position;
  if (position == kNowhere) return false;
  if (position != decision_position_) {
    decision_position_ = kNowhere;
    const auto& pages = group_->pages();
    LEDE_ASSIGN_OR_RETURN(const bool found, GroupOf(position) != group_->number()
                                                ? journal_.Read(position, decision_)
                                                : PageOf(position) < pages.size() &&
                                                      ReadFromPage(pages[PageOf(position)],
                                                                   PlaceOf(position), decision_));
    if (!found) return false;
    decision_position_ = position;
  }
  return decision_.has_decision() && DecisionRef::StampOf(decision_.time()) == reference.stamp;
}

void Join::NoteReuse(const stored::Decision& decision) {
  if (!std::has_single_bit(static_cast<uint64_t>(++counters_.on_reused_decisions))) return;
  LogWarning(absl::StrCat("a decision of module ", Quote(decision.module()),
                          " was reused on several page views, and counts for only one (",
                          counters_.on_reused_decisions,
                          " such events so far): set cacheable on requests for cached pages"));
}

stored::Events& Join::EventsOfDecision() {
  if (record_.events().decision() != decision_position_) {
    FinishRecord();
    stored::Events& events = *record_.mutable_events();
    events.set_module(decision_.decision().module());
    events.set_branch(decision_.decision().branch());
    if (decision_.decision().has_assignment())
      *events.mutable_assignment() = decision_.decision().assignment();
    if (decision_.decision().awaits_impressions())
      *events.mutable_guarantees() = decision_.decision().guarantees();
    events.set_decision(decision_position_);
    *events.mutable_context() = decision_.decision().context();
  }
  return *record_.mutable_events();
}

void Join::FinishRecord() {
  if (!record_.events().events().empty()) group_->Append(record_);
  record_.mutable_events()->Clear();
}

}  // namespace lede
