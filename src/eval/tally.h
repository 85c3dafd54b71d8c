#pragma once

namespace lede {

// How a player did over some visits by humans.
struct Tally {
  double visits = 0;
  double slots = 0;
  double clicks = 0;
  // The clicks to expect from the best lists, less those to expect from the lists shown.
  double regret = 0;
  // The same, had the lists been drawn at random.
  double random_regret = 0;
  double expected_clicks = 0;  // From the lists shown.

  double ClickRate() const { return slots > 0 ? clicks / slots : 0; }
  double RegretPerThousand() const { return visits > 0 ? 1000 * regret / visits : 0; }
  // 0 for random lists, and 1 for the best. Where all lists are as good, any is the best.
  double GapShare() const { return random_regret > 0 ? 1 - regret / random_regret : 1; }

  Tally& operator+=(const Tally& other) {
    visits += other.visits;
    slots += other.slots;
    clicks += other.clicks;
    regret += other.regret;
    random_regret += other.random_regret;
    expected_clicks += other.expected_clicks;
    return *this;
  }
};

}  // namespace lede
