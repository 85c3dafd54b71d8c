#include "train/feature_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "trained/columns.h"

namespace lede {
namespace {

using Column = v1::ModelColumn;

constexpr size_t kMostCodes = 20;
constexpr uint32_t kDropped = UINT32_MAX;

Column MakeColumn(Column::Kind kind, const std::string& name, const std::string& value = "") {
  Column column;
  column.set_kind(kind);
  column.set_name(name);
  column.set_value(value);
  return column;
}

std::string AsCode(float number) { return absl::StrCat(static_cast<int>(number)); }

}  // namespace

uint32_t FeatureTableBuilder::Intern(const Column& column) {
  const auto [found, is_new] = column_of_key_.emplace(KeyOfColumn(column), columns_.size());
  if (is_new) {
    columns_.push_back(column);
    may_be_code_.push_back(column.kind() == Column::NUMBER);
  }
  return found->second;
}

void FeatureTableBuilder::AddReader(uint32_t row, const ReaderFacts& reader) {
  const auto add = [&](const Column& column, float value, bool may_be_code = false) {
    entries_.push_back({row, {Intern(column), value}});
    if (!may_be_code) may_be_code_[entries_.back().feature.column] = false;
  };
  if (reader.features) {
    for (const auto& [name, value] : *reader.features) {
      add(MakeColumn(Column::NUMBER, name), static_cast<float>(value));
    }
  }
  if (reader.attributes) {
    for (const auto& [name, value] : *reader.attributes) {
      const std::optional<float> number = AsNumber(value);
      // "007" and long ids are names.
      const bool is_whole = number && std::abs(*number) < 1e7F && AsCode(*number) == value;
      if (number && (is_whole || absl::StrContains(value, '.') || absl::StrContains(value, "e-"))) {
        add(MakeColumn(Column::NUMBER, name), *number, is_whole);
      } else {
        add(MakeColumn(Column::ATTRIBUTE, name, value), 1);
      }
    }
  }
  Column factor = MakeColumn(Column::FACTOR, "");
  for (const float value : reader.factors) {
    add(factor, value);
    factor.set_index(factor.index() + 1);
  }
}

void FeatureTableBuilder::AddItem(uint32_t row, const v1::Item& item) {
  has_items_ = true;
  VisitItemColumns(item, [&](const Column& column) {
    entries_.push_back({row, {Intern(column), 1}});
  });
}

void FeatureTableBuilder::TurnCodesIntoValues() {
  absl::flat_hash_map<uint32_t, absl::flat_hash_set<float>> codes;
  for (const auto& [row, feature] : entries_) {
    if (!may_be_code_[feature.column]) continue;
    codes[feature.column].insert(feature.value);
    may_be_code_[feature.column] = codes[feature.column].size() <= kMostCodes;
  }
  for (auto& [row, feature] : entries_) {
    if (!may_be_code_[feature.column]) continue;
    const std::string& name = columns_[feature.column].name();
    feature = {Intern(MakeColumn(Column::ATTRIBUTE, name, AsCode(feature.value))), 1};
  }
}

// Returns each column's place in the table. They go by name, since maps come in any order.
std::vector<uint32_t> FeatureTableBuilder::ChooseColumns(FeatureTable& table) const {
  std::vector<size_t> counts(columns_.size());
  std::vector<double> sums(columns_.size());
  size_t described = 0;
  for (size_t i = 0; i < entries_.size(); ++i) {
    ++counts[entries_[i].feature.column];
    sums[entries_[i].feature.column] += entries_[i].feature.value;
    if (i == 0 || entries_[i].row != entries_[i - 1].row) ++described;
  }
  std::vector<uint32_t> order(columns_.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](uint32_t i) { return counts[i] < 2; });
  std::ranges::sort(order, {}, [&](uint32_t i) {
    const Column& column = columns_[i];
    return std::tuple<int, uint32_t, const std::string&, const std::string&>(
        column.kind(), column.index(), column.name(), column.value());
  });
  std::vector<uint32_t> places(columns_.size(), kDropped);
  for (const uint32_t i : order) {
    places[i] = table.columns.size();
    Column& column = table.columns.emplace_back(columns_[i]);
    if (IsNumeric(column) && 2 * counts[i] > described) {
      column.set_center(static_cast<float>(sums[i] / static_cast<double>(counts[i])));
    }
  }
  return places;
}

FeatureTable FeatureTableBuilder::Finish(size_t rows) && {
  TurnCodesIntoValues();
  const auto cell = [](const Entry& entry) { return std::pair(entry.row, entry.feature.column); };
  std::ranges::stable_sort(entries_, {}, cell);
  const auto same_cell = [&](const Entry& a, const Entry& b) { return cell(a) == cell(b); };
  entries_.erase(std::unique(entries_.begin(), entries_.end(), same_cell), entries_.end());

  FeatureTable table;
  const std::vector<uint32_t> places = ChooseColumns(table);
  std::vector<double> squares(table.columns.size());
  std::vector<double> counts(table.columns.size());
  table.starts.resize(rows + 1);
  for (const auto& [row, feature] : entries_) {
    const uint32_t place = places[feature.column];
    if (place == kDropped) continue;
    const float value = feature.value - table.columns[place].center();
    table.entries.push_back({place, value});
    ++table.starts[row + 1];
    squares[place] += double{value} * value;
    ++counts[place];
  }
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  for (size_t row = 0; row < rows; ++row) {
    const std::span own(table.entries.data() + table.starts[row], table.Of(row).size());
    std::ranges::sort(own, {}, &Feature::column);
    if (!has_items_) continue;
    for (Feature& feature : own) feature.value /= std::sqrt(static_cast<float>(own.size()));
  }
  for (size_t i = 0; i < squares.size(); ++i) {
    const double spread = std::sqrt(squares[i] / counts[i]);
    table.scales.push_back(spread > 1e-9 ? static_cast<float>(1 / spread) : 1);
  }
  return table;
}

}  // namespace lede
