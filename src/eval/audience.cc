#include "eval/audience.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "eval/draws.h"

namespace lede {
namespace {

// The share of a CURVED taste's variance that is linear in the traits.
constexpr float kLinearShare = 0.25F;

// Each of these sets the reader's liking, with a variance of 1 per trait or topic, and returns the
// traits.

std::vector<float> DrawLinearTaste(size_t trait_count, Random& random, KnownReader& reader) {
  return reader.liking = DrawNormals(trait_count, 1, random);
}

std::vector<float> DrawCurvedTaste(size_t trait_count, Random& random, KnownReader& reader) {
  std::vector<float> traits = DrawNormals(trait_count, 1, random);
  for (size_t i = 0; i < trait_count; ++i) {
    reader.liking.push_back(std::sqrt(kLinearShare) * traits[i]);
    reader.liking.push_back(std::sqrt(1 - kLinearShare) * traits[i] *
                            traits[(i + 1) % trait_count]);
  }
  return traits;
}

std::vector<float> DrawFollowedTopics(const std::vector<std::vector<float>>& topic_traits,
                                      Random& random, KnownReader& reader) {
  const auto topic_count = static_cast<uint32_t>(topic_traits.size());
  const uint32_t first = random.Below(topic_count);
  const uint32_t second = (first + 1 + random.Below(topic_count - 1)) % topic_count;
  const float followed = std::sqrt(static_cast<float>(topic_count - 2) / 2);
  reader.liking.assign(topic_count, -1 / followed);
  reader.liking[first] = reader.liking[second] = followed;
  std::vector<float> traits = topic_traits[first];
  for (size_t i = 0; i < traits.size(); ++i) {
    traits[i] = std::tanh(traits[i] + topic_traits[second][i]);
  }
  return traits;
}

}  // namespace

size_t TasteWidth(const v1::World& world) {
  const v1::WorldReaders& readers = world.readers();
  if (readers.taste() == v1::WorldReaders::FOLLOWS) return world.stories().topics();
  return readers.taste() == v1::WorldReaders::CURVED ? 2 * readers.traits() : readers.traits();
}

Audience::Audience(const v1::World& world, uint64_t seed)
    : world_(world), known_(world.readers().known()), random_(RandomFor(seed, Stream::kVisits)) {
  const v1::WorldReaders& readers = world.readers();
  Random random = RandomFor(seed, Stream::kReaders);
  std::vector<std::vector<float>> topic_traits(world.stories().topics());
  for (auto& traits : topic_traits) traits = DrawNormals(readers.traits(), 1, random);

  const auto draw_taste = [&](KnownReader& reader) {
    switch (readers.taste()) {
      case v1::WorldReaders::CURVED:
        return DrawCurvedTaste(readers.traits(), random, reader);
      case v1::WorldReaders::FOLLOWS:
        return DrawFollowedTopics(topic_traits, random, reader);
      default:
        return DrawLinearTaste(readers.traits(), random, reader);
    }
  };
  int number = 0;
  for (KnownReader& reader : known_) {
    reader.id = absl::StrCat("reader-", ++number);
    reader.region = random.Below(readers.regions());
    std::vector<float> traits = draw_taste(reader);
    for (float& trait : traits)
      trait += static_cast<float>(readers.factor_noise() * random.Normal());
    if (readers.supplies_factors()) reader.factors = std::move(traits);
  }
}

Visitor Audience::NextVisitor() {
  const v1::WorldReaders& readers = world_.readers();
  const v1::WorldDelivery& delivery = world_.delivery();
  Visitor visitor{.region = random_.Below(readers.regions()),
                  .device = random_.Below(readers.device_spread() > 0 ? kDevices.size() : 0),
                  .seed = random_.Next()};
  const double origin = random_.Uniform();
  if (origin < delivery.declared_crawler_share()) {
    visitor.kind = Visitor::Kind::kDeclaredCrawler;
  } else if (origin < delivery.declared_crawler_share() + delivery.hidden_crawler_share()) {
    visitor.kind = Visitor::Kind::kHiddenCrawler;
  } else if (!known_.empty() && !Happens(readers.anonymous_share(), random_)) {
    // Squaring gives the keenest 1% of readers a tenth of the visits.
    const double rank = std::pow(random_.Uniform(), 2);
    visitor.known = &known_[static_cast<size_t>(rank * readers.known())];
    visitor.region = visitor.known->region;
  }
  return visitor;
}

}  // namespace lede
