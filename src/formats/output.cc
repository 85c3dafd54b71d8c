#include "formats/output.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace lede {

absl::StatusOr<std::unique_ptr<Output>> Output::Open(const std::string& path) {
  std::unique_ptr<Output> output(new Output(path));
  const char* mode = absl::EndsWith(path, ".gz") ? "wb1" : "wbT";
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  if (path == "-") {
    output->file_ = gzdopen(dup(STDOUT_FILENO), mode);
  } else if (exists(status) && !is_regular_file(status)) {
    output->file_ = gzopen(path.c_str(), mode);
  } else {
    output->aside_ = absl::StrCat(path, ".", getpid(), ".partial");
    output->file_ = gzopen(output->aside_.c_str(), mode);
  }
  if (output->file_ == nullptr) return output->Failure();
  gzbuffer(output->file_, 1U << 18);
  return output;
}

Output::~Output() {
  if (file_ != nullptr) gzclose(file_);
  if (!aside_.empty()) std::remove(aside_.c_str());
}

absl::Status Output::Write(absl::string_view text) {
  return gzfwrite(text.data(), 1, text.size(), file_) == text.size() ? absl::OkStatus() : Failure();
}

absl::Status Output::Commit() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) return Failure();
  if (!aside_.empty() && std::rename(aside_.c_str(), path_.c_str()) != 0) return Failure();
  return absl::OkStatus();
}

absl::Status Output::Failure() const {
  return absl::ErrnoToStatus(
      errno, absl::StrCat("cannot write ", path_ == "-" ? "to standard output" : path_));
}

}  // namespace lede
