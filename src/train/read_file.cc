#include "train/read_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "formats/decision_log.h"

namespace lede {
namespace {

template <typename Message>
class Sink final : public RowSink {
 public:
  Sink(const DatasetOptions& options, const DatasetFile& file, const Input& input,
       absl::FunctionRef<absl::Status(Message&)> take)
      : options_(options), file_(file), input_(input), take_(take) {}

  absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) override {
    return Take(line, static_cast<Message&>(*row));
  }

  absl::Status Take(int64_t line, Message& row) {
    if (++taken_ % 4096 == 0) options_.progress(taken_, input_.share_read());
    const absl::Status status = take_(row);
    return status.ok() ? status : Refuse(line, status.message());
  }

  absl::Status Refuse(int64_t line, absl::string_view reason) override {
    const std::string refusal = absl::StrCat("line ", line, ": ", reason);
    if (!options_.skip_bad_rows) return Invalid(refusal, " (or pass --skip-bad-rows)");
    if (refused_++ == 0) first_refusal_ = refusal;
    return absl::OkStatus();
  }

  void Note(absl::string_view text) override {
    options_.note(absl::StrCat(NameOf(file_), ": ", text));
  }

  void Finish() {
    if (refused_ == 0) return;
    Note(absl::StrCat("bad rows left out: ", refused_, ", starting with ", first_refusal_));
  }

 private:
  const DatasetOptions& options_;
  const DatasetFile& file_;
  const Input& input_;
  absl::FunctionRef<absl::Status(Message&)> take_;
  int64_t taken_ = 0;
  int64_t refused_ = 0;
  std::string first_refusal_;
};

template <typename Message>
absl::Status ReadFile(const DatasetOptions& options, const DatasetFile& file,
                      absl::FunctionRef<absl::Status(Message&)> take, const auto& read) {
  if (file.path.empty()) return absl::OkStatus();
  const auto input = Input::Open(file.path);
  absl::Status status = input.status();
  if (status.ok()) {
    Sink<Message> sink(options, file, **input, take);
    status = read(**input, sink);
    sink.Finish();
  }
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(NameOf(file), ": ", status.message())};
}

absl::Status TakeDecision(int64_t line, const v1::LoggedDecision& decision, Sink<v1::Event>& sink) {
  v1::Event event;
  event.set_user_id(decision.user_id());
  event.set_session_id(decision.session_id());
  if (decision.has_time()) *event.mutable_time() = decision.time();
  *event.mutable_attributes() = decision.attributes();
  *event.mutable_features() = decision.features();
  *event.mutable_user_factors() = decision.user_factors();
  // A cached list was seen by others than its reader.
  if (decision.cacheable()) return absl::OkStatus();
  for (const v1::LoggedSlot& slot : decision.slots()) {
    if (slot.impressions() == 0 && slot.clicks() == 0) continue;
    event.set_item_id(slot.item_id());
    // Without its own impression, a click would be joined to an earlier one.
    event.set_type("impression");
    LEDE_RETURN_IF_ERROR(sink.Take(line, event));
    if (slot.clicks() == 0) continue;
    event.set_type("click");
    LEDE_RETURN_IF_ERROR(sink.Take(line, event));
  }
  return absl::OkStatus();
}

absl::Status ReadDecisions(Input& input, const DateOptions& dates, Sink<v1::Event>& sink) {
  LEDE_ASSIGN_OR_RETURN(const auto reader, DecisionReader::Open(input, std::nullopt, dates));
  for (v1::LoggedDecision decision;;) {
    LEDE_ASSIGN_OR_RETURN(const bool found, reader->Next(decision));
    if (!found) return absl::OkStatus();
    LEDE_RETURN_IF_ERROR(TakeDecision(input.line(), decision, sink));
  }
}

// The first row of lede's own export, of dsjson, or of Open Bandit's columns.
bool HasDecisions(absl::string_view start) {
  start = absl::StripLeadingAsciiWhitespace(start);
  start = start.substr(0, start.find('\n'));
  const auto has = [&](absl::string_view text) { return absl::StrContains(start, text); };
  return has("\"slots\":") || has("\"_multi\":") || (has("propensity_score") && has("click"));
}

}  // namespace

absl::Status ReadItems(const DatasetOptions& options,
                       absl::FunctionRef<absl::Status(v1::Item&)> take) {
  return ReadFile(options, options.items, take, [&](Input& input, RowSink& sink) {
    return ReadRows(input, {&v1::UpsertItemsRequest::default_instance(), {"id"}},
                    options.items.rows, sink);
  });
}

absl::Status ReadUsers(const DatasetOptions& options,
                       absl::FunctionRef<absl::Status(v1::User&)> take) {
  return ReadFile(options, options.users, take, [&](Input& input, RowSink& sink) {
    return ReadRows(input, {&v1::UpsertUsersRequest::default_instance(), {"id"}},
                    options.users.rows, sink);
  });
}

absl::Status ReadEvents(const DatasetOptions& options,
                        absl::FunctionRef<absl::Status(v1::Event&)> take) {
  return ReadFile(options, options.events, take, [&](Input& input, Sink<v1::Event>& sink) {
    LEDE_ASSIGN_OR_RETURN(const absl::string_view start, input.Peek());
    if (HasDecisions(start)) return ReadDecisions(input, options.events.rows.values.dates, sink);
    return ReadRows(input, {&v1::FeedbackRequest::default_instance(), {"item_id"}},
                    options.events.rows, sink);
  });
}

}  // namespace lede
