#pragma once

#include <gtest/gtest.h>

#include <string>

#include "eval/check_world.h"
#include "eval/scenario.h"
#include "google/protobuf/text_format.h"

namespace lede {

// A small, plain world with `changes` merged in, which may be invalid.
inline v1::World SmallWorld(const std::string& changes) {
  v1::World world;
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(R"pb(
                                                                  hours: 6
                                                                  visits: 4000
                                                                  step_seconds: 60
                                                                  stories {
                                                                    live: 20
                                                                    life_hours: 3
                                                                    topics: 4
                                                                    vocabulary: 500
                                                                    base_ctr: 0.1
                                                                    quality_spread: 0.8
                                                                  }
                                                                  page { slots: 3 drop_off: 0.2 }
                                                                )pb" +
                                                                changes,
                                                            &world));
  return world;
}

inline Scenario SmallScenario(const std::string& changes = "") {
  Scenario scenario{"small", SmallWorld(changes)};
  EXPECT_EQ(CheckWorld(scenario.world), absl::OkStatus());
  return scenario;
}

}  // namespace lede
