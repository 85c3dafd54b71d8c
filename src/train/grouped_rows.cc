#include "train/grouped_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "train/parallel.h"

namespace lede {
namespace {

// Sorted in memory together.
constexpr size_t kBucketRows = size_t{1} << 18;
// Given to one thread together.
constexpr size_t kBlockRows = 2048;

// The first key of each run of about `rows` rows, and then the number of keys.
std::vector<uint32_t> CutIntoRuns(const std::vector<size_t>& starts, size_t rows) {
  std::vector<uint32_t> cuts = {0};
  for (uint32_t key = 1; key < starts.size(); ++key) {
    if (starts[key] - starts[cuts.back()] >= rows || key + 1 == starts.size()) cuts.push_back(key);
  }
  return cuts;
}

}  // namespace

void GroupedRows::SortByTime(std::vector<Row>& rows) {
  const auto order = [](const Row& row) { return std::pair(row.time, row.number); };
  if (!std::ranges::is_sorted(rows, {}, order)) std::ranges::sort(rows, {}, order);
}

GroupedRows::GroupedRows(const RowFile& source, const RowFilter& filter, Key key, size_t key_count,
                         const Tidy& tidy)
    : starts_(key_count + 1) {
  std::vector<size_t> starts(key_count + 1);
  source.ForEach(filter, [&](const Row& row) { ++starts[row.*key + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const std::vector<uint32_t> cuts = CutIntoRuns(starts, kBucketRows);
  std::vector<uint32_t> bucket_of(key_count);
  std::vector<RowWriter> buckets;
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    std::fill(bucket_of.begin() + cuts[i], bucket_of.begin() + cuts[i + 1], i);
    buckets.emplace_back(file_, starts[cuts[i]]);
  }
  source.ForEach(filter, [&](const Row& row) { buckets[bucket_of[row.*key]].Add(row); });
  for (RowWriter& bucket : buckets) bucket.Flush();

  // Tidying never adds rows, so writing stays behind reading.
  std::vector<Row> rows;
  std::vector<Row> sorted;
  std::vector<Row> group;
  for (size_t i = 0, first = 0; i + 1 < cuts.size(); ++i, first += sorted.size()) {
    rows.resize(starts[cuts[i + 1]] - first);
    sorted.resize(rows.size());
    file_.Read(first, rows);
    for (const Row& row : rows) sorted[starts[row.*key]++ - first] = row;
    rows.clear();
    const Row* begin = sorted.data();
    for (uint32_t each = cuts[i]; each < cuts[i + 1]; ++each) {
      const Row* end = sorted.data() + (starts[each] - first);
      group.assign(std::exchange(begin, end), end);
      if (tidy) tidy(group);
      rows.insert(rows.end(), group.begin(), group.end());
      starts_[each + 1] = starts_[each] + group.size();
    }
    file_.Write(starts_[cuts[i]], rows);
  }
  file_.Shorten(starts_.back());
  blocks_ = CutIntoRuns(starts_, kBlockRows);
}

std::vector<Row> GroupedRows::RowsOf(uint32_t key) const {
  std::vector<Row> rows(CountOf(key));
  file_.Read(starts_[key], rows);
  return rows;
}

void GroupedRows::ForEach(int threads, absl::FunctionRef<void(int, std::span<const Row>)> visit,
                          Random* shuffle) const {
  std::vector<uint32_t> order(blocks_.size() - 1);
  std::iota(order.begin(), order.end(), 0);
  for (uint32_t i = 1; shuffle && i < order.size(); ++i) {
    std::swap(order[i], order[shuffle->Below(i + 1)]);
  }
  std::vector<std::vector<Row>> buffers(threads);
  RunInParallel(threads, order.size(), [&](int thread, size_t task) {
    const uint32_t begin = blocks_[order[task]];
    const uint32_t end = blocks_[order[task] + 1];
    const size_t size = starts_[end] - starts_[begin];
    if (buffers[thread].size() < size) buffers[thread].resize(size);
    const std::span<Row> rows(buffers[thread].data(), size);
    file_.Read(starts_[begin], rows);
    for (uint32_t key = begin; key < end; ++key) {
      if (CountOf(key) == 0) continue;
      visit(thread, rows.subspan(starts_[key] - starts_[begin], CountOf(key)));
    }
  });
}

}  // namespace lede
