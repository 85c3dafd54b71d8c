#pragma once

#include "engine/recommender.h"
#include "learn/learner.h"
#include "lede/engine_metrics.h"

namespace lede {

// Names and describes the engine's instruments. Under a client's clock, `now` is empty.
EngineMetrics CollectMetrics(const Learner& learner, const Recommender& recommender,
                             std::optional<Micros> now);

}  // namespace lede
