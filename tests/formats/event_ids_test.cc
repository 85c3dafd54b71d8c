#include "formats/event_ids.h"

#include <string>
#include <vector>

#include "formats/json.h"
#include "gmock/gmock.h"

namespace lede {
namespace {

using testing::ElementsAre;
using testing::Ne;

constexpr char kAnonymous[] = R"({"item_id": "a", "time": "2024-03-15T09:30:00Z"})";
constexpr char kOfReader[] = R"({"item_id": "a", "user_id": "u", "time": "2024-03-15T09:30:00Z"})";
constexpr char kUntimed[] = R"({"item_id": "a", "attributes": {"x": "1", "y": "2", "z": "3"}})";

std::vector<std::string> IdsOf(const std::vector<std::string>& file) {
  EventIds event_ids;
  std::vector<std::string> ids;
  for (const std::string& line : file) {
    v1::Event event;
    EXPECT_TRUE(ParseJson(line, event).ok());
    event_ids.Assign(event);
    ids.push_back(event.event_id());
  }
  return ids;
}

TEST(EventIds, LeavesEventsThatIdentifyThemselves) {
  EXPECT_THAT(IdsOf({kOfReader, kOfReader, R"({"event_id": "e"})", R"({"decision_id": "d"})"}),
              ElementsAre("", "", "e", ""));
}

TEST(EventIds, NumbersAlikeVisitorsWhateverElseTheFileHolds) {
  const std::vector<std::string> ids = IdsOf({kAnonymous, kAnonymous, kAnonymous});
  EXPECT_THAT(ids, ElementsAre("", Ne(""), Ne(ids[1])));
  EXPECT_THAT(IdsOf({kOfReader, kAnonymous, kAnonymous}), ElementsAre("", "", ids[1]));
}

TEST(EventIds, AnUntimedEventIsTheSameInAGrownFileButNotInAnother) {
  const std::string id = IdsOf({kUntimed})[0];
  EXPECT_NE(id, "");
  EXPECT_THAT(IdsOf({kUntimed, kUntimed}), ElementsAre(id, Ne(id)));
  EXPECT_NE(IdsOf({R"({"item_id": "b"})", kUntimed})[1], id);
}

}  // namespace
}  // namespace lede
