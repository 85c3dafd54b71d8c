#pragma once

#include <vector>

#include "retrieve/library.h"

// Entries must have profiles.
namespace lede {

// Tells the items that have nearly the same title, words or embedding as one.
class CopyDetector {
 public:
  // `original` must outlive it. With a width of 0, embeddings are passed over.
  CopyDetector(const Library::Entry& original, size_t embedding_width);

  bool IsCopy(const Library::Entry& other) const;

 private:
  const Library::Entry& original_;
  std::vector<float> direction_;
  TermMatcher words_;
};

// The same for one pair, by title and words. Most pairs take a few nanoseconds.
bool AreNearCopies(const Library::Entry& a, const Library::Entry& b);

}  // namespace lede
