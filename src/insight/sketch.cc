#include "insight/sketch.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace lede::insight {
namespace {

// From the hashes found below a limit, which are a binomial sample: a score interval.
Estimate EstimateFrom(size_t hashes, uint64_t limit) {
  const auto found = static_cast<double>(hashes);
  if (limit == UINT64_MAX) return {found, found, found};
  const double share = static_cast<double>(limit) * 0x1p-64;
  const double pull = 1.96 * 1.96 * (1 - share) / 2;
  const double reach = std::sqrt(pull * (2 * found + pull));
  return {std::round(found / share), std::max(found, std::floor((found + pull - reach) / share)),
          std::ceil((found + pull + reach) / share)};
}

}  // namespace

bool Sketch::Insert(uint64_t hash) {
  const auto place = std::ranges::lower_bound(hashes_, hash) - hashes_.begin();
  if (place < std::ssize(hashes_) && hashes_[place] == hash) return false;
  if (hashes_.size() == kSize) hashes_.pop_back();
  hashes_.insert(hashes_.begin() + place, hash);
  if (hashes_.size() == kSize) limit_ = hashes_.back();
  return true;
}

void Sketch::Merge(std::span<const uint64_t> hashes) {
  std::vector<uint64_t> all;
  std::ranges::set_union(hashes_, hashes, std::back_inserter(all));
  all.resize(std::min(all.size(), kSize));
  hashes_.assign(all.begin(), all.end());
  if (hashes_.size() == kSize) limit_ = hashes_.back();
}

Estimate Sketch::Count() const { return EstimateFrom(std::min(hashes_.size(), kSize - 1), limit_); }

Estimate Sketch::CountShared(const Sketch& other) const {
  const uint64_t limit = std::min(limit_, other.limit_);
  std::vector<uint64_t> shared;
  std::ranges::set_intersection(hashes_, other.hashes_, std::back_inserter(shared));
  return EstimateFrom(std::ranges::lower_bound(shared, limit) - shared.begin(), limit);
}

}  // namespace lede::insight
