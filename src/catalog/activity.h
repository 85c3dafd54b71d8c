#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/item_map.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// What a reader can have a taste for: a shorter hash of an item's category.
using Theme = uint8_t;
inline constexpr Theme kNoTheme = 0;
Theme ThemeOf(const v1::Item& item);

// What one reader's past says of one item. For a stranger all of it is 0.
struct Standing {
  static constexpr int kShownLevels = 8;
  static constexpr int kLeastTaste = -6;
  static constexpr int kMostTaste = 9;

  static Standing FromByte(uint8_t byte);
  uint8_t ToByte() const;

  // Rises with the times that they are likely to have seen it.
  int shown = 0;
  bool read = false;
  // Their clicks on its theme against those expected, in quarters of a doubling.
  int taste = 0;
};

// What one reader has lately been shown, has read and has liked.
class Activity {
 public:
  static constexpr size_t kShownItems = 96;
  static constexpr size_t kReadItems = 50;
  static constexpr size_t kThemes = 20;
  static constexpr Micros kSessionGap = 30 * kMinute;

  Activity() = default;
  // What was shown is not stored.
  explicit Activity(const stored::History& stored);
  void Save(stored::History& stored) const;

  // `expected` is the chance that a reader with no taste of their own would click, and `looks` the
  // chance that they saw it at all.
  void NoteShown(ItemKey item, Theme theme, float expected, float looks);
  void NoteClick(Theme theme);
  // Returns whether it was not already among those read.
  bool NoteRead(ItemKey item, Micros time);
  // Takes in the reads and tastes of the same person under another id.
  void Absorb(const Activity& other);

  // Newest first.
  std::span<const ItemKey> read() const { return read_; }
  // How many of those belong to a session that is still going on at that time.
  size_t SessionReads(Micros time) const {
    return std::abs(time - last_read_time_) <= kSessionGap ? session_reads_ : 0;
  }

  // Calls visit(ShortKey, Standing::shown) for up to `limit` items, the last to be new first.
  template <typename Visit>
  void VisitShown(size_t limit, const Visit& visit) const {
    for (size_t i = 0, place = next_shown_; i < std::min<size_t>(limit, shown_count_); ++i) {
      place = (place == 0 ? kShownItems : place) - 1;
      visit(ShortKey{shown_[place] >> kCountBits}, LevelOf(shown_[place]));
    }
  }

  // Calls visit(Theme, Standing::taste) for each theme whose taste is not 0.
  template <typename Visit>
  void VisitTastes(const Visit& visit) const {
    const float eagerness = Eagerness();
    for (size_t i = 0; i < theme_count_; ++i) {
      if (const int taste = TasteAt(i, eagerness)) visit(themes_[i], taste);
    }
  }

  // Calls visit(Theme) for each that they have clicked.
  void VisitClickedThemes(const auto& visit) const {
    for (size_t i = 0; i < theme_count_; ++i) {
      if (theme_clicks_[i] > 0) visit(themes_[i]);
    }
  }

  Micros last_time = 0;
  // They have done more than be shown things.
  bool has_acted = false;

 private:
  static constexpr int kCountBits = 32 - ShortKey::kBits;
  static constexpr uint32_t kMaxCount = (1U << kCountBits) - 1;

  static int LevelOf(uint32_t entry) {
    static constexpr uint8_t kLevels[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 6, 7, 7};
    return kLevels[entry & kMaxCount];
  }
  size_t PlaceOf(Theme theme);
  float Eagerness() const;
  int TasteAt(size_t place, float eagerness) const;

  std::vector<ItemKey> read_;
  Micros last_read_time_ = 0;
  uint8_t session_reads_ = 0;
  uint8_t shown_count_ = 0;
  uint8_t next_shown_ = 0;
  uint8_t theme_count_ = 0;
  std::array<Theme, kThemes> themes_ = {};
  std::array<uint8_t, kThemes> theme_clicks_ = {};
  std::array<float, kThemes> theme_expected_ = {};
  // A ring of short keys, each above a rounded count of looks.
  std::array<uint32_t, kShownItems> shown_ = {};
};

}  // namespace lede
