#include "train/row_file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "formats/scratch_file.h"

namespace lede {
namespace {

[[noreturn]] void Fail() {
  const int error = errno;
  throw std::system_error(
      error, std::generic_category(),
      "cannot keep rows in " + ScratchFolder() + " (set TMPDIR to another folder)");
}

template <typename Byte>
void Transfer(auto call, int descriptor, std::span<Byte> bytes, size_t offset) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = call(descriptor, bytes.data() + done, bytes.size() - done,
                               static_cast<off_t>(offset + done));
    if (count <= 0) Fail();
    done += count;
  }
}

}  // namespace

RowFile::RowFile() {
  descriptor_ = OpenScratchFile();
  if (descriptor_ < 0) Fail();
}

RowFile::RowFile(RowFile&& other) noexcept { *this = std::move(other); }

RowFile& RowFile::operator=(RowFile&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(size_, other.size_);
  return *this;
}

RowFile::~RowFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void RowFile::Write(size_t first, std::span<const Row> rows) {
  Transfer(pwrite, descriptor_, std::as_bytes(rows), first * sizeof(Row));
  size_ = std::max(size_, first + rows.size());
}

void RowFile::Read(size_t first, std::span<Row> rows) const {
  Transfer(pread, descriptor_, std::as_writable_bytes(rows), first * sizeof(Row));
}

void RowFile::ForEach(const RowFilter& filter, absl::FunctionRef<void(const Row&)> visit) const {
  std::vector<Row> batch;
  for (size_t first = 0; first < size_; first += batch.size()) {
    batch.resize(std::min<size_t>(size_ - first, 8192));
    Read(first, batch);
    for (const Row& row : batch) {
      if (!filter || filter(row)) visit(row);
    }
  }
}

void RowWriter::Flush() {
  file_->Write(next_, batch_);
  next_ += batch_.size();
  batch_.clear();
}

}  // namespace lede
