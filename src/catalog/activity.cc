#include "catalog/activity.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "catalog/tags.h"
#include "lede/random.h"

namespace lede {
namespace {

// A taste starts from this many clicks, and as many expected.
constexpr float kPriorClicks = 2;
// At this many clicks on one theme all sums are halved, so that a taste can change.
constexpr uint8_t kMaxThemeClicks = 64;

// The looks that each rounded count stands for.
constexpr std::array<float, 16> kLooks = {0, 0.25, 0.5, 0.75, 1, 1.5, 2,  2.5,
                                          3, 4,    5,   6,    8, 10,  13, 16};

// Rounds at random, so that small steps add up.
uint32_t AddLooks(uint32_t count, float looks, Random random) {
  const float total = kLooks[count] + looks;
  while (count + 1 < kLooks.size() && kLooks[count + 1] <= total) ++count;
  if (count + 1 == kLooks.size()) return count;
  return count + (random.Uniform() * (kLooks[count + 1] - kLooks[count]) < total - kLooks[count]);
}

}  // namespace

Theme ThemeOf(const v1::Item& item) {
  const uint32_t category = CategoryOf(item);
  return category == 0 ? kNoTheme : static_cast<Theme>(1 + category % 255);
}

Standing Standing::FromByte(uint8_t byte) {
  return {byte & 7, (byte & 8) != 0, ((byte >> 4) - kLeastTaste) % 16 + kLeastTaste};
}

uint8_t Standing::ToByte() const { return shown | read << 3 | (taste & 15) << 4; }

Activity::Activity(const stored::History& stored)
    : last_time(stored.last_time()),
      has_acted(true),
      read_(stored.items().begin(), stored.items().end()),
      last_read_time_(stored.last_read_time()),
      session_reads_(stored.session_reads()),
      theme_count_(std::min({kThemes, stored.themes().size(), stored.theme_clicks().size(),
                             static_cast<size_t>(stored.theme_expected_size())})) {
  std::copy_n(stored.themes().begin(), theme_count_, themes_.begin());
  std::copy_n(stored.theme_clicks().begin(), theme_count_, theme_clicks_.begin());
  std::copy_n(stored.theme_expected().begin(), theme_count_, theme_expected_.begin());
}

void Activity::Save(stored::History& stored) const {
  stored.set_last_time(last_time);
  stored.set_last_read_time(last_read_time_);
  stored.set_session_reads(session_reads_);
  stored.mutable_items()->Assign(read_.begin(), read_.end());
  stored.set_themes(themes_.data(), theme_count_);
  stored.set_theme_clicks(theme_clicks_.data(), theme_count_);
  stored.mutable_theme_expected()->Assign(theme_expected_.begin(),
                                          theme_expected_.begin() + theme_count_);
}

void Activity::NoteShown(ItemKey item, Theme theme, float expected, float looks) {
  const uint32_t key = ShortKey::Of(item).bits;
  const auto last = shown_.begin() + shown_count_;
  const auto entry = std::find_if(shown_.begin(), last,
                                  [key](uint32_t each) { return each >> kCountBits == key; });
  const uint32_t count =
      AddLooks(entry == last ? 0 : *entry & kMaxCount, looks, Random(item + last_time));
  if (entry != last) {
    *entry = key << kCountBits | count;
  } else if (count > 0) {
    shown_[next_shown_] = key << kCountBits | count;
    next_shown_ = (next_shown_ + 1) % kShownItems;
    shown_count_ += shown_count_ < kShownItems;
  }
  if (theme != kNoTheme) theme_expected_[PlaceOf(theme)] += expected;
}

void Activity::NoteClick(Theme theme) {
  if (theme == kNoTheme || ++theme_clicks_[PlaceOf(theme)] < kMaxThemeClicks) return;
  for (uint8_t& clicks : theme_clicks_) clicks /= 2;
  for (float& expected : theme_expected_) expected /= 2;
}

void Activity::Absorb(const Activity& other) {
  const bool is_later = other.last_read_time_ >= last_read_time_;
  Activity merged = is_later ? other : *this;
  for (const ItemKey item : is_later ? read_ : other.read_) {
    if (merged.read_.size() < kReadItems && std::ranges::count(merged.read_, item) == 0) {
      merged.read_.push_back(item);
    }
  }
  read_ = merged.read_;
  last_read_time_ = merged.last_read_time_;
  session_reads_ = merged.session_reads_;
  for (size_t i = 0; i < other.theme_count_; ++i) {
    const size_t place = PlaceOf(other.themes_[i]);
    theme_clicks_[place] =
        std::min(theme_clicks_[place] + other.theme_clicks_[i], kMaxThemeClicks - 1);
    theme_expected_[place] += other.theme_expected_[i];
  }
}

bool Activity::NoteRead(ItemKey item, Micros time) {
  auto place = std::find(read_.begin(), read_.end(), item);
  const auto in_session = static_cast<ptrdiff_t>(SessionReads(time));
  session_reads_ = std::min<size_t>(in_session + (place - read_.begin() >= in_session), kReadItems);
  last_read_time_ = time;
  const bool is_new = place == read_.end();
  if (is_new) {
    if (read_.size() == kReadItems) read_.pop_back();
    // Two sizes only: blocks of many sizes would leave the heap full of holes.
    read_.reserve(read_.size() < 7 ? 7 : kReadItems);
    place = read_.insert(read_.end(), item);
  }
  std::rotate(read_.begin(), place, place + 1);
  return is_new;
}

// A new theme takes the place of the one that least is known of.
size_t Activity::PlaceOf(Theme theme) {
  size_t place =
      std::find(themes_.begin(), themes_.begin() + theme_count_, theme) - themes_.begin();
  if (place < theme_count_) return place;
  if (theme_count_ < kThemes) {
    ++theme_count_;
  } else {
    const auto known = [&](size_t i) {
      return static_cast<float>(theme_clicks_[i]) + theme_expected_[i];
    };
    place = 0;
    for (size_t i = 1; i < kThemes; ++i) place = known(i) < known(place) ? i : place;
  }
  themes_[place] = theme;
  theme_clicks_[place] = 0;
  theme_expected_[place] = 0;
  return place;
}

// Clicking a lot of everything is no taste for anything.
float Activity::Eagerness() const {
  constexpr float kStart = 4 * kPriorClicks;
  return std::accumulate(theme_clicks_.begin(), theme_clicks_.begin() + theme_count_, kStart) /
         std::accumulate(theme_expected_.begin(), theme_expected_.begin() + theme_count_, kStart);
}

int Activity::TasteAt(size_t place, float eagerness) const {
  const float lift = (kPriorClicks + static_cast<float>(theme_clicks_[place])) /
                     (kPriorClicks + eagerness * theme_expected_[place]);
  // A float's bits are close enough to its logarithm.
  const int quarters = (std::bit_cast<int>(lift) - std::bit_cast<int>(1.0F) + (1 << 20)) >> 21;
  return std::clamp(quarters, Standing::kLeastTaste, Standing::kMostTaste);
}

}  // namespace lede
