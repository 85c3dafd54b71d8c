#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "cli/client.h"
#include "cli/import_report.h"
#include "formats/event_ids.h"
#include "formats/row_sink.h"

namespace lede {

// Sends rows in batches, and reports each row's outcome in the file's order. One batch is with the
// server while the next is read; with more, a retry could put an earlier row after a later one.
class Uploader : public RowSink {
 public:
  // `request` is an UpsertItemsRequest, UpsertUsersRequest or FeedbackRequest. With no client, rows
  // are printed as JSON Lines instead. All must outlive the uploader.
  Uploader(const google::protobuf::Message& request, const Client* client, ImportReport& report);

  absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) override;
  absl::Status Refuse(int64_t line, absl::string_view reason) override;
  void Note(absl::string_view text) override { report_.Note(text); }

  // Sends what is left and waits for it. Once a batch has failed, only returns that error.
  absl::Status Finish();

  struct Row {
    int64_t line;
    RowOutcome outcome = RowOutcome::kAccepted;
    std::string reason;
  };

 private:
  void NoteRepeatedId(int64_t line, const google::protobuf::Message& row);
  absl::Status SendBatch();
  absl::Status AwaitBatch();

  const Client* client_;
  ImportReport& report_;
  EventIds event_ids_;
  // Of items or users, until one repeats. Null for events.
  const google::protobuf::FieldDescriptor* id_field_;
  absl::flat_hash_set<uint64_t> id_hashes_;
  // The rows not yet sent. Those not refused are in the request.
  std::vector<Row> rows_;
  std::unique_ptr<google::protobuf::Message> request_;
  size_t request_bytes_ = 0;
  std::future<absl::StatusOr<std::vector<Row>>> in_flight_;
  absl::Status failure_;
};

}  // namespace lede
