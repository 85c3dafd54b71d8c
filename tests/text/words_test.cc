#include "text/words.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lede {
namespace {

using ::testing::ElementsAre;

TEST(Words, AreFoldedAndLoseTheirPunctuation) {
  EXPECT_THAT(SplitIntoWords("“Færgen” RETURNS — it's 3.5% late!"),
              ElementsAre("færgen", "returns", "it's", "3.5", "late"));
  EXPECT_EQ(SplitIntoWords("STRASSE Cafe\u0301"), SplitIntoWords("Straße café"));
  EXPECT_THAT(SplitIntoWords(" ... "), ElementsAre());
}

TEST(Words, AreFoundWithoutSpaces) {
  EXPECT_THAT(SplitIntoWords("今天天气"), ElementsAre("今天", "天气"));
}

}  // namespace
}  // namespace lede
