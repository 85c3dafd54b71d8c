#include "engine/reply_cache.h"

namespace lede {
namespace {

size_t BytesOf(const ReplyCache::Entry& entry) {
  constexpr size_t kIndexAndAllocatorBytes = 48;
  size_t bytes =
      sizeof entry + entry.reply.slots.size() * sizeof(Reply::Slot) + kIndexAndAllocatorBytes;
  for (const std::string& explanation : entry.reply.explanations)
    bytes += sizeof(std::string) + explanation.size();
  return bytes;
}

}  // namespace

ReplyCache::Claim::Claim(ReplyCache& cache, absl::string_view request_id, Micros now)
    : cache_(cache),
      request_id_(StableHash(request_id)),
      now_(now),
      shard_(cache.shards_[request_id_ % kShards]),
      lock_(shard_.mutex) {
  const auto is_over = [now](const Entry& entry) { return now - entry.time > kLife; };
  // A few at a time, so that no one request pays for the end of a burst.
  for (int i = 0; i < 4 && !shard_.oldest_first.empty() && is_over(shard_.oldest_first[0]); ++i) {
    DropOldest();
  }
  const auto found = shard_.by_id.find(request_id_);
  if (found != shard_.by_id.end() && !is_over(*found->second)) earlier_ = found->second;
}

void ReplyCache::Claim::Keep(uint64_t content, const Reply& reply) {
  const Entry& entry = shard_.oldest_first.emplace_back(Entry{request_id_, content, now_, reply});
  shard_.by_id[request_id_] = &entry;
  shard_.bytes += BytesOf(entry);
  while (shard_.bytes > cache_.max_shard_bytes_) {
    DropOldest();
    ++cache_.dropped_early_;
  }
}

void ReplyCache::Claim::DropOldest() {
  const Entry& oldest = shard_.oldest_first.front();
  const auto indexed = shard_.by_id.find(oldest.request_id);
  if (indexed != shard_.by_id.end() && indexed->second == &oldest) shard_.by_id.erase(indexed);
  shard_.bytes -= BytesOf(oldest);
  shard_.oldest_first.pop_front();
}

}  // namespace lede
