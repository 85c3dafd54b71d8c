#include "formats/decision_log.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/checks.h"
#include "base/status.h"
#include "formats/log_codecs.h"

namespace lede {
namespace {

constexpr int kMaxImpressions = 1'000'000'000;
// Below this the square of a weight could overflow.
constexpr double kLeastChance = 1e-30;

absl::StatusOr<LogFormat> DetectFormat(Input& input) {
  LEDE_ASSIGN_OR_RETURN(absl::string_view start, input.Peek());
  start = absl::StripLeadingAsciiWhitespace(start);
  if (absl::StartsWith(start, "[")) {
    return Invalid("this is one JSON array, not an object on each line; convert it: jq -c '.[]'");
  }
  if (!absl::StartsWith(start, "{")) return LogFormat::kOpenBandit;
  // Within a string, the quote marks would have backslashes.
  const auto find = [&](absl::string_view key) { return start.find(key); };
  const size_t ours = find("\"slots\"");
  const size_t theirs = std::min({find("\"_multi\""), find("\"_label_"), find("\"_outcomes\"")});
  if (ours != theirs) return ours < theirs ? LogFormat::kJsonLines : LogFormat::kDsjson;
  return Invalid("this JSON has neither the \"slots\" of lede export nor the \"_multi\" of dsjson");
}

absl::Status CheckChance(absl::string_view field, double chance) {
  // Sums of floats may round to just over 1.
  if (chance >= kLeastChance && chance <= 1.00001) return absl::OkStatus();
  return Invalid(field, " is ", chance, ": give a number over 0, and at most 1");
}

absl::Status Complete(v1::LoggedDecision& decision) {
  LEDE_RETURN_IF_ERROR(CheckCount("slots", decision.slots_size(), kMaxSlots));
  for (int i = 0; i < decision.slots_size(); ++i) {
    v1::LoggedSlot& slot = *decision.mutable_slots(i);
    if (slot.item_id().empty()) return Invalid("item_id is empty");
    if (slot.slot() == 0) slot.set_slot(i + 1);
    if (slot.slot() < 1 || slot.slot() > kMaxSlots) {
      return Invalid("slot is ", slot.slot(), ": give a number from 1 to ", kMaxSlots);
    }
    if (slot.impressions() == 0 && !decision.awaits_impressions()) slot.set_impressions(1);
    if (slot.clicks() < 0 || slot.clicks() > slot.impressions() ||
        slot.impressions() > kMaxImpressions) {
      return Invalid("a slot has ", slot.clicks(), " clicks on ", slot.impressions(),
                     " impressions: give from 0 clicks to one for each");
    }
    if (!slot.has_probability()) continue;
    LEDE_RETURN_IF_ERROR(CheckChance("the probability", slot.probability()));
    if (decision.sample_share() == 0) decision.set_sample_share(1);
    LEDE_RETURN_IF_ERROR(CheckChance("the sample's share", decision.sample_share()));
  }
  return absl::OkStatus();
}

}  // namespace

std::map<std::string, LogFormat> LogFormats() {
  return {{"jsonl", LogFormat::kJsonLines},
          {"open-bandit", LogFormat::kOpenBandit},
          {"dsjson", LogFormat::kDsjson}};
}

bool HasProbabilities(const v1::LoggedDecision& decision) {
  return !decision.slots().empty() &&
         std::ranges::all_of(decision.slots(), &v1::LoggedSlot::has_probability);
}

absl::StatusOr<std::unique_ptr<DecisionReader>> DecisionReader::Open(
    Input& input, std::optional<LogFormat> format, const DateOptions& dates) {
  if (!format) {
    LEDE_ASSIGN_OR_RETURN(format, DetectFormat(input));
  }
  if (format == LogFormat::kOpenBandit) return NewOpenBanditReader(input, dates);
  return format == LogFormat::kDsjson ? NewDsjsonReader(input, dates) : NewJsonLinesReader(input);
}

absl::StatusOr<bool> DecisionReader::Next(v1::LoggedDecision& decision) {
  decision.Clear();
  const absl::StatusOr<bool> found = Read(decision);
  const absl::Status status = found.ok() ? Complete(decision) : found.status();
  if (status.ok()) return *found;
  return absl::Status(status.code(), absl::StrCat("line ", line_, ": ", status.message()));
}

std::unique_ptr<DecisionWriter> DecisionWriter::Open(Output& output, LogFormat format) {
  if (format == LogFormat::kOpenBandit) return NewOpenBanditWriter(output);
  return format == LogFormat::kDsjson ? NewDsjsonWriter(output) : NewJsonLinesWriter(output);
}

}  // namespace lede
