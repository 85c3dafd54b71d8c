#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct gzFile_s;

namespace lede {

// A file or standard input, plain or gzipped, read once from start to end, less any UTF-8
// byte-order mark. Errors do not name the file: the caller does.
class Input {
 public:
  // The most that ReadLine and ReadAll hold in memory.
  static constexpr size_t kMaxLineBytes = size_t{16} << 20;
  static constexpr size_t kMaxWholeBytes = size_t{64} << 20;
  static constexpr size_t kPeekBytes = size_t{1} << 20;

  // "-" is standard input.
  static absl::StatusOr<std::unique_ptr<Input>> Open(const std::string& path);
  static std::unique_ptr<Input> OfBytes(absl::string_view bytes);

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  // The next line with its ending (LF, CRLF or CR), or nothing at the end of the file. Valid until
  // the next read.
  absl::StatusOr<absl::string_view> ReadLine();
  // All that is left.
  absl::StatusOr<std::string> ReadAll();
  // The start of what is left, without consuming it: kPeekBytes, or less if the file ends first.
  absl::StatusOr<absl::string_view> Peek();

  // The number of the line last read, from 1.
  int64_t line() const { return line_; }
  // The share of the file consumed, unless it is a pipe.
  std::optional<double> share_read() const;

 private:
  explicit Input(gzFile_s* file) : file_(file) {}

  absl::string_view Unread() const { return absl::string_view(buffer_).substr(position_); }
  // Reads until `bytes` are unread in the buffer, or the file ends.
  absl::Status Fill(size_t bytes);

  gzFile_s* file_;
  int64_t file_bytes_ = 0;
  int64_t bytes_read_ = 0;
  int64_t line_ = 0;
  std::string buffer_;
  size_t position_ = 0;
  bool ended_ = false;
};

}  // namespace lede
