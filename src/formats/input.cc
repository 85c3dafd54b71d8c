#include "formats/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;
constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

absl::StatusOr<std::unique_ptr<Input>> Input::Open(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open the file");
  std::unique_ptr<Input> input(new Input(gzdopen(descriptor, "rb")));
  gzbuffer(input->file_, kBlockBytes / 2);
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    input->file_bytes_ = status.st_size;
  }
  LEDE_RETURN_IF_ERROR(input->Fill(kByteOrderMark.size()));
  if (absl::StartsWith(input->Unread(), kByteOrderMark)) input->position_ = kByteOrderMark.size();
  return input;
}

std::unique_ptr<Input> Input::OfBytes(absl::string_view bytes) {
  std::unique_ptr<Input> input(new Input(nullptr));
  input->buffer_ = std::string(absl::StripPrefix(bytes, kByteOrderMark));
  input->ended_ = true;
  return input;
}

Input::~Input() {
  if (file_ != nullptr) gzclose(file_);
}

absl::Status Input::Fill(size_t bytes) {
  while (!ended_ && Unread().size() < bytes) {
    buffer_.erase(0, position_);
    position_ = 0;
    const size_t held = buffer_.size();
    buffer_.resize(held + kBlockBytes);
    const int count = gzread(file_, buffer_.data() + held, kBlockBytes);
    buffer_.resize(held + std::max(count, 0));
    int error = Z_OK;
    gzerror(file_, &error);
    if (error == Z_ERRNO) return absl::ErrnoToStatus(errno, "cannot read the file");
    if (error != Z_OK) return Invalid("the gzipped file is damaged or cut short; copy it again");
    bytes_read_ += count;
    ended_ = count == 0;
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> Input::ReadLine() {
  for (size_t searched = 0;;) {
    const absl::string_view unread = Unread();
    size_t end = unread.find('\n', searched);
    const size_t carriage_return = unread.substr(0, end).find('\r', searched);
    // A CR that is the buffer's last byte may yet be followed by an LF.
    if (carriage_return < unread.size() - 1 && carriage_return + 1 != end) end = carriage_return;
    if (end != absl::string_view::npos || ended_) {
      const absl::string_view line = unread.substr(0, std::min(end, unread.size() - 1) + 1);
      position_ += line.size();
      line_ += line.empty() ? 0 : 1;
      return line;
    }
    if (unread.size() > kMaxLineBytes) {
      return Invalid("line ", line_ + 1, " is longer than ", kMaxLineBytes >> 20,
                     " MiB; put each row on a line of its own");
    }
    searched = std::max<size_t>(unread.size(), 1) - 1;
    LEDE_RETURN_IF_ERROR(Fill(unread.size() + 1));
  }
}

absl::StatusOr<std::string> Input::ReadAll() {
  LEDE_RETURN_IF_ERROR(Fill(kMaxWholeBytes + 1));
  if (!ended_) return Invalid("the file is larger than ", kMaxWholeBytes >> 20, " MiB; split it");
  std::string all(Unread());
  position_ = buffer_.size();
  return all;
}

absl::StatusOr<absl::string_view> Input::Peek() {
  LEDE_RETURN_IF_ERROR(Fill(kPeekBytes));
  return Unread().substr(0, kPeekBytes);
}

std::optional<double> Input::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  const double unread = static_cast<double>(Unread().size()) / static_cast<double>(bytes_read_ + 1);
  const auto taken = static_cast<double>(gzoffset(file_));
  return std::min(1.0, (1 - unread) * taken / static_cast<double>(file_bytes_));
}

}  // namespace lede
