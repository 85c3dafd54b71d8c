#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "formats/field_setter.h"
#include "formats/row_sink.h"

namespace lede {

struct ColumnOptions {
  // Each FIELD=HEADER.
  std::vector<std::string> columns;
  // Each FIELD=VALUE, given to every row.
  std::vector<std::string> constants;
  // Headers to leave out.
  std::vector<std::string> ignored;
  ValueOptions values;
};

// Decides which fields the columns of a table, or the keys of JSON objects, go to. A column that
// is no field is kept in the message's `attributes`, with a note.
class ColumnMap {
 public:
  struct Target {
    FieldSetter setter;
    // A list may be spread over numbered columns. Apply targets in order of this number.
    int position = 0;
  };

  // All arguments must outlive the map.
  static absl::StatusOr<ColumnMap> Create(const google::protobuf::Message& prototype,
                                          const ColumnOptions& options, RowSink& sink);

  // None for a column that is ignored. The result lives as long as the map.
  absl::StatusOr<const std::vector<Target>*> TargetsOf(const std::string& header);
  // Whether the column goes to the field. Makes no note.
  bool Feeds(absl::string_view header, absl::string_view field) const;

  // Refuses a FIELD=HEADER whose header TargetsOf has not been given.
  absl::Status CheckColumnsFound() const;
  // The header that was named for a field, or else the field's name.
  std::string HeaderOf(absl::string_view field) const;

  // What is to be merged into every row.
  const google::protobuf::Message& constants() const { return *constants_; }

 private:
  struct Column {
    FieldSetter setter;
    std::string header;
  };

  ColumnMap(const google::protobuf::Message& prototype, const ColumnOptions& options, RowSink& sink)
      : options_(&options), sink_(&sink), constants_(prototype.New()) {}

  absl::StatusOr<Column> ParseAssignment(absl::string_view flag, absl::string_view text) const;
  std::optional<Target> FieldNamed(absl::string_view name) const;
  std::vector<Target> FieldsOf(absl::string_view header) const;

  const ColumnOptions* options_;
  RowSink* sink_;
  std::unique_ptr<google::protobuf::Message> constants_;
  std::vector<Column> named_columns_;
  absl::node_hash_map<std::string, std::vector<Target>> targets_;
};

}  // namespace lede
