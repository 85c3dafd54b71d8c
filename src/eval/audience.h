#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lede/random.h"
#include "lede/v1/world.pb.h"

namespace lede {

inline constexpr std::array kDevices = {"phone", "desktop", "tablet"};

struct KnownReader {
  // What the reader has done with one story.
  struct Memory {
    int looks = 0;
    bool clicked = false;
  };

  std::string id;
  uint32_t region = 0;
  std::vector<float> factors;                     // What the portal is told, if anything.
  std::vector<float> liking;                      // The truth: multiplies a story's `flavour`.
  absl::flat_hash_map<int64_t, Memory> memories;  // By the story's number.
};

struct Visitor {
  enum class Kind : uint8_t { kHuman, kDeclaredCrawler, kHiddenCrawler };

  Kind kind = Kind::kHuman;
  KnownReader* known = nullptr;  // Null if anonymous.
  uint32_t region = 0;
  uint32_t device = 0;
  // For all that is left to chance in this visit, so that later visits do not depend on it.
  uint64_t seed = 0;
};

// How many numbers a reader's `liking` has.
size_t TasteWidth(const v1::World& world);

// A world's readers, and the order in which they come. Not thread-safe.
class Audience {
 public:
  // The world must outlive the audience.
  Audience(const v1::World& world, uint64_t seed);

  const std::vector<KnownReader>& known() const { return known_; }

  // The visitor points into the audience.
  Visitor NextVisitor();

 private:
  const v1::World& world_;
  std::vector<KnownReader> known_;
  Random random_;
};

}  // namespace lede
