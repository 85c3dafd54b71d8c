#include "cli/newsletter.h"

#include <iostream>
#include <random>

#include "absl/container/flat_hash_set.h"
#include "base/checks.h"
#include "base/status.h"
#include "cli/progress_bar.h"
#include "formats/json.h"
#include "formats/rows.h"

namespace lede {
namespace {

// Large enough for the daemon to give way to live requests, and small enough to encode quickly.
constexpr size_t kListsPerCall = 100;

// Gathers the readers' ids, each once, so that a bad file is refused before any list is counted.
class Readers final : public RowSink {
 public:
  absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) override {
    const std::string& id = static_cast<const v1::User&>(*row).id();
    if (const absl::Status status = CheckId("id", id); !status.ok())
      return Refuse(line, status.message());
    if (seen_.insert(id).second) ids.push_back(id);
    return absl::OkStatus();
  }
  absl::Status Refuse(int64_t line, absl::string_view reason) override {
    return Invalid("line ", line, ": ", reason);
  }
  void Note(absl::string_view /*text*/) override {}

  std::vector<std::string> ids;

 private:
  absl::flat_hash_set<std::string> seen_;
};

absl::StatusOr<std::vector<std::string>> ReadersInFile(const std::string& path) {
  Readers readers;
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Input> input, Input::Open(path));
  LEDE_RETURN_IF_ERROR(
      ReadRows(*input, {&v1::UpsertUsersRequest::default_instance(), {"id"}}, {}, readers));
  return std::move(readers.ids);
}

absl::StatusOr<std::vector<std::string>> StoredUsers(const Client& client) {
  std::vector<std::string> ids;
  v1::ListUsersRequest request;
  request.set_page_size(kListsPerCall);
  do {
    LEDE_ASSIGN_OR_RETURN(const v1::ListUsersResponse page, client.Call(request));
    for (const v1::User& user : page.users()) ids.push_back(user.id());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return ids;
}

void PrintList(const std::string& user_id, const v1::RecommendResponse& list) {
  v1::RecommendRequest reader;
  reader.set_user_id(user_id);
  std::string line = ToJson(reader, JsonZeros::kOmit);
  line.back() = ',';
  std::cout << line << ToJson(list, JsonZeros::kPrint).substr(1) << '\n';
}

}  // namespace

absl::Status PrintNewsletter(const NewsletterOptions& options) {
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  const auto ids = options.path.empty() ? StoredUsers(client) : ReadersInFile(options.path);
  if (!ids.ok())
    return {ids.status().code(), absl::StrCat(options.path.empty() ? "users" : options.path, ": ",
                                              ids.status().message())};
  if (ids->empty())
    return Invalid("there are no readers: import some users, or name a file with their ids");

  const std::string run = absl::StrCat(std::random_device()(), "-", std::random_device()(), "-");
  v1::GetItemStatsRequest stats;
  stats.set_module(options.module);
  stats.add_item_ids("any");
  ProgressBar bar;
  for (size_t first = 0; first < ids->size(); first += kListsPerCall) {
    v1::BatchRecommendRequest batch;
    for (size_t i = first; i < std::min(first + kListsPerCall, ids->size()); ++i) {
      v1::RecommendRequest& request = *batch.add_requests();
      request.set_module(options.module);
      request.set_count(options.count);
      request.set_user_id((*ids)[i]);
      request.set_request_id(absl::StrCat(run, i));
      request.set_dry_run(options.dry_run);
    }
    LEDE_ASSIGN_OR_RETURN(const v1::BatchRecommendResponse lists, client.Call(batch));
    // A small batch is answered before it is journaled, and statistics only after.
    if (batch.requests_size() < int{kListsPerCall})
      LEDE_RETURN_IF_ERROR(client.Call(stats).status());
    for (int i = 0; i < lists.responses_size(); ++i) {
      if (lists.responses(i).has_error()) return Invalid(lists.responses(i).error().message());
      PrintList(batch.requests(i).user_id(), lists.responses(i));
    }
    if (!std::cout.flush()) return absl::DataLossError("cannot write to standard output");
    bar.Update(static_cast<int64_t>(first),
               static_cast<double>(first) / static_cast<double>(ids->size()));
  }
  return absl::OkStatus();
}

}  // namespace lede
