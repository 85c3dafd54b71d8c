#include "lede/policy.h"

// A line for each policy: its name in a config, and the factory that its own file defines.
#define LEDE_POLICIES(POLICY)                 \
  POLICY("caller_order", MakeCallerOrder)     \
  POLICY("epsilon_greedy", MakeEpsilonGreedy) \
  POLICY("thompson", MakeThompson)            \
  POLICY("ucb", MakeUcb)                      \
  POLICY("uniform", MakeUniform)

namespace lede {

#define LEDE_DECLARE(name, factory) std::unique_ptr<Policy> factory(PolicyParameters&);
LEDE_POLICIES(LEDE_DECLARE)

#define LEDE_ENTRY(name, factory) {name, factory},
PolicyFactories BuiltInPolicies() { return {LEDE_POLICIES(LEDE_ENTRY)}; }

}  // namespace lede
