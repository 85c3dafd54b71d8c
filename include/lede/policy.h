#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "lede/random.h"

namespace lede {

// What a policy knows of the module as a whole.
struct Prospects {
  // Decayed as the model's evidence is.
  double impressions = 0;
  double click_rate = 0;
  // Over the last day.
  double impressions_per_second = 0;
  // How many of each item's weights bear on this reader.
  size_t feature_count = 0;
  size_t slots = 1;
};

// The items that may be shown to one reader. Each column has size() finite entries, is computed
// when first asked for, and is valid until Policy::Score returns.
class Candidates {
 public:
  virtual ~Candidates() = default;

  virtual size_t size() const = 0;
  // Posterior mean and variance of the log-odds that this reader clicks. The variance is what it
  // will be once the clicks on showings so far have come.
  virtual std::span<const float> Mean() = 0;
  virtual std::span<const float> Variance() = 0;
  // The variance for a reader of whom nothing is known.
  virtual std::span<const float> BaseVariance() = 0;
  // Both are decayed as the model's evidence is. Impressions count by how well their slot does
  // against the first, and only once their clicks can have arrived.
  virtual std::span<const float> Impressions() = 0;
  virtual std::span<const float> Clicks() = 0;
  // Time until the item leaves the module, and that as a share of its whole life. An item with no
  // set end is taken to last as long again as it has, and at least a day.
  virtual std::span<const float> SecondsLeft() = 0;
  virtual std::span<const float> LifeLeft() = 0;
  // Lower comes first: the place in the request's candidate_ids, or else the item's age.
  virtual std::span<const float> CallerOrder() = 0;

  Prospects prospects;
};

// Decides how a module trades clicks now for knowledge. The engine fills the slots with the
// highest scores, best first. A policy is immutable, is called from many threads at once, and
// takes all its randomness from `random`.
class Policy {
 public:
  virtual ~Policy() = default;

  // Writes a finite score for each of at least one candidate.
  virtual void Score(Candidates& candidates, Random& random, std::span<float> scores) const = 0;

  // May reorder the list, which holds the candidates with the highest of those scores, best first.
  virtual void Arrange(Candidates& /*candidates*/, std::span<const float> /*scores*/,
                       std::span<uint32_t> /*list*/) const {}

  // The scores for a dry run, which does not explore. By default, the means.
  virtual void ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const;

  // The share of decisions, in [0, 1], that the engine fills uniformly at random instead.
  virtual double RandomShare(const Candidates& /*candidates*/) const { return 0; }

  // The least such share, unless the config sets another. It gives every item a chance of every
  // slot, without which logs could not tell what another policy would have won.
  virtual double RandomFloor() const { return 0.002; }
};

// A policy's settings. Any that the factory does not ask for, or that is out of range, makes the
// engine refuse the config.
class PolicyParameters {
 public:
  struct Range {
    double min;
    double max;
  };

  virtual ~PolicyParameters() = default;
  virtual double Get(const std::string& name, double fallback, Range range) = 0;
};

using PolicyFactory = std::function<std::unique_ptr<Policy>(PolicyParameters&)>;
using PolicyFactories = std::map<std::string, PolicyFactory>;

// The policies that come with lede, by the name a config uses. Add to it to plug in another.
PolicyFactories BuiltInPolicies();

}  // namespace lede
