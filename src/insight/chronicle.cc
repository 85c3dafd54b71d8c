#include "insight/chronicle.h"

namespace lede::insight {

TallyBook* Chronicle::Edit(size_t tier, Micros time) {
  if (tier == kOpen) {
    if (time / kMinute != minute_) return nullptr;
    is_open_unsaved_ = true;
    return &open_;
  }
  const int64_t step = time / tiers_[tier].step;
  if (!Covers(tiers_[tier], step)) return nullptr;
  tiers_[tier].changes.NoteChanged(step);
  return &tiers_[tier].books[step];
}

bool Chronicle::Covers(const Tier& tier, int64_t step) const {
  const int64_t last = minute_ * kMinute / tier.step;
  return step <= last && step >= last - tier.steps;
}

void Chronicle::Tick(Micros now) {
  // A clock that is put back a little will soon catch up.
  if (now / kMinute > minute_ || now / kMinute < minute_ - 1) TurnTo(now / kMinute);
}

void Chronicle::TurnTo(int64_t minute) {
  const Micros closed = std::exchange(minute_, minute) * kMinute;
  for (size_t i = 0; i < kOpen; ++i) {
    if (TallyBook* book = open_.sheets().empty() ? nullptr : Edit(i, closed)) book->Merge(open_);
    Tier& tier = tiers_[i];
    std::erase_if(tier.books, [&](const auto& entry) {
      if (Covers(tier, entry.first)) return false;
      tier.changes.NoteErased(entry.first);
      return true;
    });
  }
  open_ = {};
  is_open_unsaved_ = true;
}

Window Chronicle::Last(Micros period, Micros reach, Micros now) const {
  const Tier& tier = *std::find_if(tiers_.begin(), tiers_.end() - 1,
                                   [&](const Tier& t) { return t.step * t.steps >= reach; });
  const int64_t past = std::min((period + tier.step - 1) / tier.step, tier.steps);
  const int64_t first = now / tier.step - past;
  Window window{first * tier.step, tier.step, static_cast<int>(past) + 1};
  const auto add = [&](int64_t step, const TallyBook& book) {
    if (step >= first && step <= first + past)
      window.pages.push_back({static_cast<int>(step - first), &book});
  };
  for (const auto& [step, book] : tier.books) add(step, book);
  add(minute_ * kMinute / tier.step, open_);
  return window;
}

void Chronicle::Save(RowVisitor visit) {
  const auto key = [&](size_t tier, int64_t step) {
    return RowKey{row_, static_cast<uint8_t>(tier), static_cast<uint64_t>(step)}.Bytes();
  };
  for (size_t i = 0; i < kOpen; ++i) {
    tiers_[i].changes.Save([&](uint64_t step, bool exists) {
      const auto at = static_cast<int64_t>(step);
      visit(key(i, at), exists ? std::optional(tiers_[i].books.at(at).Save()) : std::nullopt);
    });
  }
  if (saved_minute_ != minute_) visit(key(kOpen, std::exchange(saved_minute_, minute_)), {});
  if (std::exchange(is_open_unsaved_, false)) visit(key(kOpen, minute_), open_.Save());
}

absl::Status Chronicle::Restore(RowKey key, absl::string_view value) {
  const auto step = static_cast<int64_t>(key.number);
  if (key.table > kOpen) return Damaged("step of time");
  if (key.table == kOpen) {
    saved_minute_ = minute_ = step;
    return open_.Restore(value);
  }
  tiers_[key.table].changes.NoteRestored(key.number);
  return tiers_[key.table].books[step].Restore(value);
}

}  // namespace lede::insight
