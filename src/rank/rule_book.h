#pragma once

#include <memory>
#include <span>
#include <vector>

#include "lede/stored/checkpoint.pb.h"
#include "rank/steer.h"

namespace lede {

// The editors' rules, and who changed them when. One thread at a time.
class RuleBook {
 public:
  static constexpr size_t kMaxRules = 1000;

  struct Entry {
    std::shared_ptr<const Steer> steer;
    int64_t impressions = 0;
  };

  RuleBook() = default;
  explicit RuleBook(const stored::RuleBook& saved);
  void Save(stored::RuleBook& saved) const;

  void Apply(const v1::RuleChange& change);
  // Drops rules that ended long ago.
  void Tick(Micros now);

  // Oldest first.
  std::span<const Entry> entries() const { return entries_; }
  const google::protobuf::RepeatedPtrField<v1::RuleChange>& changes() const { return changes_; }
  // Each is null if there is none.
  const Entry* Find(const std::string& id) const;
  Entry* FindByKey(uint64_t key);
  // One that no rule has had.
  std::string NewId() const;

 private:
  void Index();

  std::vector<Entry> entries_;
  google::protobuf::RepeatedPtrField<v1::RuleChange> changes_;
  uint64_t last_number_ = 0;
  absl::flat_hash_map<uint64_t, size_t> places_by_key_;
};

}  // namespace lede
