#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "train/dataset.h"

namespace lede {

// Lists of places in Holdout::rows(), one list for each key, each rising.
class PlaceIndex {
 public:
  static constexpr uint32_t kNoKey = UINT32_MAX;

  PlaceIndex() = default;
  // Takes the key of each place.
  PlaceIndex(std::span<const uint32_t> keys, size_t key_count);

  std::span<const uint32_t> Of(size_t key) const {
    return std::span(places_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
  }
  std::span<const uint32_t> Before(size_t key, uint32_t place) const;
  // Where the key's list starts among them all.
  size_t StartOf(size_t key) const { return starts_[key]; }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> places_;
};

// When a reader is scored. Only the rows before `known` may be looked at.
struct Moment {
  uint32_t reader;
  uint32_t known;

  bool operator==(const Moment&) const = default;
};

struct SplitOptions {
  enum class Kind : bool { kTime, kRandom };

  Kind kind = Kind::kTime;
  // Of the rows, above 0. With 1, there is nothing to train on.
  double test_share = 0.2;
  uint64_t seed = 1;
};

// A data set's rows in memory, parted into those to train on and those to test on.
class Holdout {
 public:
  // Keeps `data`.
  Holdout(const Dataset& data, const SplitOptions& options);

  const Dataset& data() const { return data_; }
  bool is_by_time() const { return options_.kind == SplitOptions::Kind::kTime; }
  bool IsTraining(const Row& row) const;

  // The training rows and then the test rows, each oldest first.
  std::span<const Row> rows() const { return rows_; }
  uint32_t training_count() const { return training_count_; }
  // Of the training rows' values, or of all if there are none.
  double mean_value() const { return mean_value_; }

  // A click, or a rating above the mean.
  bool IsPositive(const Row& row) const;
  // In a split by time, all strictly earlier rows are known. Otherwise, the training rows are.
  Moment MomentOf(uint32_t test_place) const;
  // Many people who look alike, so that its history is nobody's.
  bool IsAnonymous(uint32_t reader) const { return data_.reader_ids[reader].empty(); }

  // The first time that each reader clicked or rated each item.
  const PlaceIndex& taken_by_reader() const { return by_reader_; }
  const PlaceIndex& taken_by_item() const { return by_item_; }
  bool IsFirstTake(uint32_t place) const { return is_first_take_[place]; }

  ItemKey KeyOf(uint32_t item) const { return item_keys_[item]; }
  // An item is live from its publish_time or first row until its expire_time.
  Micros BirthOf(uint32_t item) const { return lives_[item].first; }
  Micros DeathOf(uint32_t item) const { return lives_[item].second; }

 private:
  void Part();
  void IndexTakes();
  void FindLives();

  const Dataset& data_;
  SplitOptions options_;
  Micros first_test_time_ = -kForever;
  std::vector<Row> rows_;
  uint32_t training_count_ = 0;
  double mean_value_ = 0;
  std::vector<bool> is_first_take_;
  PlaceIndex by_reader_;
  PlaceIndex by_item_;
  std::vector<std::pair<Micros, Micros>> lives_;
  std::vector<ItemKey> item_keys_;
};

}  // namespace lede
