#pragma once

#include <algorithm>
#include <vector>

#include "base/hash.h"

namespace lede {

struct Link {
  ItemNumber item;
  float weight;
};

// Moves a link whose weight has grown to its place in a list that is heaviest first.
inline void Promote(std::vector<Link>& links, std::vector<Link>::iterator link) {
  const auto place =
      std::ranges::upper_bound(links.begin(), link, link->weight, std::greater(), &Link::weight);
  std::rotate(place, link, link + 1);
}

}  // namespace lede
