#pragma once

#include "absl/status/status.h"
#include "formats/column_map.h"
#include "formats/input.h"
#include "formats/row_sink.h"

namespace lede {

// The JSON Lines half of ReadRows. Unless `batch` is null, lines that are exactly the API's JSON
// are parsed many at a time as that message, without consulting `columns`, which is much faster.
absl::Status ReadJsonLines(Input& input, const google::protobuf::Message* batch, ColumnMap& columns,
                           RowSink& sink);

}  // namespace lede
