#include "formats/spool.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/status.h"
#include "formats/scratch_file.h"

namespace lede {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;

absl::Status Failure() {
  return absl::ErrnoToStatus(errno,
                             "cannot use a temporary file; set TMPDIR to a folder with room");
}

}  // namespace

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status Spool::Append(const google::protobuf::MessageLite& message) {
  message.SerializeToString(&scratch_);
  return Append(scratch_);
}

absl::Status Spool::Append(absl::string_view record) {
  const auto size = static_cast<uint32_t>(record.size());
  tail_.append(reinterpret_cast<const char*>(&size), sizeof size);
  tail_.append(record.data(), size);
  if (tail_.size() < kBlockBytes) return absl::OkStatus();
  if (descriptor_ < 0) descriptor_ = OpenScratchFile();
  if (descriptor_ < 0) return Failure();
  for (absl::string_view rest = tail_; !rest.empty();) {
    const ssize_t count = write(descriptor_, rest.data(), rest.size());
    if (count < 0) return Failure();
    rest.remove_prefix(count);
    file_bytes_ += count;
  }
  tail_.clear();
  return absl::OkStatus();
}

absl::Status Spool::Reader::Fill(size_t bytes) {
  while (buffer_.size() - position_ < bytes && offset_ <= spool_->file_bytes_) {
    buffer_.erase(0, position_);
    position_ = 0;
    if (offset_ == spool_->file_bytes_) {
      buffer_ += spool_->tail_;
      ++offset_;
      break;
    }
    const size_t held = buffer_.size();
    buffer_.resize(held + kBlockBytes);
    const ssize_t count = pread(spool_->descriptor_, buffer_.data() + held, kBlockBytes, offset_);
    if (count <= 0) return Failure();
    buffer_.resize(held + count);
    offset_ += count;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Spool::Reader::Next(absl::string_view& record) {
  uint32_t size = 0;
  LEDE_RETURN_IF_ERROR(Fill(sizeof size));
  if (position_ == buffer_.size()) return false;
  std::memcpy(&size, buffer_.data() + position_, sizeof size);
  position_ += sizeof size;
  LEDE_RETURN_IF_ERROR(Fill(size));
  record = absl::string_view(buffer_).substr(position_, size);
  position_ += size;
  return true;
}

absl::StatusOr<bool> Spool::Reader::Next(google::protobuf::MessageLite& message) {
  absl::string_view record;
  LEDE_ASSIGN_OR_RETURN(const bool found, Next(record));
  if (found && !message.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
    return absl::DataLossError("a temporary file was damaged");
  }
  return found;
}

}  // namespace lede
