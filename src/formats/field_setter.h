#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "formats/date.h"
#include "google/protobuf/message.h"
#include "google/protobuf/struct.pb.h"

namespace lede {

struct ValueOptions {
  DateOptions dates;
  // Numbers in text are written 12,5.
  bool decimal_comma = false;
};

// Puts values into one field of a message, or one entry of a map of strings. A list is added to.
// Errors name the field.
class FieldSetter {
 public:
  // `options` must outlive the setter.
  FieldSetter(const google::protobuf::FieldDescriptor* field, std::string map_key,
              const ValueOptions& options);

  // A table's cell; an empty one sets nothing. A list is "a|b" or a JSON array, and a whole map is
  // a JSON object. Spaces around anything but prose are dropped.
  absl::Status SetCell(absl::string_view cell, google::protobuf::Message& row) const;
  // Strings are taken exactly. Null sets nothing.
  absl::Status SetJson(const google::protobuf::Value& value, google::protobuf::Message& row) const;

  // For one of a list's numbered columns, whose cell is a single entry.
  FieldSetter ForOneEntry() const;

  // Such as "title" or "attributes.edition".
  std::string name() const;
  bool is_list() const { return field_->is_repeated() && !field_->is_map(); }
  bool splits_text() const { return is_list() && !is_number_ && !one_entry_; }

 private:
  absl::Status Named(const absl::Status& status) const;
  absl::Status PutCell(absl::string_view cell, google::protobuf::Message& row) const;
  absl::Status PutNumbers(absl::string_view cell, google::protobuf::Message& row) const;
  absl::Status PutJson(const google::protobuf::Value& value, google::protobuf::Message& row) const;
  absl::Status PutText(absl::string_view text, google::protobuf::Message& row) const;
  absl::Status PutNumber(double number, google::protobuf::Message& row) const;

  const google::protobuf::FieldDescriptor* field_;
  std::string map_key_;
  const ValueOptions* options_;
  bool is_prose_;
  bool is_number_;
  bool one_entry_ = false;
};

}  // namespace lede
