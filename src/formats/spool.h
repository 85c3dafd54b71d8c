#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message_lite.h"

namespace lede {

// Records that are written once and then read in order, any number of times. Past the first
// 256 KiB they lie in a scratch file, which goes with the object or the process.
class Spool {
 public:
  // Sees a spool to which nothing more is appended. Each thread may have its own.
  class Reader {
   public:
    explicit Reader(const Spool& spool) : spool_(&spool) {}

    // False at the end. The record is valid until the next call.
    absl::StatusOr<bool> Next(absl::string_view& record);
    absl::StatusOr<bool> Next(google::protobuf::MessageLite& message);

   private:
    absl::Status Fill(size_t bytes);

    const Spool* spool_;
    int64_t offset_ = 0;
    std::string buffer_;
    size_t position_ = 0;
  };

  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  absl::Status Append(absl::string_view record);
  absl::Status Append(const google::protobuf::MessageLite& message);

 private:
  int descriptor_ = -1;
  int64_t file_bytes_ = 0;
  std::string tail_;
  std::string scratch_;
};

}  // namespace lede
