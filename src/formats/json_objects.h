#pragma once

#include <simdjson.h>

#include <string>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "formats/input.h"
#include "formats/json_text.h"
#include "lede/v1/log.pb.h"

// What the formats of logs share of JSON. simdjson is slow to compile, so only they include this.
namespace lede {

// The objects of a file that has one on each line.
class JsonObjects {
 public:
  explicit JsonObjects(Input& input) : input_(input) {}

  // False at the end. The object is valid until the next call.
  absl::StatusOr<bool> Next(simdjson::dom::object& object, int64_t& line) {
    do {
      line = input_.line() + 1;
      LEDE_ASSIGN_OR_RETURN(text_, input_.ReadLine());
      if (text_.empty()) return false;
    } while (absl::StripLeadingAsciiWhitespace(text_).empty());
    const simdjson::error_code error = parser_.parse(text_.data(), text_.size()).get(object);
    if (error == simdjson::SUCCESS) return true;
    return Invalid("each line must be one whole JSON object, in UTF-8, as `jq -c .` writes them. ",
                   simdjson::error_message(error));
  }

  absl::string_view text() const { return text_; }

 private:
  Input& input_;
  absl::string_view text_;
  simdjson::dom::parser parser_;
};

// Like all of simdjson's conversions, throws simdjson_error if the value is of another type.
inline absl::string_view TextOf(simdjson::dom::element value) {
  const std::string_view text = value;
  return {text.data(), text.size()};
}

// Adds the fields that say whose decision it was, to the open object.
void AppendLabels(const v1::LoggedDecision& decision, JsonText& json);

// Reads a LoggedDecision's JSON, in the spelling that lede writes. False at any other name.
bool ReadDecisionFields(simdjson::dom::object fields, v1::LoggedDecision& decision);

}  // namespace lede
