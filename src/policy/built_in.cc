#include "lede/policy.h"

// A line for each policy: its name in a config, and the factory that its own file defines.
#define LEDE_POLICIES(POLICY)                 \
  POLICY("bayes2x2", MakeBayes2x2)            \
  POLICY("caller_order", MakeCallerOrder)     \
  POLICY("epoch_greedy", MakeEpochGreedy)     \
  POLICY("epsilon_greedy", MakeEpsilonGreedy) \
  POLICY("gittins", MakeGittins)              \
  POLICY("lifetime", MakeLifetime)            \
  POLICY("linucb", MakeLinUcb)                \
  POLICY("thompson", MakeThompson)            \
  POLICY("ucb", MakeUcb)                      \
  POLICY("ucb1", MakeUcb1)                    \
  POLICY("ucb1_tuned", MakeUcb1Tuned)         \
  POLICY("uniform", MakeUniform)

namespace lede {

#define LEDE_DECLARE(name, factory) std::unique_ptr<Policy> factory(PolicyParameters&);
LEDE_POLICIES(LEDE_DECLARE)

#define LEDE_ENTRY(name, factory) {name, factory},
PolicyFactories BuiltInPolicies() { return {LEDE_POLICIES(LEDE_ENTRY)}; }

}  // namespace lede
