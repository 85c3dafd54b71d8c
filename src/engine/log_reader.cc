#include "engine/log_reader.h"

#include <charconv>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "base/big_endian.h"
#include "base/pace.h"
#include "base/status.h"
#include "journal/number_runs.h"

namespace lede {
namespace {

constexpr size_t kMaxPagesScanned = 256;
// Leaves room for one more record under the 4 MiB that gRPC clients take by default.
constexpr size_t kMaxReplyBytes = size_t{512} << 10;

// What a token holds.
struct Stretch {
  Position start;
  Position next;
  Position end;

  std::string Token() const {
    const std::string bytes = ToBigEndian(start) + ToBigEndian(next) + ToBigEndian(end);
    return absl::WebSafeBase64Escape(bytes + ToBigEndian(StableHash(bytes)));
  }

  static absl::StatusOr<Stretch> Of(const std::string& token) {
    std::string bytes;
    absl::WebSafeBase64Unescape(token, &bytes);
    bytes.resize(sizeof(Stretch));
    const auto at = [&](size_t i) { return FromBigEndian(bytes.substr(i * sizeof(Position), 8)); };
    const Stretch stretch{at(0), at(1), at(2)};
    if (stretch.Token() == token) return stretch;
    return Invalid("page_token is not from ReadLog: pass next_page_token as it came");
  }
};

// The double that is written as the float is: 0.1, and not 0.10000000149.
double Widen(float value) {
  char text[32];
  double wide = 0;
  std::from_chars(text, std::to_chars(text, std::end(text), value).ptr, wide);
  return wide;
}

// Puts records into a response. Each Add returns about how many bytes it took.
class Translator {
 public:
  Translator(const v1::ReadLogRequest& request, v1::ReadLogResponse& response, const State& state,
             const DecisionIds& ids)
      : request_(request), response_(response), state_(state), ids_(ids) {}

  size_t Add(const stored::Record& record, Position position) {
    const bool wants_sequels = request_.part() != v1::ReadLogRequest::DECISIONS;
    if (wants_sequels && record.has_probabilities()) return Add(record.probabilities());
    if (wants_sequels && record.has_events()) return Add(record.events());
    if (request_.part() == v1::ReadLogRequest::SEQUELS || !record.has_decision() ||
        (request_.has_start_time() && record.time() < ToMicros(request_.start_time())) ||
        (request_.has_end_time() && record.time() >= ToMicros(request_.end_time()))) {
      return 0;
    }
    return Add(record.decision(), record.time(), position);
  }

 private:
  bool Wants(const std::string& module) const {
    return request_.module().empty() || request_.module() == module;
  }

  size_t Add(const stored::Decision& decision, Micros time, Position position) {
    if (decision.no_learning() || !Wants(decision.module())) return 0;
    v1::LoggedDecision& logged = *response_.add_decisions();
    logged.set_number(position);
    ids_.Encode({position, DecisionRef::StampOf(time)}, *logged.mutable_decision_id());
    *logged.mutable_time() = ToTimestamp(time);
    logged.set_module(decision.module());
    if (const uint32_t trial = decision.assignment().trial(); trial != 0) {
      const v1::ExperimentConfig& experiment = state_.lineup().trials().At(trial).experiment();
      logged.set_experiment(experiment.name());
      logged.set_arm(experiment.arms(static_cast<int>(decision.assignment().arm())).name());
    }
    logged.set_user_id(decision.user_id());
    logged.set_session_id(decision.session_id());
    AddContext(decision, logged);
    if (const Item* item = state_.items().Find(decision.context_item()))
      logged.set_context_item_id(item->fields().id());
    for (const ItemKey item : decision.items()) {
      v1::LoggedSlot& slot = *logged.add_slots();
      slot.set_item_id(state_.items().Find(item)->fields().id());
      slot.set_slot(logged.slots_size());
      slot.set_impressions(decision.awaits_impressions() ? 0 : 1);
    }
    for (const stored::ShownVariant& variant : decision.variants()) {
      v1::LoggedSlot& slot = *logged.mutable_slots(static_cast<int>(variant.slot()));
      slot.set_variant_id(variant.id());
      slot.set_variant_probability(Widen(variant.chances(static_cast<int>(variant.place()))));
    }
    logged.set_awaits_impressions(decision.awaits_impressions());
    logged.set_cacheable(decision.cacheable());
    return logged.ByteSizeLong();
  }

  void AddContext(const stored::Decision& decision, v1::LoggedDecision& logged) const {
    const stored::Context& context = decision.context();
    const Strings& levels = state_.lineup()
                                .At(decision.module(), decision.branch())
                                .settings()
                                .config.model()
                                .segments();
    if (context.trained_version() == 0) *logged.mutable_user_factors() = context.factors();
    for (int i = 0; i < context.attribute_names_size(); ++i) {
      absl::string_view value = context.attribute_values(i);
      // A segment is stored as its whole path.
      if (i < levels.size() && levels[i] == context.attribute_names(i))
        absl::ConsumePrefix(&value, (i > 0 ? context.attribute_values(i - 1) : "") + "/");
      (*logged.mutable_attributes())[context.attribute_names(i)] = std::string(value);
    }
    for (int i = 0; i < context.breakdown_names_size(); ++i)
      (*logged.mutable_attributes())[context.breakdown_names(i)] = context.breakdown_values(i);
    for (int i = 0; i < context.feature_names_size(); ++i)
      (*logged.mutable_features())[context.feature_names(i)] = Widen(context.feature_values(i));
  }

  size_t Add(const stored::Probabilities& probabilities) {
    v1::LoggedProbabilities& logged = *response_.add_probabilities();
    logged.set_decision_number(probabilities.decision());
    for (const float chance : probabilities.chances()) logged.add_probabilities(Widen(chance));
    for (const float ctr : probabilities.ctrs()) logged.add_ctrs(Widen(ctr));
    VisitRuns(probabilities.candidate_runs(), [&](ItemNumber item) {
      logged.add_candidate_ids(state_.items().AtNumber(item).fields().id());
    });
    logged.set_sample_share(probabilities.share());
    return logged.ByteSizeLong();
  }

  size_t Add(const stored::Events& events) {
    if (events.decision() == 0 || !Wants(events.module())) return 0;
    size_t bytes = 0;
    for (const stored::Event& event : events.events()) {
      if (event.no_learning()) continue;
      v1::LoggedOutcome& logged = *response_.add_outcomes();
      logged.set_decision_number(events.decision());
      logged.set_slot(static_cast<int>(event.slot()) + 1);
      logged.set_type(event.type());
      *logged.mutable_time() = ToTimestamp(event.time());
      logged.set_value(event.value());
      logged.set_raises_earlier(event.raises_earlier());
      bytes += logged.ByteSizeLong();
    }
    return bytes;
  }

  const v1::ReadLogRequest& request_;
  v1::ReadLogResponse& response_;
  const State& state_;
  const DecisionIds& ids_;
};

}  // namespace

absl::Status ReadLogPage(const v1::ReadLogRequest& request, v1::ReadLogResponse& response,
                         const State& state, Journal& journal, const DecisionIds& ids) {
  LEDE_RETURN_IF_ERROR(CheckTime("start_time", request.start_time()));
  LEDE_RETURN_IF_ERROR(CheckTime("end_time", request.end_time()));
  if (!v1::ReadLogRequest::Part_IsValid(request.part()))
    return Invalid("part is an unknown number: give the value by name");
  if (!request.module().empty() && !state.lineup().HasEverServed(request.module()))
    return NoSuchModule(state.config(), request.module());
  const Position start =
      journal.StartOf(request.has_start_time() ? ToMicros(request.start_time()) : -kForever);
  Stretch stretch{start, start, PositionOf(journal.next_group())};
  if (!request.page_token().empty()) {
    LEDE_ASSIGN_OR_RETURN(stretch, Stretch::Of(request.page_token()));
  }

  Translator translator(request, response, state, ids);
  size_t bytes = 0;
  size_t pages = 0;
  const auto has_room = [&] { return bytes < kMaxReplyBytes && pages < kMaxPagesScanned; };
  LEDE_RETURN_IF_ERROR(journal.Scan(
      stretch.next,
      [&](Position position, std::span<const stored::Record* const> records) {
        for (size_t i = 0; i < records.size() && has_room(); ++i, ++position) {
          if (position < stretch.next) continue;
          if (position < stretch.end) bytes += translator.Add(*records[i], position);
          stretch.next = position + 1;
          Pace();
        }
        ++pages;
      },
      [&] { return has_room() && stretch.next < stretch.end; }));
  if (!has_room() && stretch.next < stretch.end) response.set_next_page_token(stretch.Token());
  response.set_restart_token(Stretch{stretch.start, stretch.start, stretch.end}.Token());
  return absl::OkStatus();
}

}  // namespace lede
