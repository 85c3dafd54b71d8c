#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/hash.h"
#include "catalog/activity.h"

namespace lede {

// One reader in one allocation: a header, the id, and a serialized stored::Reader that lacks its
// history and step.
class ReaderRow {
 public:
  struct Header {
    std::unique_ptr<Activity> activity;
    uint64_t step = 0;
    uint32_t profile_size = 0;
    uint16_t id_size = 0;
    bool is_listed = false;
    bool is_unsaved = false;
  };

  // With an empty profile.
  explicit ReaderRow(absl::string_view id) : header_(Allocate({}, id, 0)) {}

  // A set holds rows as constants, and only the id is part of the key.
  Header& header() const { return *header_; }
  absl::string_view id() const { return {bytes(), header_->id_size}; }
  absl::string_view profile() const { return {bytes() + header_->id_size, header_->profile_size}; }
  void SetProfile(const stored::Reader& profile) const;
  // Starts fetching as much as a row with 32 factors takes.
  void Prefetch() const {
    for (int line = 0; line < 3; ++line)
      __builtin_prefetch(reinterpret_cast<const char*>(header_.get()) + line * ptrdiff_t{64});
  }

 private:
  struct Free {
    void operator()(Header* header) const;
  };
  using Pointer = std::unique_ptr<Header, Free>;

  static Pointer Allocate(Header header, absl::string_view id, size_t profile_size);
  char* bytes() const { return reinterpret_cast<char*>(header_.get() + 1); }

  mutable Pointer header_;
};

// A share of all readers. The thread that changes them holds the mutex to do so, and other threads
// hold it to read.
struct alignas(64) ReaderShard {
  // An id that matches no row, but starts fetching those that it is compared with.
  struct Glance {
    absl::string_view id;
  };

  // Both the hash and the equality of rows.
  struct ById {
    using is_transparent = void;
    static absl::string_view IdOf(absl::string_view id) { return id; }
    static absl::string_view IdOf(const ReaderRow& row) { return row.id(); }
    static absl::string_view IdOf(Glance glance) { return glance.id; }
    size_t operator()(const auto& row) const { return absl::HashOf(IdOf(row)); }
    bool operator()(const ReaderRow& row, const auto& other) const {
      row.Prefetch();
      return row.id() == IdOf(other);
    }
    bool operator()(const ReaderRow& row, Glance /*glance*/) const {
      row.Prefetch();
      return false;
    }
  };

  const ReaderRow* Find(absl::string_view id) const {
    const auto row = rows.find(id);
    return row == rows.end() ? nullptr : &*row;
  }

  const ReaderRow& FindOrAdd(absl::string_view id) {
    return *rows.lazy_emplace(id, [id](const auto& construct) { construct(id); });
  }

  absl::flat_hash_set<ReaderRow, ById, ById> rows;
  std::mutex mutex;
};

}  // namespace lede
