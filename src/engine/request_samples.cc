#include "engine/request_samples.h"

#include <algorithm>

#include "lede/random.h"

namespace lede {
namespace {

constexpr size_t kKept = 200;
constexpr size_t kMaxBytes = 32 << 10;

}  // namespace

void RequestSamples::Take(const v1::RecommendRequest& request, size_t place, Micros now) {
  // Always to take the first would favour the front of a batch.
  thread_local Random random(0);
  if (taken_at_[place] != 0 && random.Below(8) != 0) return;
  const bool is_too_large = request.ByteSizeLong() > kMaxBytes;
  v1::RecommendRequest sample;
  if (!is_too_large) sample = request;
  sample.set_dry_run(true);
  sample.clear_time();
  sample.clear_explain();
  sample.clear_exact();
  if (request.no_personalization()) {
    sample.clear_user_id();
    sample.clear_session_id();
    sample.clear_recent_item_ids();
    sample.clear_user_factors();
    sample.clear_attributes();
    sample.clear_features();
  }
  const std::lock_guard lock(mutex_);
  std::deque<v1::RecommendRequest>& kept = requests_[request.module()];
  if (!is_too_large) kept.push_back(std::move(sample));
  if (kept.size() > kKept) kept.pop_front();
  // Until there are enough, all are taken.
  if (is_too_large || kept.size() == kKept) taken_at_[place] = now;
}

std::vector<v1::RecommendRequest> RequestSamples::Of(const std::string& module) const {
  const std::lock_guard lock(mutex_);
  const auto kept = requests_.find(module);
  if (kept == requests_.end()) return {};
  return {kept->second.begin(), kept->second.end()};
}

int RequestSamples::UsualCount(const std::string& module) const {
  const std::lock_guard lock(mutex_);
  const auto kept = requests_.find(module);
  if (kept == requests_.end()) return 0;
  std::map<int, int> times = {{0, 0}};
  for (const v1::RecommendRequest& request : kept->second) ++times[request.count()];
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace lede
