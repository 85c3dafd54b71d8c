#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "lede/v1/trained_model.pb.h"
#include "trained/trained_model.h"

// How what is known of readers and items becomes numbers, in training and in serving alike.
namespace lede {

// Equal for columns that mean the same.
uint64_t KeyOfColumn(const v1::ModelColumn& column);

// For people: "device=phone", "age", "factor 3", "topic sport".
std::string ColumnName(const v1::ModelColumn& column);

inline bool IsNumeric(const v1::ModelColumn& column) {
  return column.kind() == v1::ModelColumn::NUMBER || column.kind() == v1::ModelColumn::FACTOR;
}

// An attribute's value, if it is a finite number.
std::optional<float> AsNumber(absl::string_view text);

// Not centred. A missing number is the column's center.
float ValueOf(const v1::ModelColumn& column, const ReaderFacts& reader);

// Each column that is 1 for the item, perhaps more than once.
void VisitItemColumns(const v1::Item& item, absl::FunctionRef<void(const v1::ModelColumn&)> visit);

// Evaluates a checked v1::LinearMap, which must outlive it. One with no intercept gives zeros.
class ColumnMapper {
 public:
  explicit ColumnMapper(const v1::LinearMap& map);

  // Each writes the whole output, and returns whether any column was present.
  bool OfReader(const ReaderFacts& reader, std::span<float> output) const;
  bool OfItem(const v1::Item& item, std::span<float> output) const;

 private:
  void Start(std::span<float> output) const;
  bool Add(uint64_t key, float value, std::span<float> output) const;

  const v1::LinearMap& map_;
  absl::flat_hash_map<uint64_t, int> columns_;
};

}  // namespace lede
