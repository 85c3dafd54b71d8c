#pragma once

#include <cstddef>
#include <span>

#include "lede/v1/trained_model.pb.h"

namespace lede {

// The newest items of a history that count.
inline constexpr size_t kMaxFoldedItems = 256;

// Writes the step that v1::FoldIn defines, as nearly as a few conjugate gradients find it. Each
// item points to its bias and then its vector. With no weights, each is 1. Allocates nothing.
void FindFoldInStep(const v1::FoldIn& fold, std::span<const float* const> items,
                    std::span<const float> weights, std::span<const float> start,
                    std::span<float> step);

// Turns a reader's prior into their own part.
void FoldIn(const v1::FoldIn& fold, std::span<const float* const> items,
            std::span<const float> weights, std::span<float> reader);

}  // namespace lede
