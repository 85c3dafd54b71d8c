#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lede/v1/trained_model.pb.h"
#include "trained/trained_model.h"

namespace lede {

struct Feature {
  uint32_t column;
  // What a v1::LinearMap multiplies the column's weights by: for a number, less the center.
  float value;
};

// A sparse matrix with a row for each reader, or for each item. Absent entries are 0.
struct FeatureTable {
  // Ready for a v1::LinearMap or a tree. A number that most described readers have is centred on
  // its mean; any other is 0 when missing.
  std::vector<v1::ModelColumn> columns;
  // What to multiply each column by to make them comparable: 1 / root mean square of a number's
  // entries, and 1 for the rest.
  std::vector<float> scales;
  std::vector<size_t> starts;
  std::vector<Feature> entries;

  // In order of column.
  std::span<const Feature> Of(uint32_t row) const {
    return std::span(entries).subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

// An attribute counts as a number if it has fractions or over 20 different whole values. Any other
// value, topic, source or entity is a column if at least two rows have it.
class FeatureTableBuilder {
 public:
  // Of two values for one row and column, the first counts. Stored attributes are not read.
  void AddReader(uint32_t row, const ReaderFacts& reader);
  void AddItem(uint32_t row, const v1::Item& item);

  FeatureTable Finish(size_t rows) &&;

 private:
  struct Entry {
    uint32_t row;
    Feature feature;
  };

  uint32_t Intern(const v1::ModelColumn& column);
  void TurnCodesIntoValues();
  std::vector<uint32_t> ChooseColumns(FeatureTable& table) const;

  std::vector<v1::ModelColumn> columns_;
  // For each column: it is a number so far only because attributes were whole numbers.
  std::vector<bool> may_be_code_;
  absl::flat_hash_map<uint64_t, uint32_t> column_of_key_;
  std::vector<Entry> entries_;
  bool has_items_ = false;
};

}  // namespace lede
