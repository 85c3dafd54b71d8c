#include "eval/headlines.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace lede {
namespace {

constexpr size_t kPhraseCount = 6;

// Any subject goes with any predicate.
struct Topic {
  const char* name;
  std::array<const char*, kPhraseCount> subjects;
  std::array<const char*, kPhraseCount> predicates;
};

constexpr std::array<Topic, kEnglishTopicCount> kTopics = {{
    {"local",
     {"Harbour bridge", "Central library", "Old fish market", "Riverside pool", "North station",
      "Town hall"},
     {"to reopen after two years of repairs", "closes early as floodwater rises",
      "saved by a last-minute council vote", "repair bill doubles in a year",
      "gets its first solar roof", "turns 100 with a street party"}},
    {"business",
     {"Ferry operator", "Bakery chain", "Battery maker", "Regional airline", "Family brewery",
      "Online grocer"},
     {"to hire 400 after a record quarter", "warns of higher prices this winter",
      "moves to a four-day week", "rejects a takeover bid", "hands a third of its shares to staff",
      "returns to profit"}},
    {"sport",
     {"Home side", "Women's relay team", "Youth squad", "League's bottom club", "Rowing eight",
      "Veteran goalkeeper"},
     {"snatches victory in the final seconds", "ends a ten-year wait for a title",
      "is one win from the final", "stuns the favourites in the rain",
      "faces a long season after injury", "breaks a record that stood for decades"}},
    {"science",
     {"Deep-sea survey", "Ice core", "Student satellite", "Ten-year bird count", "Desert dig",
      "Mountain telescope"},
     {"turns up a result nobody expected", "settles an old argument",
      "raises more questions than it answers", "gives up its first secrets",
      "sends researchers back to the textbooks", "yields data for a generation"}},
    {"culture",
     {"Debut novel", "Silent film", "One-room opera", "Lost folk album", "Puppet show",
      "Late-night radio drama"},
     {"is the surprise hit of the summer", "divides the critics", "takes the festival's top prize",
      "finds a new audience online", "is heading for television",
      "was made for less than the price of a car"}},
    {"food",
     {"Lentil soup", "Sourdough", "Plum cake", "Smoked mackerel", "Mushroom pie",
      "Pickled cabbage"},
     {"is back on every menu in town", "made simple, in five steps", "on a budget: a week of ideas",
      "tastes better the next day, and here is why", "has a longer history than you think",
      "put to a blind tasting"}},
}};

}  // namespace

absl::string_view EnglishTopic(size_t topic) { return kTopics.at(topic).name; }

std::string EnglishHeadline(size_t topic, size_t number) {
  const Topic& phrases = kTopics.at(topic);
  return absl::StrCat(phrases.subjects[number % kPhraseCount], " ",
                      phrases.predicates[(number + number / kPhraseCount) % kPhraseCount]);
}

std::string MadeUpWord(size_t number) {
  constexpr absl::string_view kConsonants = "bdfgklmnprtvz";
  constexpr absl::string_view kVowels = "aiou";
  std::string word;
  for (; number > 0 || word.size() < 6; number /= kConsonants.size() * kVowels.size()) {
    word += kConsonants[number % kConsonants.size()];
    word += kVowels[number / kConsonants.size() % kVowels.size()];
  }
  return word;
}

}  // namespace lede
