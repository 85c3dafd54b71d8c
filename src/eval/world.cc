#include "eval/world.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/micros.h"

namespace lede {

World::World(const WorldOptions& options, absl::Time start)
    : options_(options),
      start_(start),
      story_random_(options.seed, 0),
      reader_random_(options.seed, 1) {
  for (uint32_t number = 1; number <= options.known_readers; ++number) {
    known_readers_.push_back(DrawReader(absl::StrCat("reader-", number)));
  }
}

v1::UpsertItemsRequest World::AdvanceTo(absl::Time now) {
  absl::erase_if(live_, [now](const auto& entry) { return entry.second.expire_time <= now; });
  const absl::Duration interval = options_.story_life / options_.live_stories;
  const absl::Duration life = interval * options_.live_stories;
  v1::UpsertItemsRequest arrivals;
  while (true) {
    // The first stories are backdated, so that the portal opens full.
    const absl::Time publish_time = start_ + interval * (story_count_ + 1) - life;
    if (publish_time > now) return arrivals;
    const Story story{story_random_.Below(kTopicCount),
                      options_.quality_spread * story_random_.Normal(), publish_time + life};
    const std::string id = absl::StrCat("story-", ++story_count_);
    const size_t number_in_topic = story_count_by_topic_[story.topic]++;
    if (story.expire_time <= now) continue;

    live_.emplace(id, story);
    v1::Item& item = *arrivals.add_items();
    item.set_id(id);
    item.set_title(InventHeadline(story.topic, number_in_topic));
    item.set_url(absl::StrCat("https://example.com/", TopicName(story.topic), "/", id));
    item.add_topics(std::string(TopicName(story.topic)));
    *item.mutable_publish_time() = ToTimestamp(absl::ToUnixMicros(publish_time));
    *item.mutable_expire_time() = ToTimestamp(absl::ToUnixMicros(story.expire_time));
  }
}

v1::UpsertUsersRequest World::KnownReaders() const {
  v1::UpsertUsersRequest request;
  for (const SimulatedReader& reader : known_readers_) {
    v1::User& user = *request.add_users();
    user.set_id(reader.user_id);
    user.mutable_factors()->Add(reader.taste.begin(), reader.taste.end());
  }
  return request;
}

SimulatedReader World::DrawVisitor() {
  if (known_readers_.empty() || reader_random_.Uniform() < options_.anonymous_share) {
    return DrawReader("");
  }
  return known_readers_[reader_random_.Below(options_.known_readers)];
}

SimulatedReader World::DrawReader(std::string user_id) {
  SimulatedReader reader{std::move(user_id)};
  for (float& liking : reader.taste) {
    liking = static_cast<float>(options_.taste_spread * reader_random_.Normal());
  }
  return reader;
}

double World::ClickChance(const SimulatedReader& reader, absl::string_view item_id,
                          int slot) const {
  const auto found = live_.find(item_id);
  if (found == live_.end()) return 0;
  const Story& story = found->second;
  const double odds = options_.base_ctr / (1 - options_.base_ctr) *
                      std::exp(story.quality + reader.taste[story.topic]);
  return std::pow(options_.slot_decay, slot) * odds / (1 + odds);
}

double World::BestExpectedClicks(const SimulatedReader& reader, int slot_count) const {
  std::vector<std::pair<double, absl::string_view>> ranking;
  ranking.reserve(live_.size());
  for (const auto& [id, story] : live_) {
    ranking.emplace_back(story.quality + reader.taste[story.topic], id);
  }
  slot_count = std::min(slot_count, static_cast<int>(ranking.size()));
  std::partial_sort(ranking.begin(), ranking.begin() + slot_count, ranking.end(), std::greater());
  double clicks = 0;
  for (int slot = 0; slot < slot_count; ++slot) {
    clicks += ClickChance(reader, ranking[slot].second, slot);
  }
  return clicks;
}

}  // namespace lede
