#include "eval/holdout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lede/random.h"
#include "train/grouped_rows.h"

namespace lede {

PlaceIndex::PlaceIndex(std::span<const uint32_t> keys, size_t key_count) : starts_(key_count + 2) {
  for (const uint32_t key : keys) {
    if (key != kNoKey) ++starts_[key + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  places_.resize(starts_.back());
  for (uint32_t place = 0; place < keys.size(); ++place) {
    if (keys[place] != kNoKey) places_[starts_[keys[place] + 1]++] = place;
  }
}

std::span<const uint32_t> PlaceIndex::Before(size_t key, uint32_t place) const {
  const std::span<const uint32_t> all = Of(key);
  if (all.empty() || all.back() < place) return all;
  return {all.begin(), std::ranges::lower_bound(all, place)};
}

Holdout::Holdout(const Dataset& data, const SplitOptions& options)
    : data_(data), options_(options), rows_(data.rows.size()) {
  data.rows.Read(0, rows_);
  Part();
  const auto sample = rows().first(training_count_ > 0 ? training_count_ : rows_.size());
  for (const Row& row : sample) mean_value_ += row.value;
  mean_value_ /= static_cast<double>(sample.size());
  IndexTakes();
  FindLives();
  for (const v1::Item& item : data.items) item_keys_.push_back(KeyOfItem(item.id()));
}

void Holdout::Part() {
  GroupedRows::SortByTime(rows_);
  const auto first_test = static_cast<size_t>(
      std::llround((1 - options_.test_share) * static_cast<double>(rows_.size())));
  first_test_time_ = rows_[std::min(first_test, rows_.size() - 1)].time;
  const auto is_training = [this](const Row& row) { return IsTraining(row); };
  if (!is_by_time()) std::stable_partition(rows_.begin(), rows_.end(), is_training);
  training_count_ = std::ranges::partition_point(rows_, is_training) - rows_.begin();
}

bool Holdout::IsTraining(const Row& row) const {
  if (is_by_time()) return row.time < first_test_time_;
  // By pair, so that a repeated click does not fall on both sides.
  const uint64_t pair =
      IsAnonymous(row.reader) ? ~uint64_t{row.number} : (uint64_t{row.reader} << 32) + row.item;
  return Random(options_.seed, pair).Uniform() >= options_.test_share;
}

bool Holdout::IsPositive(const Row& row) const {
  return row.value > (data_.responses == Responses::kRatings ? mean_value_ : 0);
}

Moment Holdout::MomentOf(uint32_t test_place) const {
  const Row& row = rows_[test_place];
  uint32_t known = is_by_time() ? test_place : training_count_;
  if (is_by_time() && known > 0 && rows_[known - 1].time == row.time) {
    known = std::ranges::lower_bound(rows_, row.time, {}, &Row::time) - rows_.begin();
  }
  return {row.reader, known};
}

void Holdout::IndexTakes() {
  const size_t readers = data_.reader_ids.size();
  std::vector<uint32_t> keys(rows_.size());
  std::ranges::transform(rows_, keys.begin(), [this](const Row& row) {
    return row.value > 0 || data_.responses == Responses::kRatings ? row.reader
                                                                   : PlaceIndex::kNoKey;
  });
  const PlaceIndex with_repeats(keys, readers);
  std::vector<uint32_t> last_reader(data_.items.size(), PlaceIndex::kNoKey);
  is_first_take_.resize(rows_.size());
  for (uint32_t reader = 0; reader < readers; ++reader) {
    for (const uint32_t place : with_repeats.Of(reader)) {
      const bool is_new = std::exchange(last_reader[rows_[place].item], reader) != reader;
      is_first_take_[place] = is_new || IsAnonymous(reader);
      if (!is_new || IsAnonymous(reader)) keys[place] = PlaceIndex::kNoKey;
    }
  }
  by_reader_ = PlaceIndex(keys, readers);
  for (size_t place = 0; place < keys.size(); ++place) {
    keys[place] = is_first_take_[place] ? rows_[place].item : PlaceIndex::kNoKey;
  }
  by_item_ = PlaceIndex(keys, data_.items.size());
}

void Holdout::FindLives() {
  lives_.assign(data_.items.size(), {kForever, kForever});
  for (const Row& row : rows_) lives_[row.item].first = std::min(BirthOf(row.item), row.time);
  for (uint32_t i = 0; i < lives_.size(); ++i) {
    const v1::Item& item = data_.items[i];
    auto& [birth, death] = lives_[i];
    if (!data_.has_times) {
      birth = -kForever;
      continue;
    }
    if (item.has_publish_time()) birth = std::min(birth, ToMicros(item.publish_time()));
    if (item.has_expire_time()) death = ToMicros(item.expire_time());
  }
}

}  // namespace lede
