#include "engine/writes.h"

#include "base/checks.h"
#include "base/pace.h"
#include "base/status.h"
#include "catalog/upsert.h"

namespace lede {
namespace {

using google::protobuf::RepeatedPtrField;

void SetResult(const absl::Status& status, v1::WriteResult& result) {
  if (status.ok()) {
    result.set_outcome(v1::WriteResult::ACCEPTED);
    return;
  }
  result.set_outcome(absl::IsFailedPrecondition(status) ? v1::WriteResult::STALE
                                                        : v1::WriteResult::INVALID);
  result.set_reason(std::string(status.message()));
}

// Copies the entries that pass `check` to `journaled`, which is part of `record`.
template <typename Entry, typename Check>
absl::Status WriteEntries(const RepeatedPtrField<Entry>& entries, const Check& check,
                          stored::Record& record, RepeatedPtrField<Entry>& journaled,
                          RepeatedPtrField<v1::WriteResult>& results, Turn& turn) {
  std::vector<v1::WriteResult*> pending;
  for (const Entry& entry : entries) {
    if (const absl::Status status = check(entry); !status.ok()) {
      SetResult(status, *results.Add());
      continue;
    }
    Entry& copy = *journaled.Add() = entry;
    // A field from a newer client must not start to mean something when a newer lede replays it.
    if constexpr (!std::is_same_v<Entry, std::string>) copy.DiscardUnknownFields();
    pending.push_back(results.Add());
    Pace();
  }
  if (pending.empty()) return absl::OkStatus();
  turn.Append(record, [pending = std::move(pending)](const std::vector<absl::Status>& applied) {
    for (size_t i = 0; i < pending.size(); ++i) SetResult(applied[i], *pending[i]);
  });
  return absl::OkStatus();
}

absl::Status CheckDeletedId(const std::string& id) { return CheckId("id", id); }

}  // namespace

absl::Status Write(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                   const State& /*state*/, Turn& turn) {
  return turn.Admit(request, response);
}

absl::Status Write(const v1::UpsertItemsRequest& request, v1::UpsertItemsResponse& response,
                   const State& /*state*/, Turn& turn) {
  stored::Record record;
  return WriteEntries(request.items(), CheckItem, record,
                      *record.mutable_upsert_items()->mutable_items(), *response.mutable_results(),
                      turn);
}

absl::Status Write(const v1::DeleteItemsRequest& request, v1::DeleteItemsResponse& response,
                   const State& /*state*/, Turn& turn) {
  LEDE_RETURN_IF_ERROR(CheckTime("update_time", request.update_time()));
  stored::Record record;
  v1::DeleteItemsRequest& journaled = *record.mutable_delete_items();
  if (request.has_update_time()) *journaled.mutable_update_time() = request.update_time();
  return WriteEntries(request.ids(), CheckDeletedId, record, *journaled.mutable_ids(),
                      *response.mutable_results(), turn);
}

absl::Status Write(const v1::UpsertUsersRequest& request, v1::UpsertUsersResponse& response,
                   const State& state, Turn& turn) {
  stored::Record record;
  return WriteEntries(
      request.users(),
      [&](const v1::User& user) { return CheckUser(user, state.config().factor_count()); }, record,
      *record.mutable_upsert_users()->mutable_users(), *response.mutable_results(), turn);
}

absl::Status Write(const v1::DeleteUsersRequest& request, v1::DeleteUsersResponse& response,
                   const State& /*state*/, Turn& turn) {
  stored::Record record;
  return WriteEntries(request.ids(), CheckDeletedId, record,
                      *record.mutable_delete_users()->mutable_ids(), *response.mutable_results(),
                      turn);
}

}  // namespace lede
