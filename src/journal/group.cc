#include "journal/group.h"

#include <array>
#include <optional>

#include "absl/strings/str_cat.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/io/coded_stream.h"

namespace lede {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr size_t kPageBytes = 4000;
constexpr size_t kMaxPageRecords = 256;

// Removes a varint length and that many bytes from the front of `page`.
std::optional<absl::string_view> TakeRecord(absl::string_view& page) {
  CodedInputStream input(reinterpret_cast<const uint8_t*>(page.data()),
                         static_cast<int>(page.size()));
  uint32_t size = 0;
  if (!input.ReadVarint32(&size)) return std::nullopt;
  page.remove_prefix(input.CurrentPosition());
  if (size > page.size()) return std::nullopt;
  const absl::string_view bytes = page.substr(0, size);
  page.remove_prefix(size);
  return bytes;
}

bool Parse(std::optional<absl::string_view> bytes, stored::Record& record) {
  return bytes && record.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()));
}

}  // namespace

Position Group::Append(const stored::Record& record) {
  const auto size = static_cast<uint32_t>(record.ByteSizeLong());
  const size_t framed = CodedOutputStream::VarintSize32(size) + size;
  if (pages_.empty() || pages_.back().size() + framed > kPageBytes ||
      records_in_last_page_ == kMaxPageRecords) {
    pages_.emplace_back().reserve(std::max(kPageBytes, framed));
    records_in_last_page_ = 0;
  }
  std::string& page = pages_.back();
  page.resize(page.size() + framed);
  auto* start = reinterpret_cast<uint8_t*>(page.data() + page.size() - framed);
  record.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint32ToArray(size, start));
  bytes_ += framed;
  return PositionOf(number_, pages_.size() - 1, records_in_last_page_++);
}

absl::Status VisitPage(absl::string_view page, Position start, const PageVisitor& visit) {
  alignas(8) char block[16384];
  google::protobuf::Arena arena(block, sizeof block);
  std::array<const stored::Record*, kMaxPageRecords> records;
  size_t count = 0;
  while (!page.empty()) {
    auto* record = google::protobuf::Arena::CreateMessage<stored::Record>(&arena);
    if (count == records.size() || !Parse(TakeRecord(page), *record)) {
      return absl::DataLossError(absl::StrCat("journal record ", start + count, " is damaged"));
    }
    records[count++] = record;
  }
  visit(start, {records.data(), count});
  return absl::OkStatus();
}

bool ReadFromPage(absl::string_view page, size_t place, stored::Record& record) {
  for (; place > 0; --place) {
    if (!TakeRecord(page)) return false;
  }
  return Parse(TakeRecord(page), record);
}

}  // namespace lede
