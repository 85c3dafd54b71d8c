#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "lede/random.h"

namespace lede {

// The items that may be shown to one reader. Each column has size() finite entries, is computed
// when first asked for, and is valid until Policy::Score returns.
class Candidates {
 public:
  virtual ~Candidates() = default;

  virtual size_t size() const = 0;
  // Posterior mean and variance of the log-odds that this reader clicks.
  virtual std::span<const float> Mean() = 0;
  virtual std::span<const float> Variance() = 0;
  // Impressions and clicks, decayed as the model's evidence is.
  virtual std::span<const float> Impressions() = 0;
  virtual std::span<const float> Clicks() = 0;
  // Time until the item leaves the module; centuries if it never does.
  virtual std::span<const float> SecondsLeft() = 0;
  // Lower comes first: the place in the request's candidate_ids, or else the item's age.
  virtual std::span<const float> CallerOrder() = 0;
};

// Decides how a module trades clicks now for knowledge. The engine fills the slots with the
// highest scores, best first. A policy is immutable, is called from many threads at once, and
// takes all its randomness from `random`.
class Policy {
 public:
  virtual ~Policy() = default;

  // Writes a finite score for each of at least one candidate.
  virtual void Score(Candidates& candidates, Random& random, std::span<float> scores) const = 0;

  // The scores for a dry run, which does not explore. By default, the means.
  virtual void ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const;

  // The share of decisions, in [0, 1], that the engine fills uniformly at random instead.
  virtual double RandomShare() const { return 0; }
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
