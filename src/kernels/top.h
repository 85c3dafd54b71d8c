#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lede {

// Fills `top` with the indexes of the `count` highest scores, or of all if there are fewer.
// Highest first; of equal scores, the lower index.
void SelectTop(std::span<const float> scores, size_t count, std::vector<uint32_t>& top);

}  // namespace lede
