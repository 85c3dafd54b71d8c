#include "cli/import_uploader.h"

#include <iostream>
#include <utility>

#include "base/checks.h"
#include "base/hash.h"
#include "base/status.h"
#include "formats/json.h"

namespace lede {
namespace {

using google::protobuf::DynamicCastToGenerated;
using google::protobuf::Message;
using Rows = std::vector<Uploader::Row>;

// Together these stay under the 4 MiB that gRPC servers and proxies take by default.
constexpr size_t kBatchBytes = size_t{2} << 20;
constexpr size_t kMaxRowBytes = size_t{1} << 20;

RowOutcome OutcomeOf(const v1::WriteResult& result) {
  if (result.outcome() == v1::WriteResult::ACCEPTED) return RowOutcome::kAccepted;
  return result.outcome() == v1::WriteResult::STALE ? RowOutcome::kStale : RowOutcome::kRefused;
}

RowOutcome OutcomeOf(const v1::EventResult& result) {
  if (result.outcome() == v1::EventResult::ACCEPTED) return RowOutcome::kAccepted;
  return result.outcome() == v1::EventResult::DUPLICATE ? RowOutcome::kDuplicate
                                                        : RowOutcome::kRefused;
}

template <typename Response>
absl::StatusOr<Rows> WithResults(Rows rows, const absl::StatusOr<Response>& response) {
  if (!response.ok()) return response.status();
  auto result = response->results().begin();
  for (Uploader::Row& row : rows) {
    if (row.outcome == RowOutcome::kRefused) continue;
    if (result == response->results().end()) {
      return absl::InternalError("the server answered fewer rows than it was sent");
    }
    row.outcome = OutcomeOf(*result);
    if (row.outcome == RowOutcome::kRefused) row.reason = result->reason();
    ++result;
  }
  return rows;
}

absl::StatusOr<Rows> Send(const Client* client, std::unique_ptr<Message> request, Rows rows) {
  if (client == nullptr) return rows;
  if (const auto* items = DynamicCastToGenerated<v1::UpsertItemsRequest>(request.get())) {
    return WithResults(std::move(rows), client->Call(*items));
  }
  if (const auto* users = DynamicCastToGenerated<v1::UpsertUsersRequest>(request.get())) {
    return WithResults(std::move(rows), client->Call(*users));
  }
  return WithResults(std::move(rows), client->Call(dynamic_cast<v1::FeedbackRequest&>(*request)));
}

}  // namespace

Uploader::Uploader(const Message& request, const Client* client, ImportReport& report)
    : client_(client),
      report_(report),
      id_field_(request.GetDescriptor()->field(0)->message_type()->FindFieldByName("id")),
      request_(request.New()) {}

absl::Status Uploader::Accept(int64_t line, std::unique_ptr<Message> row) {
  if (auto* event = DynamicCastToGenerated<v1::Event>(row.get())) event_ids_.Assign(*event);
  const size_t bytes = row->ByteSizeLong();
  if (bytes > kMaxRowBytes) {
    return Refuse(line, absl::StrCat("the row has ", bytes, " bytes; shorten it to 1 MiB"));
  }
  if (id_field_ != nullptr) NoteRepeatedId(line, *row);
  if (client_ == nullptr) std::cout << ToJson(*row, JsonZeros::kOmit) << '\n';
  request_->GetReflection()->AddAllocatedMessage(
      request_.get(), request_->GetDescriptor()->field(0), row.release());
  request_bytes_ += bytes;
  rows_.push_back({line});
  return rows_.size() < kMaxEntries && request_bytes_ < kBatchBytes ? absl::OkStatus()
                                                                    : SendBatch();
}

absl::Status Uploader::Refuse(int64_t line, absl::string_view reason) {
  rows_.push_back({line, RowOutcome::kRefused, std::string(reason)});
  return rows_.size() < kMaxEntries ? absl::OkStatus() : SendBatch();
}

// The usual cause is the wrong column, and the summary alone would hide the overwritten rows.
void Uploader::NoteRepeatedId(int64_t line, const Message& row) {
  const std::string id = row.GetReflection()->GetString(row, id_field_);
  if (id.empty() || id_hashes_.insert(StableHash(id)).second) return;
  Note(absl::StrCat("line ", line, " is the first to repeat an id, ", Quote(id),
                    "; rows with one id are merged, and later values win"));
  id_field_ = nullptr;
  id_hashes_ = {};
}

absl::Status Uploader::SendBatch() {
  LEDE_RETURN_IF_ERROR(AwaitBatch());
  if (rows_.empty()) return absl::OkStatus();
  std::unique_ptr<Message> request(request_->New());
  request.swap(request_);
  request_bytes_ = 0;
  in_flight_ =
      std::async(std::launch::async, Send, client_, std::move(request), std::exchange(rows_, {}));
  return absl::OkStatus();
}

absl::Status Uploader::AwaitBatch() {
  if (!in_flight_.valid()) return failure_;
  const absl::StatusOr<Rows> rows = in_flight_.get();
  if (!rows.ok()) return failure_ = rows.status();
  for (const Row& row : *rows) report_.Record(row.line, row.outcome, row.reason);
  report_.ShowProgress();
  return absl::OkStatus();
}

absl::Status Uploader::Finish() {
  LEDE_RETURN_IF_ERROR(SendBatch());
  return AwaitBatch();
}

}  // namespace lede
