#pragma once

#include <array>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "catalog/tags.h"
#include "insight/rows.h"
#include "insight/sketch.h"
#include "lede/v1/insights.pb.h"

namespace lede::insight {

// The readers of each topic, in this week and the three before. Past its limit it forgets small
// topics, and widens the intervals of those that it then lists anew.
class Audience {
 public:
  static constexpr size_t kMaxTopics = 1024;
  using Tags = absl::InlinedVector<Tag, 8>;

  // Takes a reader's hash, if they are known. Returns the story's topics and their sections.
  Tags AddRead(std::optional<uint64_t> reader, const v1::Item& story, Micros time);
  void Tick(Micros now);

  // As it was first spelled; empty if it is not listed.
  absl::string_view NameOf(Tag topic) const;
  // Answers a valid request.
  void Describe(const v1::GetAudienceRequest& request, v1::GetAudienceResponse& response) const;

  void Save(RowVisitor visit);
  absl::Status Restore(RowKey key, absl::string_view value);

 private:
  static constexpr int kWeeks = 4;
  static constexpr Micros kWeek = 7 * kDay;
  // Listed as a topic with no name.
  static constexpr Tag kEveryone = 0;
  // By the week's number modulo kWeeks.
  template <typename Value>
  using Weekly = std::array<Value, kWeeks>;

  struct Topic {
    Micros last_read = 0;
    Weekly<Sketch> weeks;
    Sketch whole;
    // At most this many readers came before it was listed.
    Weekly<double> missed{};
    std::string name;
  };

  std::span<const Tag> PathOf(const std::string& topic);
  void AddTo(Tag tag, Topic& topic, std::optional<uint64_t> reader, Micros time);
  void ForgetSmallTopics();
  void Forget(Tag tag);

  int64_t week_ = 0;
  Micros first_read_ = 0;
  KeyMap<Topic> topics_;
  // What a topic that is not listed may have had.
  Weekly<double> missed_{};
  bool is_list_unsaved_ = false;
  Weekly<Changes> changes_;
  // Saves folding a topic's case at every read.
  absl::flat_hash_map<std::string, Tags> paths_;
};

}  // namespace lede::insight
