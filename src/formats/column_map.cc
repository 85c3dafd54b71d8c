#include "formats/column_map.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/status.h"
#include "formats/text.h"

namespace lede {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr absl::string_view kAttributePrefix = "attributes.";
constexpr size_t kMaxColumns = 1000;

// Where a column goes, if its header is `name` or, for a list, `name` and a number.
std::optional<ColumnMap::Target> Match(absl::string_view header, absl::string_view name,
                                       const FieldSetter& setter) {
  const std::string key = NameKey(header);
  absl::string_view number = key;
  if (!absl::ConsumePrefix(&number, NameKey(name))) return std::nullopt;
  if (number.empty()) return ColumnMap::Target{setter};
  int position = 0;
  if (!setter.is_list() || !absl::SimpleAtoi(number, &position)) return std::nullopt;
  return ColumnMap::Target{setter.ForOneEntry(), position};
}

// A field's name, and what else files commonly call it.
std::vector<std::string> NamesOf(const FieldDescriptor& field) {
  const std::string& name = field.name();
  if (name == "id") return {name, field.containing_type()->name() + name};
  if (name == "time") return {name, "timestamp"};
  if (name == "factors") return {name, "factor", "f"};
  if (name == "topics" || name == "pools") return {name, name.substr(0, name.size() - 1)};
  return {name};
}

std::string AttributeName(absl::string_view header) {
  const std::string lower = absl::AsciiStrToLower(header);
  return absl::StrReplaceAll(absl::StripPrefix(lower, kAttributePrefix), {{" ", "_"}});
}

}  // namespace

absl::StatusOr<ColumnMap> ColumnMap::Create(const google::protobuf::Message& prototype,
                                            const ColumnOptions& options, RowSink& sink) {
  ColumnMap map(prototype, options, sink);
  for (const std::string& text : options.columns) {
    LEDE_ASSIGN_OR_RETURN(Column column, map.ParseAssignment("--column", text));
    map.named_columns_.push_back(std::move(column));
  }
  for (const std::string& text : options.constants) {
    LEDE_ASSIGN_OR_RETURN(const Column constant, map.ParseAssignment("--set", text));
    const absl::Status status = constant.setter.SetCell(constant.header, *map.constants_);
    if (!status.ok()) return Invalid("--set ", status.message());
  }
  return map;
}

absl::StatusOr<ColumnMap::Column> ColumnMap::ParseAssignment(absl::string_view flag,
                                                             absl::string_view text) const {
  const size_t equals = text.find('=');
  if (equals != absl::string_view::npos && CheckUtf8(text).ok()) {
    if (const auto target = FieldNamed(text.substr(0, equals))) {
      return Column{target->setter, std::string(text.substr(equals + 1))};
    }
  }
  const Descriptor& type = *constants_->GetDescriptor();
  std::vector<std::string> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) {
    names.push_back(absl::StrCat(type.field(i)->name(), type.field(i)->is_map() ? ".NAME" : ""));
  }
  return Invalid(flag, " ", Quote(text), " must start with a field and \"=\"; the fields are ",
                 absl::StrJoin(names, ", "));
}

std::optional<ColumnMap::Target> ColumnMap::FieldNamed(absl::string_view name) const {
  const Descriptor& type = *constants_->GetDescriptor();
  if (absl::ConsumePrefix(&name, kAttributePrefix)) {
    return Target{{type.FindFieldByName("attributes"), std::string(name), options_->values}};
  }
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldSetter setter(type.field(i), "", options_->values);
    for (const std::string& known : NamesOf(*type.field(i))) {
      if (auto target = Match(name, known, setter)) return target;
    }
  }
  return std::nullopt;
}

std::vector<ColumnMap::Target> ColumnMap::FieldsOf(absl::string_view header) const {
  std::vector<Target> targets;
  std::optional<Target> by_name = FieldNamed(header);
  for (const Column& column : named_columns_) {
    if (const auto target = Match(header, column.header, column.setter)) targets.push_back(*target);
    if (by_name && by_name->setter.name() == column.setter.name()) by_name.reset();
  }
  if (by_name) targets.push_back(*std::move(by_name));
  return targets;
}

absl::StatusOr<const std::vector<ColumnMap::Target>*> ColumnMap::TargetsOf(
    const std::string& header) {
  if (const auto known = targets_.find(header); known != targets_.end()) return &known->second;
  if (targets_.size() == kMaxColumns) {
    return Invalid("the file has more than ", kMaxColumns, " columns or keys; remove some");
  }
  std::vector<Target>& targets = targets_[header];
  const auto is_header = [&](const std::string& name) { return NameKey(name) == NameKey(header); };
  if (header.empty() || std::ranges::any_of(options_->ignored, is_header)) return &targets;
  targets = FieldsOf(header);
  if (targets.empty()) {
    const std::string attribute = absl::StrCat(kAttributePrefix, AttributeName(header));
    targets.push_back(*FieldNamed(attribute));
    sink_->Note(absl::StrCat(Quote(header), " is kept as ", attribute,
                             "; --column FIELD=HEADER makes it a field, --ignore HEADER drops it"));
  }
  return &targets;
}

bool ColumnMap::Feeds(absl::string_view header, absl::string_view field) const {
  return std::ranges::any_of(FieldsOf(header),
                             [&](const Target& target) { return target.setter.name() == field; });
}

absl::Status ColumnMap::CheckColumnsFound() const {
  for (const Column& column : named_columns_) {
    if (std::ranges::none_of(targets_, [&](const auto& seen) {
          return Match(seen.first, column.header, column.setter).has_value();
        })) {
      return Invalid("--column ", column.setter.name(), ": the file has no column ",
                     Quote(column.header), "; check the spelling");
    }
  }
  return absl::OkStatus();
}

std::string ColumnMap::HeaderOf(absl::string_view field) const {
  for (const Column& column : named_columns_) {
    if (column.setter.name() == field) return column.header;
  }
  return std::string(field);
}

}  // namespace lede
