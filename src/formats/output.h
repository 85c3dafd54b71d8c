#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct gzFile_s;

namespace lede {

// A file that appears, or replaces an earlier one, only once it is whole. Errors name it.
class Output {
 public:
  // "-" is standard output. A name that ends in ".gz" is gzipped.
  static absl::StatusOr<std::unique_ptr<Output>> Open(const std::string& path);

  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  // Without a Commit, removes what was written.
  ~Output();

  absl::Status Write(absl::string_view text);
  absl::Status Commit();

 private:
  explicit Output(std::string path) : path_(std::move(path)) {}

  absl::Status Failure() const;

  std::string path_;
  std::string aside_;  // Empty for a pipe or a device, which is written directly.
  gzFile_s* file_ = nullptr;
};

}  // namespace lede
