#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/micros.h"
#include "eval/scenario.h"
#include "lede/random.h"
#include "lede/v1/catalog.pb.h"

namespace lede {

// The truth about a story. Effects are in log-odds of a click.
struct Story {
  struct Headline {
    std::string title;
    double appeal = 0;  // To an indifferent reader, when the story is new.
  };

  int64_t number = 0;
  v1::Item item;  // As first published.
  Micros publish_time = 0;
  Micros end_time = 0;   // Of expiry or retraction.
  bool deleted = false;  // The end comes without warning.
  double appeal = 0;     // Under its first headline.
  Micros rewrite_time = kForever;
  Headline rewritten;

  double ageing = 0;
  double breaking_lift = 0;
  std::vector<float> flavour;  // Multiplies a reader's `liking`.
  std::vector<float> by_region;
  std::vector<float> by_device;
};

// Invents a world's stories, in order of publication and without end. The first are backdated, so
// that the portal opens full. Not thread-safe.
class Newsroom {
 public:
  // The scenario must outlive the newsroom.
  Newsroom(const Scenario& scenario, uint64_t seed, Micros start);

  Story NextStory();

 private:
  struct Topic {
    std::string name;
    double effect;
    std::vector<float> flavour;
    std::vector<float> by_region;
    std::vector<float> by_device;
    size_t headline_count = 0;
  };

  void Schedule(Story& story);
  double DrawQuality();
  Story::Headline DrawHeadline(size_t topic);
  std::vector<float> DrawFlavour(size_t topic);
  std::vector<float> Vary(const std::vector<float>& shared, double spread);

  const Scenario& scenario_;
  const v1::WorldStories& stories_;
  Random random_;
  Micros first_time_;
  int64_t story_count_ = 0;
  std::vector<Topic> topics_;
  std::vector<float> source_effects_;
  std::vector<float> word_effects_;
};

}  // namespace lede
