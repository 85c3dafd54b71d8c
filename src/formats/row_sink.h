#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace lede {

// Takes what a reader finds in a file, in the file's order.
class RowSink {
 public:
  // Lines count from 1. In a JSON Feed, `line` is the entry's place in the list.
  // An error from either call stops the reader, which returns it.
  virtual absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) = 0;
  virtual absl::Status Refuse(int64_t line, absl::string_view reason) = 0;

  // Something left out or assumed that the user should know of.
  virtual void Note(absl::string_view text) = 0;

  virtual ~RowSink() = default;
};

}  // namespace lede
