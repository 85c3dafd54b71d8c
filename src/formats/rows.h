#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "formats/column_map.h"
#include "formats/input.h"
#include "formats/row_sink.h"
#include "formats/table_reader.h"

namespace lede {

struct RowType {
  // A message whose only field is the list of rows, such as UpsertItemsRequest. The rows' type has
  // a map of strings named `attributes`.
  const google::protobuf::Message* batch;
  // Fields that a table must supply. The first one's column marks the header row.
  std::vector<std::string> required_fields;
};

struct RowOptions : ColumnOptions {
  Quoting quoting = Quoting::kAuto;
};

// Streams a table or JSON Lines, told apart by their first character, into messages. A bad row
// goes to the sink; an error means that the file as a whole, or the rest of it, cannot be read.
absl::Status ReadRows(Input& input, const RowType& type, const RowOptions& options, RowSink& sink);

}  // namespace lede
