#include "retrieve/near_copies.h"

#include <numeric>

#include "base/as_span.h"
#include "retrieve/embedding.h"

namespace lede {
namespace {

// Cosines.
constexpr float kCopyOfWords = 0.8F;
constexpr float kCopyOfEmbedding = 0.98F;

}  // namespace

CopyDetector::CopyDetector(const Library::Entry& original, size_t embedding_width)
    : original_(original) {
  if (embedding_width > 0)
    direction_ = DirectionOf(AsSpan(original.item->fields().embedding()), embedding_width);
  words_.Set(original.profile->words);
}

bool CopyDetector::IsCopy(const Library::Entry& other) const {
  const uint64_t title = original_.profile->title_hash;
  if ((title != 0 && title == other.profile->title_hash) ||
      words_.CosineOfWords(other.profile->words) >= kCopyOfWords) {
    return true;
  }
  if (direction_.empty()) return false;
  const std::vector<float> its =
      DirectionOf(AsSpan(other.item->fields().embedding()), direction_.size());
  return std::inner_product(its.begin(), its.end(), direction_.begin(), 0.0F) >= kCopyOfEmbedding;
}

bool AreNearCopies(const Library::Entry& a, const Library::Entry& b) {
  const ContentProfile& one = *a.profile;
  const ContentProfile& other = *b.profile;
  // Copies have well over half of their words in common.
  const size_t shared = (one.word_bits & other.word_bits).count();
  return (one.title_hash == other.title_hash ||
          2 * shared > std::min(one.word_bit_count, other.word_bit_count)) &&
         CopyDetector(a, 0).IsCopy(b);
}

}  // namespace lede
