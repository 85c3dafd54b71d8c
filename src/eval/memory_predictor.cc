#include <algorithm>
#include <cmath>

#include "eval/predictor.h"

namespace lede {
namespace {

// Of a reader's items and of an item's takers, only the latest count, which bounds the work.
constexpr size_t kLatest = 100;

std::span<const uint32_t> Latest(std::span<const uint32_t> places) {
  return places.last(std::min(places.size(), kLatest));
}

// Counts of shared items, for tags or for other readers. Mostly zeros, and all zeros between uses.
class Overlaps {
 public:
  void Reset(size_t size) {
    for (const uint32_t key : touched_) values_[key] = 0;
    touched_.clear();
    values_.resize(size);
  }

  void Add(uint32_t key) {
    if (values_[key]++ == 0) touched_.push_back(key);
  }

  float operator[](uint32_t key) const { return values_[key]; }

 private:
  std::vector<float> values_;
  std::vector<uint32_t> touched_;
};

class Memory final : public Predictor {
 public:
  explicit Memory(const Holdout& holdout)
      : holdout_(holdout),
        tags_(holdout.data().item_features),
        items_with_tag_(tags_.columns.size()) {
    for (const Feature& tag : tags_.entries) ++items_with_tag_[tag.column];
    for (uint32_t item = 0; item < holdout.data().items.size(); ++item) {
      for (const uint32_t place : holdout.taken_by_item().Of(item)) {
        takers_.push_back(holdout.rows()[place].reader);
      }
    }
  }

  void Score(Moment moment, std::span<const uint32_t> items,
             std::span<float> scores) const override {
    thread_local Overlaps with_tag;
    thread_local Overlaps with_reader;
    with_tag.Reset(tags_.columns.size());
    with_reader.Reset(holdout_.data().reader_ids.size());
    const PlaceIndex& by_reader = holdout_.taken_by_reader();
    const std::span<const uint32_t> own = Latest(by_reader.Before(moment.reader, moment.known));
    std::ranges::fill(scores, 0);
    if (own.empty()) return;
    for (const uint32_t place : own) {
      const uint32_t item = holdout_.rows()[place].item;
      for (const Feature& tag : tags_.Of(item)) with_tag.Add(tag.column);
      for (const uint32_t other : TakersOf(item, moment)) with_reader.Add(other);
    }
    for (size_t i = 0; i < items.size(); ++i) {
      float by_tags = 0;
      for (const Feature& tag : tags_.Of(items[i])) {
        by_tags += with_tag[tag.column] / std::sqrt(items_with_tag_[tag.column]) /
                   static_cast<float>(tags_.Of(items[i]).size());
      }
      float by_takers = 0;
      float others = 0;
      for (const uint32_t other : TakersOf(items[i], moment)) {
        if (other == moment.reader || holdout_.IsAnonymous(other)) continue;
        ++others;
        if (with_reader[other] == 0) continue;
        const auto taken = static_cast<float>(by_reader.Before(other, moment.known).size());
        by_takers += with_reader[other] / std::sqrt(taken);
      }
      scores[i] = (by_tags + by_takers / std::max(others, 1.0F)) / 2 /
                  std::sqrt(static_cast<float>(own.size()));
    }
  }

 private:
  std::span<const uint32_t> TakersOf(uint32_t item, Moment moment) const {
    const PlaceIndex& index = holdout_.taken_by_item();
    return Latest(
        std::span(takers_).subspan(index.StartOf(item), index.Before(item, moment.known).size()));
  }

  const Holdout& holdout_;
  const FeatureTable& tags_;
  std::vector<float> items_with_tag_;
  // The reader at each place of taken_by_item(), so that they lie side by side.
  std::vector<uint32_t> takers_;
};

}  // namespace

std::unique_ptr<Predictor> MemoryPredictor(const Holdout& holdout) {
  return std::make_unique<Memory>(holdout);
}

}  // namespace lede
