#include "catalog/reader_rows.h"

namespace lede {

void ReaderRow::Free::operator()(Header* header) const {
  header->~Header();
  operator delete(header);
}

ReaderRow::Pointer ReaderRow::Allocate(Header header, absl::string_view id, size_t profile_size) {
  header.id_size = static_cast<uint16_t>(id.size());
  header.profile_size = static_cast<uint32_t>(profile_size);
  void* memory = operator new(sizeof(Header) + id.size() + profile_size);
  id.copy(static_cast<char*>(memory) + sizeof(Header), id.size());
  return Pointer(new (memory) Header(std::move(header)));
}

void ReaderRow::SetProfile(const stored::Reader& profile) const {
  const size_t size = profile.ByteSizeLong();
  if (size != header_->profile_size) {
    const absl::string_view own_id = id();
    header_ = Allocate(std::move(*header_), own_id, size);
  }
  header_->is_listed = profile.is_listed();
  profile.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes() + header_->id_size));
}

}  // namespace lede
