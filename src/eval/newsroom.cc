#include "eval/newsroom.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "base/logistic.h"
#include "eval/audience.h"
#include "eval/draws.h"
#include "eval/headlines.h"

namespace lede {
namespace {

constexpr int kWordsPerHeadline = 7;
// Unbounded, heavy tails make stories that nearly everyone clicks.
constexpr double kMaxSpreads = 4;
constexpr double kSecondThoughtSeconds = 600;
// Two parts of this weight, each with a variance of 1, have a variance of 1 together.
constexpr double kHalf = 1 / std::numbers::sqrt2;

double DrawAroundOne(Random& random) { return 0.5 + random.Uniform(); }

}  // namespace

Newsroom::Newsroom(const Scenario& scenario, uint64_t seed, Micros start)
    : scenario_(scenario),
      stories_(scenario.world.stories()),
      random_(RandomFor(seed, Stream::kStories)),
      first_time_(start - FromHours(stories_.life_hours() * (1 + stories_.life_variation()))) {
  const v1::WorldReaders& readers = scenario.world.readers();
  Random random = RandomFor(seed, Stream::kEffects);
  const auto device_levels = DrawNormals(kDevices.size(), readers.device_spread(), random);
  for (int number = 0; number < std::max(stories_.topics(), 1); ++number) {
    const bool english = stories_.vocabulary() == 0 && !stories_.upworthy();
    Topic topic{english ? std::string(EnglishTopic(number)) : absl::StrCat("topic-", number + 1),
                stories_.topic_spread() * random.Normal(),
                DrawNormals(TasteWidth(scenario.world), 1, random),
                DrawNormals(std::max(readers.regions(), 1), 1, random),
                DrawNormals(kDevices.size(), readers.device_spread() / 2, random)};
    for (size_t i = 0; i < kDevices.size(); ++i) topic.by_device[i] += device_levels[i];
    topics_.push_back(std::move(topic));
  }
  source_effects_ = DrawNormals(std::max(stories_.sources(), 1), stories_.source_spread(), random);
  word_effects_ = DrawNormals(stories_.vocabulary(),
                              stories_.word_spread() / std::sqrt(kWordsPerHeadline), random);
}

Story Newsroom::NextStory() {
  Story story{.number = ++story_count_};
  const size_t topic_number = random_.Below(stories_.topics());
  const size_t source = random_.Below(stories_.sources());
  const Topic& topic = topics_[topic_number];
  const double shared = topic.effect + source_effects_[source];
  const double quality = DrawQuality();
  const Story::Headline headline = DrawHeadline(topic_number);
  story.appeal = headline.appeal + shared + quality;

  v1::Item& item = story.item;
  item.set_id(absl::StrCat("story-", story.number));
  item.set_title(headline.title);
  item.set_url(absl::StrCat("https://example.com/", item.id()));
  if (stories_.topics() > 0) item.add_topics(topic.name);
  if (stories_.sources() > 0) item.set_source(absl::StrCat("source-", source + 1));
  Schedule(story);
  if (story.rewrite_time != kForever) {
    story.rewritten = DrawHeadline(topic_number);
    story.rewritten.appeal += shared + kHalf * (quality + DrawQuality());
  }

  story.ageing = stories_.ageing() * DrawAroundOne(random_);
  if (Happens(stories_.breaking_share(), random_)) {
    story.breaking_lift = stories_.breaking_lift() * DrawAroundOne(random_);
  }
  story.flavour = DrawFlavour(topic_number);
  story.by_region = Vary(topic.by_region, scenario_.world.readers().region_spread());
  story.by_device = topic.by_device;
  return story;
}

void Newsroom::Schedule(Story& story) {
  const double turn = static_cast<double>(story.number) - random_.Uniform();
  story.publish_time = first_time_ + FromHours(turn * stories_.life_hours() / stories_.live());
  const double life = 1 + stories_.life_variation() * (2 * random_.Uniform() - 1);
  story.end_time = story.publish_time + FromHours(life * stories_.life_hours());
  story.deleted = stories_.unannounced_expiry();
  *story.item.mutable_publish_time() = ToTimestamp(story.publish_time);
  if (!story.deleted) *story.item.mutable_expire_time() = ToTimestamp(story.end_time);

  const auto draw_second_thought = [&] {
    return story.publish_time + FromSeconds(kSecondThoughtSeconds * DrawAroundOne(random_));
  };
  if (Happens(stories_.retracted_share(), random_)) {
    story.end_time = std::min(story.end_time, draw_second_thought());
    story.deleted = true;
  }
  if (Happens(stories_.rewritten_share(), random_)) {
    if (const Micros time = draw_second_thought(); time < story.end_time) story.rewrite_time = time;
  }
}

double Newsroom::DrawQuality() {
  const double quality = stories_.quality_spread() * random_.Normal();
  if (!stories_.heavy_tails()) return quality;
  // Student's t with three degrees of freedom, scaled to a variance of 1.
  double squares = 0;
  for (int i = 0; i < 3; ++i) squares += std::pow(random_.Normal(), 2);
  const double bound = kMaxSpreads * stories_.quality_spread();
  return std::clamp(quality / std::sqrt(squares), -bound, bound);
}

Story::Headline Newsroom::DrawHeadline(size_t topic) {
  if (stories_.upworthy()) {
    const HeadlineTest& test = scenario_.upworthy[random_.Below(scenario_.upworthy.size())];
    const RatedHeadline& real = test[random_.Below(test.size())];
    return {real.title, Logit(real.ctr)};
  }
  Story::Headline headline{.appeal = Logit(stories_.base_ctr())};
  if (word_effects_.empty()) {
    headline.title = EnglishHeadline(topic, topics_[topic].headline_count++);
    return headline;
  }
  for (int i = 0; i < kWordsPerHeadline; ++i) {
    // Zipf's law.
    const auto word = static_cast<size_t>(std::pow(word_effects_.size(), random_.Uniform())) - 1;
    absl::StrAppend(&headline.title, i ? " " : "", MadeUpWord(word));
    headline.appeal += word_effects_[word];
  }
  return headline;
}

std::vector<float> Newsroom::DrawFlavour(size_t topic) {
  const v1::WorldReaders& readers = scenario_.world.readers();
  if (readers.taste() != v1::WorldReaders::FOLLOWS) {
    return Vary(topics_[topic].flavour,
                readers.taste_spread() / std::sqrt(std::max(readers.traits(), 1)));
  }
  std::vector<float> flavour(topics_.size());
  flavour[topic] = static_cast<float>(readers.taste_spread());
  return flavour;
}

// Half of the variance is the topic's, and half the story's own.
std::vector<float> Newsroom::Vary(const std::vector<float>& shared, double spread) {
  std::vector<float> values = shared;
  for (float& value : values) {
    value = static_cast<float>(spread * kHalf * (value + random_.Normal()));
  }
  return values;
}

}  // namespace lede
