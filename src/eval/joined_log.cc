#include "eval/joined_log.h"

#include <algorithm>
#include <queue>
#include <utility>
#include <vector>

#include "base/big_endian.h"
#include "base/status.h"

namespace lede {
namespace {

// A sequel's record is its decision's number, a letter for its kind, and the message.
constexpr size_t kNumberBytes = 8;
constexpr char kProbabilities = 'p';
constexpr char kOutcome = 'o';

class Sorter {
 public:
  Sorter(std::deque<Spool>& runs, size_t most_bytes) : runs_(runs), most_bytes_(most_bytes) {}

  template <typename Sequel>
  absl::Status Add(char kind, const Sequel& sequel) {
    const size_t start = bytes_.size();
    (bytes_ += ToBigEndian(sequel.decision_number())) += kind;
    sequel.AppendToString(&bytes_);
    places_.push_back({sequel.decision_number(), start, bytes_.size() - start});
    return bytes_.size() + places_.size() * sizeof(Place) < most_bytes_ ? absl::OkStatus()
                                                                        : Spill();
  }

  absl::Status Spill() {
    std::ranges::stable_sort(places_, {}, &Place::number);
    Spool& run = runs_.emplace_back();
    for (const Place& place : places_) {
      LEDE_RETURN_IF_ERROR(run.Append(absl::string_view(bytes_).substr(place.start, place.size)));
    }
    bytes_.clear();
    places_.clear();
    return absl::OkStatus();
  }

 private:
  struct Place {
    uint64_t number;
    size_t start, size;
  };

  std::deque<Spool>& runs_;
  size_t most_bytes_;
  std::string bytes_;
  std::vector<Place> places_;
};

void Apply(v1::LoggedProbabilities& sequel, v1::LoggedDecision& decision) {
  for (int i = 0; i < decision.slots_size(); ++i) {
    v1::LoggedSlot& slot = *decision.mutable_slots(i);
    if (i < sequel.probabilities_size()) slot.set_probability(sequel.probabilities(i));
    if (i < sequel.ctrs_size()) slot.set_ctr(sequel.ctrs(i));
  }
  decision.mutable_candidate_ids()->Swap(sequel.mutable_candidate_ids());
  decision.set_sample_share(sequel.sample_share());
}

void Apply(const v1::LoggedOutcome& outcome, v1::LoggedDecision& decision) {
  if (outcome.slot() < 1 || outcome.slot() > decision.slots_size()) return;
  v1::LoggedSlot& slot = *decision.mutable_slots(outcome.slot() - 1);
  if (outcome.type() == "impression") {
    if (decision.awaits_impressions()) slot.set_impressions(slot.impressions() + 1);
  } else if (outcome.type() == "click") {
    slot.set_clicks(slot.clicks() + 1);
  } else {
    if (!outcome.raises_earlier()) ++(*slot.mutable_event_counts())[outcome.type()];
    if (outcome.value() != 0) (*slot.mutable_event_values())[outcome.type()] += outcome.value();
  }
}

class Merger {
 public:
  absl::Status Add(const Spool& run) {
    readers_.emplace_back(run);
    return Advance(readers_.size() - 1);
  }

  // Passes over the sequels of earlier decisions, which are not in the stretch.
  absl::Status Join(v1::LoggedDecision& decision) {
    for (v1::LoggedSlot& slot : *decision.mutable_slots()) {
      slot.set_impressions(decision.awaits_impressions() ? 0 : 1);
    }
    const std::string number = ToBigEndian(decision.number());
    while (!heads_.empty() && heads_.top().first.substr(0, kNumberBytes) <= number) {
      const auto [record, reader] = heads_.top();
      heads_.pop();
      if (record.substr(0, kNumberBytes) == number) {
        const absl::string_view message = record.substr(kNumberBytes + 1);
        LEDE_RETURN_IF_ERROR(record[kNumberBytes] == kOutcome
                                 ? ParseAndApply(message, outcome_, decision)
                                 : ParseAndApply(message, probabilities_, decision));
      }
      LEDE_RETURN_IF_ERROR(Advance(reader));
    }
    return absl::OkStatus();
  }

 private:
  using Head = std::pair<absl::string_view, size_t>;

  template <typename Sequel>
  static absl::Status ParseAndApply(absl::string_view bytes, Sequel& sequel,
                                    v1::LoggedDecision& decision) {
    if (!sequel.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      return absl::DataLossError("a temporary file was damaged");
    }
    Apply(sequel, decision);
    return absl::OkStatus();
  }

  absl::Status Advance(size_t reader) {
    absl::string_view record;
    LEDE_ASSIGN_OR_RETURN(const bool found, readers_[reader].Next(record));
    if (found) heads_.emplace(record, reader);
    return absl::OkStatus();
  }

  std::deque<Spool::Reader> readers_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
  v1::LoggedOutcome outcome_;
  v1::LoggedProbabilities probabilities_;
};

}  // namespace

absl::StatusOr<JoinedLog> JoinedLog::Read(Source source, v1::ReadLogRequest stretch,
                                          size_t sort_bytes) {
  JoinedLog log;
  Sorter sorter(log.runs_, sort_bytes);
  std::string restart_token;
  stretch.set_part(v1::ReadLogRequest::SEQUELS);
  do {
    LEDE_ASSIGN_OR_RETURN(const v1::ReadLogResponse page, source(stretch));
    for (const v1::LoggedProbabilities& sequel : page.probabilities()) {
      log.least_share_ = std::min(log.least_share_, sequel.sample_share());
      LEDE_RETURN_IF_ERROR(sorter.Add(kProbabilities, sequel));
    }
    for (const v1::LoggedOutcome& sequel : page.outcomes()) {
      LEDE_RETURN_IF_ERROR(sorter.Add(kOutcome, sequel));
    }
    if (restart_token.empty()) restart_token = page.restart_token();
    stretch.set_page_token(page.next_page_token());
  } while (!stretch.page_token().empty());
  LEDE_RETURN_IF_ERROR(sorter.Spill());
  stretch.set_part(v1::ReadLogRequest::DECISIONS);
  stretch.set_page_token(restart_token);
  log.source_ = std::move(source);
  log.stretch_ = std::move(stretch);
  return log;
}

absl::Status JoinedLog::ForEach(const Visitor& visit) const {
  Merger sequels;
  for (const Spool& run : runs_) LEDE_RETURN_IF_ERROR(sequels.Add(run));
  v1::ReadLogRequest request = stretch_;
  do {
    LEDE_ASSIGN_OR_RETURN(v1::ReadLogResponse page, source_(request));
    for (v1::LoggedDecision& decision : *page.mutable_decisions()) {
      LEDE_RETURN_IF_ERROR(sequels.Join(decision));
      LEDE_RETURN_IF_ERROR(visit(decision));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

}  // namespace lede
