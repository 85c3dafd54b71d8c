#include "formats/field_setter.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/micros.h"
#include "base/status.h"
#include "formats/json.h"

namespace lede {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Value;

absl::StatusOr<double> ParseNumber(absl::string_view text, bool decimal_comma) {
  absl::string_view digits = absl::StripPrefix(text, "+");
  std::string swapped;
  if (decimal_comma) {
    swapped = absl::StrReplaceAll(digits, {{",", "."}, {".", ","}});
    digits = swapped;
  }
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error == std::errc() && end == digits.end() && std::isfinite(number)) return number;
  if (!decimal_comma && absl::StrContains(text, ',')) {
    return Invalid(Quote(text), " has a comma; pass --decimal-comma if it marks decimals, and ",
                   "remove any thousands separator");
  }
  return Invalid(Quote(text), " is not a finite number; write it like ",
                 decimal_comma ? "-1234,5" : "-1234.5");
}

}  // namespace

FieldSetter::FieldSetter(const FieldDescriptor* field, std::string map_key,
                         const ValueOptions& options)
    : field_(field),
      map_key_(std::move(map_key)),
      options_(&options),
      is_prose_(field->name() == "title" || field->name() == "text" || field->name() == "payload"),
      is_number_(field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT ||
                 field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ||
                 field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {}

FieldSetter FieldSetter::ForOneEntry() const {
  FieldSetter setter = *this;
  setter.one_entry_ = true;
  return setter;
}

std::string FieldSetter::name() const {
  return absl::StrCat(field_->name(), map_key_.empty() ? "" : ".", map_key_);
}

absl::Status FieldSetter::Named(const absl::Status& status) const {
  return status.ok() ? status : Invalid(name(), ": ", status.message());
}

absl::Status FieldSetter::SetCell(absl::string_view cell, Message& row) const {
  const absl::string_view stripped = absl::StripAsciiWhitespace(cell);
  if (stripped.empty()) return absl::OkStatus();
  return Named(PutCell(is_prose_ ? cell : stripped, row));
}

absl::Status FieldSetter::SetJson(const Value& value, Message& row) const {
  return Named(PutJson(value, row));
}

absl::Status FieldSetter::PutCell(absl::string_view cell, Message& row) const {
  if (!field_->is_repeated() || one_entry_ || !map_key_.empty()) return PutText(cell, row);
  const bool bracketed = cell.front() == '[' && cell.back() == ']';
  if (is_number_) return PutNumbers(bracketed ? cell.substr(1, cell.size() - 2) : cell, row);
  if (bracketed || field_->is_map()) {
    Value value;
    const absl::Status parsed = ParseJson(cell, value);
    if (parsed.ok()) return PutJson(value, row);
    return Invalid(Quote(cell), " is not JSON; write ",
                   field_->is_map() ? R"({"name": "value"}, or use a column per name)"
                                    : R"(["a", "b"] or a|b)");
  }
  for (const absl::string_view entry : absl::StrSplit(cell, '|', absl::SkipWhitespace())) {
    LEDE_RETURN_IF_ERROR(PutText(absl::StripAsciiWhitespace(entry), row));
  }
  return absl::OkStatus();
}

absl::Status FieldSetter::PutNumbers(absl::string_view cell, Message& row) const {
  char separator = ' ';
  for (const char candidate : {'|', ';', ','}) {
    if (absl::StrContains(cell, candidate) && !(candidate == ',' && options_->decimal_comma)) {
      separator = candidate;
      break;
    }
  }
  for (const absl::string_view entry : absl::StrSplit(cell, separator)) {
    if (separator == ' ' && entry.empty()) continue;
    LEDE_RETURN_IF_ERROR(PutText(absl::StripAsciiWhitespace(entry), row));
  }
  return absl::OkStatus();
}

absl::Status FieldSetter::PutJson(const Value& value, Message& row) const {
  if (value.has_null_value()) return absl::OkStatus();
  if (field_->is_map() && map_key_.empty()) {
    if (!value.has_struct_value()) return Invalid(R"(expected an object such as {"a": "b"})");
    for (const auto& [key, entry] : value.struct_value().fields()) {
      if (key.empty()) return Invalid("an entry has no name; give it one");
      LEDE_RETURN_IF_ERROR(FieldSetter(field_, key, *options_).PutJson(entry, row));
    }
    return absl::OkStatus();
  }
  if (is_list() && value.has_list_value()) {
    for (const Value& entry : value.list_value().values()) {
      LEDE_RETURN_IF_ERROR(PutJson(entry, row));
    }
    return absl::OkStatus();
  }
  if (is_number_ && value.has_number_value()) return PutNumber(value.number_value(), row);
  const bool nested = value.has_list_value() || value.has_struct_value();
  if (nested && !field_->is_map() && field_->name() != "payload") {
    return Invalid("expected one value, not ", value.has_list_value() ? "a list" : "an object");
  }
  LEDE_ASSIGN_OR_RETURN(const std::string text, JsonAsText(value));
  if (text.empty() && field_->cpp_type() != FieldDescriptor::CPPTYPE_STRING && !field_->is_map()) {
    return absl::OkStatus();
  }
  return is_number_ ? PutCell(text, row) : PutText(text, row);
}

absl::Status FieldSetter::PutText(absl::string_view text, Message& row) const {
  if (is_number_) {
    LEDE_ASSIGN_OR_RETURN(const double number, ParseNumber(text, options_->decimal_comma));
    return PutNumber(number, row);
  }
  const google::protobuf::Reflection& reflection = *row.GetReflection();
  if (field_->is_map()) {
    Message& entry = *reflection.AddMessage(&row, field_);
    entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_key(), map_key_);
    entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_value(), std::string(text));
  } else if (field_->message_type() == google::protobuf::Timestamp::descriptor()) {
    LEDE_ASSIGN_OR_RETURN(const absl::Time time, ParseDate(text, options_->dates));
    reflection.MutableMessage(&row, field_)->CopyFrom(ToTimestamp(absl::ToUnixMicros(time)));
  } else if (field_->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    bool flag = false;
    if (!absl::SimpleAtob(text, &flag)) return Invalid(Quote(text), " is not true or false");
    reflection.SetBool(&row, field_, flag);
  } else if (const auto* choices = field_->enum_type()) {
    const auto* choice = choices->FindValueByName(absl::AsciiStrToUpper(text));
    if (!choice) {
      std::vector<std::string> names;
      for (int i = 1; i < choices->value_count(); ++i) names.push_back(choices->value(i)->name());
      return Invalid(Quote(text), " is not one of ", absl::StrJoin(names, ", "));
    }
    reflection.SetEnum(&row, field_, choice);
  } else if (field_->cpp_type() != FieldDescriptor::CPPTYPE_STRING) {
    return Invalid("this field cannot be read from text; use JSON Lines");
  } else if (field_->is_repeated()) {
    reflection.AddString(&row, field_, std::string(text));
  } else {
    reflection.SetString(&row, field_, std::string(text));
  }
  return absl::OkStatus();
}

absl::Status FieldSetter::PutNumber(double number, Message& row) const {
  const google::protobuf::Reflection& reflection = *row.GetReflection();
  if (field_->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    reflection.SetDouble(&row, field_, number);
  } else if (field_->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
    if (std::abs(number) > std::numeric_limits<float>::max()) {
      return Invalid(number, " is too large for a 32-bit float; scale it down");
    }
    reflection.AddFloat(&row, field_, static_cast<float>(number));
  } else if (number == std::trunc(number) && std::abs(number) <= INT32_MAX) {
    reflection.SetInt32(&row, field_, static_cast<int32_t>(number));
  } else {
    return Invalid(number, " is not a whole number of up to 9 digits");
  }
  return absl::OkStatus();
}

}  // namespace lede
