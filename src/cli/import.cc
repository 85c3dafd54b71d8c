#include "cli/import.h"

#include <iostream>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/status.h"
#include "cli/download.h"
#include "cli/import_uploader.h"
#include "cli/terminal.h"

namespace lede {
namespace {

RowType TypeOf(absl::string_view kind) {
  if (kind == "users") return {&v1::UpsertUsersRequest::default_instance(), {"id"}};
  if (kind == "events") return {&v1::FeedbackRequest::default_instance(), {"item_id", "type"}};
  return {&v1::UpsertItemsRequest::default_instance(), {"id"}};
}

bool IsUrl(absl::string_view path) { return absl::StrContains(path, "://"); }

// Refuses flags that would do nothing, and turns the rest into the readers' options.
absl::Status ResolveFlags(ImportOptions& options) {
  const bool is_feed = options.kind == "feed";
  if (!options.pools.empty() && !is_feed && options.kind != "items") {
    return Invalid("--pool is for items and feeds");
  }
  if (is_feed && !(options.rows.columns.empty() && options.rows.ignored.empty())) {
    return Invalid("a feed has no columns, so --column and --ignore do not apply");
  }
  if (!is_feed && (options.feed.id_prefix || !options.feed.base_url.empty())) {
    return Invalid("--id-prefix and --base-url are for feeds");
  }
  if (options.every_seconds > 0 && (!is_feed || options.path == "-"))
    return Invalid("--every is for a feed in a file or at a URL");
  if (!is_feed && IsUrl(options.path)) {
    return Invalid("only feeds are fetched; for others, use: curl -fsSL URL | lede import ",
                   options.kind, " -");
  }
  if (!absl::LoadTimeZone(options.time_zone, &options.rows.values.dates.zone)) {
    return Invalid("--timezone ", Quote(options.time_zone),
                   " is unknown; give a name such as Europe/Paris");
  }
  for (const std::string& pool : options.pools) options.rows.constants.push_back("pools=" + pool);
  return absl::OkStatus();
}

absl::Status InFile(absl::string_view name, const absl::Status& status) {
  return {status.code(), absl::StrCat(name, ": ", status.message())};
}

// Returns the first refusal, or an empty string.
absl::StatusOr<std::string> Send(Input& input, const std::string& name,
                                 const ImportOptions& options) {
  std::optional<Client> client;
  if (!options.dry_run) {
    LEDE_ASSIGN_OR_RETURN(client, Client::Connect(options.client));
  }

  const RowType type = TypeOf(options.kind);
  ImportReport report(name, input, options.listed_errors);
  Uploader uploader(*type.batch, client ? &*client : nullptr, report);
  const bool is_feed = options.kind == "feed";
  const absl::Status read = is_feed ? ReadFeed(input, options.rows, options.feed, uploader)
                                    : ReadRows(input, type, options.rows, uploader);
  const absl::Status sent = uploader.Finish();

  if (report.rows() == 0 && read.ok() && sent.ok()) report.Note("the file has no rows");
  const std::string summary = report.Finish(is_feed ? "item" : absl::StripSuffix(options.kind, "s"),
                                            options.dry_run ? "read" : "imported");
  if (report.rows() > 0 || (read.ok() && sent.ok())) {
    (options.dry_run ? std::cerr : std::cout) << summary << std::endl;
  }
  if (!sent.ok()) {
    return absl::Status(sent.code(),
                        absl::StrCat(sent.message(), "; rows after line ", report.last_line(),
                                     " may be missing, and it is safe to import the file again"));
  }
  if (!read.ok()) return InFile(name, read);
  if (!std::cout.flush()) return absl::DataLossError("cannot write to standard output");
  return report.first_refusal();
}

// `conditions` are those of the last download that reached the daemon.
absl::StatusOr<std::string> ImportOnce(ImportOptions options,
                                       std::vector<std::string>& conditions) {
  options.feed.now = absl::Now();
  if (!IsUrl(options.path)) {
    const std::string name = options.path == "-" ? "standard input" : options.path;
    const auto input = Input::Open(options.path);
    if (!input.ok()) return InFile(name, input.status());
    return Send(**input, name, options);
  }
  const std::string name = WithoutSecrets(options.path);
  const absl::StatusOr<Download> download = Fetch(options.path, conditions);
  if (!download.ok()) return InFile(name, download.status());
  if (!download->is_changed) return "";
  if (options.feed.base_url.empty()) options.feed.base_url = download->url;
  LEDE_ASSIGN_OR_RETURN(std::string refusal, Send(*Input::OfBytes(download->body), name, options));
  conditions = download->conditions;
  return refusal;
}

}  // namespace

absl::Status Import(ImportOptions options) {
  LEDE_RETURN_IF_ERROR(ResolveFlags(options));
  std::vector<std::string> conditions;
  LEDE_ASSIGN_OR_RETURN(const std::string refusal, ImportOnce(options, conditions));
  while (options.every_seconds > 0) {
    absl::SleepFor(absl::Seconds(options.every_seconds));
    if (const absl::Status status = ImportOnce(options, conditions).status(); !status.ok()) {
      std::cerr << "lede: " << Printable(status.message()) << "; trying again later\n";
    }
  }
  if (refusal.empty()) return absl::OkStatus();
  return Invalid("fix the refused rows and import again, starting with ", refusal);
}

}  // namespace lede
