#include "cli/export.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/micros.h"
#include "base/status.h"
#include "cli/progress_bar.h"
#include "eval/joined_log.h"
#include "formats/json.h"
#include "lede/random.h"

namespace lede {
namespace {

constexpr Micros kUsualClickWindow = 30 * kMinute;

absl::Status ParseMoment(absl::string_view flag, absl::string_view text,
                         google::protobuf::Timestamp& time) {
  absl::Duration ago;
  double days = 0;
  absl::StatusOr<absl::Time> moment;
  if (absl::EndsWith(text, "d") && absl::SimpleAtod(absl::StripSuffix(text, "d"), &days)) {
    moment = absl::Now() - days * absl::Hours(24);
  } else {
    moment = absl::ParseDuration(text, &ago) ? absl::Now() - ago : ParseDate(text);
  }
  if (!moment.ok()) {
    return Invalid(flag, " takes a date like 2024-03-15T09:30:00Z, or an age like 30m, 12h or 7d");
  }
  time = ToTimestamp(absl::ToUnixMicros(*moment));
  return CheckTime(flag, time);
}

absl::StatusOr<v1::ReadLogRequest> StretchOf(const ExportOptions& options) {
  v1::ReadLogRequest stretch;
  stretch.set_module(options.module);
  if (!options.since.empty()) {
    LEDE_RETURN_IF_ERROR(ParseMoment("--since", options.since, *stretch.mutable_start_time()));
  }
  if (options.until.empty()) return stretch;
  LEDE_RETURN_IF_ERROR(ParseMoment("--until", options.until, *stretch.mutable_end_time()));
  if (stretch.has_start_time() && ToMicros(stretch.start_time()) >= ToMicros(stretch.end_time())) {
    return Invalid("--since must be earlier than --until");
  }
  return stretch;
}

LogFormat FormatOf(const ExportOptions& options) {
  if (options.format) return *options.format;
  const absl::string_view name = absl::StripSuffix(options.path, ".gz");
  if (absl::EndsWithIgnoreCase(name, ".csv")) return LogFormat::kOpenBandit;
  return absl::EndsWithIgnoreCase(name, ".dsjson") ? LogFormat::kDsjson : LogFormat::kJsonLines;
}

absl::Status WriteItems(const Client& client, Output& output) {
  v1::ListItemsRequest request;
  request.set_page_size(1000);
  do {
    LEDE_ASSIGN_OR_RETURN(const v1::ListItemsResponse page, client.Call(request));
    for (const v1::Item& item : page.items()) {
      LEDE_RETURN_IF_ERROR(output.Write(ToJson(item, JsonZeros::kOmit) + '\n'));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

struct Summary {
  void Add(const v1::LoggedDecision& decision) {
    ++written;
    recent += ToMicros(decision.time()) > settled_time ? 1 : 0;
    for (const v1::LoggedSlot& slot : decision.slots()) {
      impressions += slot.impressions();
      clicks += slot.clicks();
    }
    if (!HasProbabilities(decision)) return;
    ++with_probabilities;
    least_share = std::min(least_share, decision.sample_share());
    most_share = std::max(most_share, decision.sample_share());
  }

  void Print(LogFormat format, ProgressBar& bar) const {
    bar.PrintLine(absl::StrCat("Exported ", written, " decisions (", with_probabilities,
                               " with probabilities), ", impressions, " impressions and ", clicks,
                               " clicks."));
    if (left_out > 0) {
      bar.PrintLine(absl::StrCat("Left out ", left_out, " that are not in the sample with ",
                                 "probabilities: see journal.probabilities_per_second."));
    }
    if (format == LogFormat::kOpenBandit && least_share < most_share) {
      bar.PrintLine(
          "Busy times were sampled more thinly. In other tools, weigh each row by "
          "1 / sample_share, or export with --equal-weights.");
    }
    if (recent > 0) {
      bar.PrintLine(absl::StrCat(recent, " are under 30 minutes old, and may yet be clicked; ",
                                 "--until 30m leaves them out."));
    }
  }

  Micros settled_time = absl::ToUnixMicros(absl::Now()) - kUsualClickWindow;
  int64_t written = 0, with_probabilities = 0, left_out = 0, recent = 0, impressions = 0,
          clicks = 0;
  double least_share = 1, most_share = 0;
};

}  // namespace

absl::Status RunExport(const ExportOptions& options) {
  LEDE_ASSIGN_OR_RETURN(const v1::ReadLogRequest stretch, StretchOf(options));
  if (options.items_path == options.path) return Invalid("--items needs a file of its own");
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Output> output, Output::Open(options.path));
  std::unique_ptr<Output> items;
  if (!options.items_path.empty()) {
    LEDE_ASSIGN_OR_RETURN(items, Output::Open(options.items_path));
  }
  const auto source = [&](const v1::ReadLogRequest& request) { return client.Call(request); };
  LEDE_ASSIGN_OR_RETURN(const JoinedLog log, JoinedLog::Read(source, stretch));
  if (items) LEDE_RETURN_IF_ERROR(WriteItems(client, *items));

  const LogFormat format = FormatOf(options);
  const std::unique_ptr<DecisionWriter> writer = DecisionWriter::Open(*output, format);
  ProgressBar bar;
  Summary summary;
  const auto write = [&](const v1::LoggedDecision& decision) {
    summary.Add(decision);
    if (summary.written % 1024 == 0) bar.Update(summary.written, std::nullopt);
    return writer->Write(decision);
  };
  LEDE_RETURN_IF_ERROR(log.ForEach([&](const v1::LoggedDecision& decision) {
    const bool needs_probabilities = format != LogFormat::kJsonLines || options.equal_weights;
    const double toss = options.equal_weights ? Random(decision.number()).Uniform() : 0;
    if (needs_probabilities &&
        (!HasProbabilities(decision) || toss * decision.sample_share() >= log.least_share())) {
      ++summary.left_out;
      return absl::OkStatus();
    }
    if (!options.equal_weights) return write(decision);
    v1::LoggedDecision thinned = decision;
    thinned.set_sample_share(log.least_share());
    return write(thinned);
  }));
  LEDE_RETURN_IF_ERROR(writer->Finish());
  LEDE_RETURN_IF_ERROR(output->Commit());
  if (items) LEDE_RETURN_IF_ERROR(items->Commit());
  summary.Print(format, bar);
  return absl::OkStatus();
}

}  // namespace lede
