#include "trained/columns.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "absl/container/btree_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "catalog/tags.h"

namespace lede {
namespace {

using Column = v1::ModelColumn;

uint64_t KeyOfNumber(absl::string_view name) { return StableHash(name, ~uint64_t{0}); }
uint64_t KeyOfFactor(uint64_t index) { return index; }

template <typename Value>
const Value* Find(const google::protobuf::Map<std::string, Value>* map, const std::string& name) {
  if (!map) return nullptr;
  const auto found = map->find(name);
  return found == map->end() ? nullptr : &found->second;
}

const std::string* FindAttribute(const ReaderFacts& reader, const std::string& name) {
  const std::string* value = Find(reader.attributes, name);
  return value ? value : Find(reader.stored_attributes, name);
}

}  // namespace

uint64_t KeyOfColumn(const Column& column) {
  switch (column.kind()) {
    case Column::NUMBER:
      return KeyOfNumber(column.name());
    case Column::FACTOR:
      return KeyOfFactor(column.index());
    case Column::TOPIC:
      return TopicTag(column.name());
    case Column::SOURCE:
      return SourceTag(column.name());
    case Column::ENTITY:
      return EntityTag(column.name());
    default:
      return AttributeTag(column.name(), column.value());
  }
}

std::string ColumnName(const Column& column) {
  if (column.kind() == Column::ATTRIBUTE) return absl::StrCat(column.name(), "=", column.value());
  if (column.kind() == Column::NUMBER) return column.name();
  return absl::StrCat(
      absl::AsciiStrToLower(Column::Kind_Name(column.kind())), " ",
      column.kind() == Column::FACTOR ? absl::StrCat(column.index()) : column.name());
}

std::optional<float> AsNumber(absl::string_view text) {
  float number = 0;
  if (!absl::SimpleAtof(text, &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

float ValueOf(const Column& column, const ReaderFacts& reader) {
  if (column.kind() == Column::FACTOR) {
    return column.index() < reader.factors.size() ? reader.factors[column.index()]
                                                  : column.center();
  }
  const std::string* attribute = FindAttribute(reader, column.name());
  if (column.kind() != Column::NUMBER) return attribute && *attribute == column.value() ? 1 : 0;
  if (const double* feature = Find(reader.features, column.name())) {
    return static_cast<float>(*feature);
  }
  return attribute ? AsNumber(*attribute).value_or(column.center()) : column.center();
}

void VisitItemColumns(const v1::Item& item, absl::FunctionRef<void(const Column&)> visit) {
  Column column;
  const auto emit = [&](Column::Kind kind, absl::string_view name) {
    if (name.find_first_not_of("/> \t") == absl::string_view::npos) return;
    column.set_kind(kind);
    column.set_name(name.data(), name.size());
    visit(column);
  };
  for (const absl::string_view topic : item.topics()) {
    for (size_t end = 0; end < topic.size(); ++end) {
      end = std::min(topic.find_first_of("/>", end), topic.size());
      emit(Column::TOPIC, topic.substr(0, end));
    }
  }
  emit(Column::SOURCE, item.source());
  for (const std::string& entity : item.entities()) emit(Column::ENTITY, entity);
  for (const auto& [name, value] : item.attributes()) {
    column.set_value(value);
    emit(Column::ATTRIBUTE, name);
  }
}

ColumnMapper::ColumnMapper(const v1::LinearMap& map) : map_(map) {
  for (int i = 0; i < map.columns_size(); ++i) columns_[KeyOfColumn(map.columns(i))] = i;
}

void ColumnMapper::Start(std::span<float> output) const {
  std::fill(std::ranges::copy(map_.intercept(), output.begin()).out, output.end(), 0.0F);
}

bool ColumnMapper::Add(uint64_t key, float value, std::span<float> output) const {
  const auto found = columns_.find(key);
  if (found == columns_.end()) return false;
  const Eigen::Index width = std::ssize(output);
  Eigen::VectorXf::Map(output.data(), width) +=
      (value - map_.columns(found->second).center()) *
      Eigen::VectorXf::Map(map_.weights().data() + found->second * width, width);
  return true;
}

bool ColumnMapper::OfReader(const ReaderFacts& reader, std::span<float> output) const {
  Start(output);
  if (columns_.empty()) return false;
  bool known = false;
  for (const Attributes* attributes : {reader.attributes, reader.stored_attributes}) {
    if (!attributes) continue;
    for (const auto& [name, value] : *attributes) {
      if (FindAttribute(reader, name) != &value) continue;
      if (Add(AttributeTag(name, value), 1, output)) {
        known = true;
      } else if (const auto number = AsNumber(value); number && !Find(reader.features, name)) {
        known |= Add(KeyOfNumber(name), *number, output);
      }
    }
  }
  if (reader.features) {
    for (const auto& [name, value] : *reader.features) {
      known |= Add(KeyOfNumber(name), static_cast<float>(value), output);
    }
  }
  for (size_t i = 0; i < reader.factors.size(); ++i) {
    known |= Add(KeyOfFactor(i), reader.factors[i], output);
  }
  return known;
}

bool ColumnMapper::OfItem(const v1::Item& item, std::span<float> output) const {
  Start(output);
  if (columns_.empty()) return false;
  absl::btree_set<uint64_t> keys;
  VisitItemColumns(item, [&](const Column& column) {
    if (const uint64_t key = KeyOfColumn(column); columns_.contains(key)) keys.insert(key);
  });
  for (const uint64_t key : keys) Add(key, 1 / std::sqrt(static_cast<float>(keys.size())), output);
  return !keys.empty();
}

}  // namespace lede
