#include "engine/writes.h"

#include "base/checks.h"
#include "base/pace.h"
#include "base/status.h"
#include "catalog/upsert.h"
#include "catalog/user_profile.h"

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

absl::Status CheckMerge(const v1::UserMerge& merge) {
  LEDE_RETURN_IF_ERROR(CheckId("user_id", merge.user_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("from_session_id", merge.from_session_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("from_user_id", merge.from_user_id()));
  if (merge.from_session_id().empty() == merge.from_user_id().empty()) {
    return Invalid("give one of from_session_id and from_user_id");
  }
  if (merge.from_user_id() == merge.user_id())
    return Invalid("from_user_id is user_id: name another reader");
  return absl::OkStatus();
}

absl::Status AddMerge(const v1::UserMerge& merge, const ReaderTable& readers,
                      stored::Merges& merges) {
  LEDE_RETURN_IF_ERROR(CheckMerge(merge));
  const stored::Reader from = readers.Export({merge.from_user_id(), merge.from_session_id()});
  if (from.ByteSizeLong() == 0) return absl::OkStatus();
  stored::Reader merged = readers.Export({.user_id = merge.user_id()});
  AbsorbProfile(from, merged);
  if (const absl::Status whole = CheckWholeUser(UserOf(merged)); !whole.ok()) {
    return Invalid("with those of both readers, ", whole.message());
  }
  stored::Merges::Merge& added = *merges.add_merges();
  *added.mutable_ids() = merge;
  from.SerializeToString(added.mutable_from());
  return absl::OkStatus();
}

}  // namespace

absl::Status Write(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                   const State& /*state*/, Turn& turn) {
  return turn.Admit(request, response);
}

absl::Status Write(const v1::UpsertItemsRequest& request, v1::UpsertItemsResponse& response,
                   const State& state, Turn& turn) {
  stored::Record record;
  return WriteEntries(
      request.items(), [&](const v1::Item& item) { return CheckItem(item, state.config()); },
      record, *record.mutable_upsert_items()->mutable_items(), *response.mutable_results(), turn);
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
      request.users(), [&](const v1::User& user) { return CheckUser(user, state.config()); },
      record, *record.mutable_upsert_users()->mutable_users(), *response.mutable_results(), turn);
}

absl::Status Write(const v1::DeleteUsersRequest& request, v1::DeleteUsersResponse& response,
                   const State& /*state*/, Turn& turn) {
  stored::Record record;
  return WriteEntries(request.ids(), CheckDeletedId, record,
                      *record.mutable_delete_users()->mutable_ids(), *response.mutable_results(),
                      turn);
}

absl::Status Write(const v1::MergeUsersRequest& request, v1::MergeUsersResponse& response,
                   const State& state, Turn& turn) {
  stored::Record record;
  // Readers are taken as they were before the call, so one cannot both gain and go in it.
  absl::flat_hash_set<absl::string_view> accounts;
  for (const v1::UserMerge& merge : request.merges()) accounts.insert(merge.user_id());
  for (const v1::UserMerge& merge : request.merges()) {
    const bool is_chained = !merge.from_user_id().empty() &&
                            merge.from_user_id() != merge.user_id() &&
                            accounts.contains(merge.from_user_id());
    SetResult(is_chained
                  ? Invalid("from_user_id is another merge's user_id: send it in a later call")
                  : AddMerge(merge, state.readers(), *record.mutable_merges()),
              *response.add_results());
    Pace();
  }
  if (!record.merges().merges().empty()) turn.Append(record, nullptr);
  return absl::OkStatus();
}

}  // namespace lede
