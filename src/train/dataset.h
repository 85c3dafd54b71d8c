#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/rows.h"
#include "lede/v1/catalog.pb.h"
#include "train/feature_table.h"
#include "train/row_file.h"

namespace lede {

// What a log's rows say.
enum class Responses : uint8_t {
  // Only what readers chose. Whatever else there was counts weakly against.
  kClicks,
  // Also what they were shown and passed over, at least half as often.
  kImpressions,
  kRatings,
};

// A log of events, with what is known of its readers and items. All but the rows is in memory.
struct Dataset {
  Responses responses = Responses::kClicks;
  bool has_times = true;
  // In no set order. An impression that was clicked is one row, of value 1.
  RowFile rows;

  // Includes those that only the users file has. A reader with no user_id is "session:" and their
  // session_id. Those with neither, but the same attributes and features, are one reader named "".
  std::vector<std::string> reader_ids;
  // From the users file and from the reader's first event.
  FeatureTable reader_features;

  // Includes those that only the items file has. They have no text, payload or embedding.
  std::vector<v1::Item> items;
  FeatureTable item_features;
};

struct DatasetFile {
  // "-" is standard input. Empty for no file.
  std::string path;
  RowOptions rows;
};

struct DatasetOptions {
  // As for `lede import`, except that an event with no type is a click. The events may also be the
  // decisions of `lede export`, in any of its formats.
  DatasetFile events;
  DatasetFile items;
  DatasetFile users;
  // Types of event to accept beside the built-in ones.
  std::vector<std::string> event_types;
  // Each event's value is a rating.
  bool ratings = false;
  // Leave out unreadable rows, with a note, rather than fail.
  bool skip_bad_rows = false;

  std::function<void(absl::string_view)> note = [](absl::string_view) {};
  // Events read so far, and the share of the file if that is known.
  std::function<void(int64_t, std::optional<double>)> progress = [](auto, auto) {};
};

// Errors name the file and the line.
absl::StatusOr<Dataset> ReadDataset(const DatasetOptions& options);

// A row of Dataset::reader_features, in the form that a TrainedModel takes.
class DescribedReader {
 public:
  DescribedReader(const Dataset& data, uint32_t reader);

  // Has no row or history. Valid as long as this object.
  ReaderFacts facts() const {
    return {.attributes = &attributes_, .features = &features_, .factors = factors_};
  }

 private:
  Attributes attributes_;
  google::protobuf::Map<std::string, double> features_;
  std::vector<float> factors_;
};

}  // namespace lede
