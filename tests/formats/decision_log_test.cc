#include "formats/decision_log.h"

#include <filesystem>

#include "base/micros.h"
#include "base/status.h"
#include "formats/spool.h"
#include "google/protobuf/util/message_differencer.h"
#include "lede/random.h"
#include "tests/formats/files.h"

namespace lede {
namespace {

using Decisions = std::vector<v1::LoggedDecision>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<Decisions> ReadAll(Input& input) {
  LEDE_ASSIGN_OR_RETURN(const auto reader, DecisionReader::Open(input));
  Decisions decisions;
  for (v1::LoggedDecision decision;; decisions.push_back(decision)) {
    LEDE_ASSIGN_OR_RETURN(const bool found, reader->Next(decision));
    if (!found) return decisions;
  }
}

absl::StatusOr<Decisions> Parse(absl::string_view text) { return ReadAll(*Input::OfBytes(text)); }
std::string ErrorOf(absl::string_view text) { return std::string(Parse(text).status().message()); }

// By way of a gzipped file.
std::string Written(const Decisions& decisions, LogFormat format) {
  const std::string path = absl::StrCat(testing::TempDir(), "lede-log-", getpid(), ".gz");
  const auto output = Output::Open(path).value();
  const auto writer = DecisionWriter::Open(*output, format);
  for (const auto& decision : decisions) EXPECT_TRUE(writer->Write(decision).ok());
  EXPECT_TRUE(writer->Finish().ok());
  EXPECT_FALSE(std::filesystem::exists(path));
  EXPECT_TRUE(output->Commit().ok());
  std::string text = Input::Open(path).value()->ReadAll().value();
  std::filesystem::remove(path);
  return text;
}

Decisions RandomDecisions() {
  const std::vector<std::string> texts = {"a",       "=1+1",       "'",   "-x",   "@y",
                                          "a,\"b\"", "two\nlines", " c ", "żółć", "_label",
                                          "\\",      "007",        "\tz", "a;b"};
  Random random(1);
  const auto text = [&] { return texts[random.Below(texts.size())]; };
  Decisions decisions(200);
  for (size_t i = 0; i < decisions.size(); ++i) {
    v1::LoggedDecision& decision = decisions[i];
    decision.set_number(random.Next());
    decision.set_decision_id(absl::StrCat(text(), i));
    *decision.mutable_time() = ToTimestamp(kDay * 20'000 + random.Below(1'000'000'000));
    for (std::string* label : {decision.mutable_module(), decision.mutable_experiment(),
                               decision.mutable_arm(), decision.mutable_user_id(),
                               decision.mutable_session_id(), decision.mutable_context_item_id()}) {
      if (random.Below(2) == 0) *label = text();
    }
    for (uint32_t n = random.Below(3); n > 0; --n) {
      decision.add_user_factors(static_cast<float>(random.Normal()));
      (*decision.mutable_attributes())[text() + "n"] = n == 2 ? "" : text();
      (*decision.mutable_features())[text() + "n"] = random.Normal();
    }
    decision.set_sample_share(random.Below(2) == 0 ? 1 : 0.25);
    decision.set_cacheable(random.Below(2) == 0);
    decision.set_awaits_impressions(decision.cacheable());
    for (const std::string& id : texts) decision.add_candidate_ids(id);
    for (uint32_t n = 1 + random.Below(3), item = random.Below(9); n > 0; --n) {
      v1::LoggedSlot& slot = *decision.add_slots();
      slot.set_item_id(texts[item++]);
      slot.set_slot(decision.slots_size());
      slot.set_probability(1 - random.Uniform());
      slot.set_ctr(random.Uniform());
      slot.set_impressions(decision.cacheable() ? 3 : 1);
      slot.set_clicks(static_cast<int>(random.Below(slot.impressions() + 1)));
      if (slot.clicks() == 0) continue;
      slot.set_variant_id(text());
      slot.set_variant_probability(0.5);
      (*slot.mutable_event_counts())["dwell"] = 1;
      (*slot.mutable_event_values())["dwell"] = 12.5;
    }
  }
  return decisions;
}

void ExpectSame(const Decisions& actual, const Decisions& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_TRUE(google::protobuf::util::MessageDifferencer::Equals(actual[i], expected[i]))
        << actual[i].DebugString() << "\nis not\n"
        << expected[i].DebugString();
  }
}

TEST(DecisionLog, JsonLinesAreProtobufsJsonOfEveryField) {
  ASSERT_EQ(v1::LoggedDecision::descriptor()->field_count(), 17)
      << "teach the formats the new field";
  ASSERT_EQ(v1::LoggedSlot::descriptor()->field_count(), 10) << "teach the formats the new field";
  const Decisions decisions = RandomDecisions();
  const auto input = Input::OfBytes(Written(decisions, LogFormat::kJsonLines));
  Decisions parsed(decisions.size());
  for (auto& decision : parsed) ASSERT_TRUE(ParseJson(input->ReadLine().value(), decision).ok());
  ExpectSame(parsed, decisions);
  ExpectSame(Parse(Written(decisions, LogFormat::kJsonLines)).value(), decisions);
  EXPECT_EQ(Parse(R"({"userId":"u","slots":[{"itemId":"a"}]})").value()[0].slots(0).impressions(),
            1);
}

TEST(DecisionLog, CsvReadsBackTheSameAndHasNoFormula) {
  Decisions decisions = RandomDecisions();
  const std::string csv = Written(decisions, LogFormat::kOpenBandit);
  EXPECT_THAT(csv, testing::StartsWith(",timestamp,item_id,position,click,propensity_score,"));
  EXPECT_THAT(csv, testing::Not(testing::ContainsRegex(",\"?(=|@|-x|\t)")));
  for (auto& decision : decisions) {
    decision.clear_number();
    decision.clear_cacheable();
    decision.clear_awaits_impressions();
  }
  ExpectSame(Parse(csv).value(), decisions);
}

TEST(DecisionLog, DsjsonHasALineForEachShowing) {
  const Decisions decisions = RandomDecisions();
  Decisions expected;
  for (const auto& decision : decisions) {
    for (int showing = 0; showing < decision.slots(0).impressions(); ++showing) {
      for (v1::LoggedSlot& slot : *expected.emplace_back(decision).mutable_slots()) {
        slot.set_clicks(slot.clicks() > showing ? 1 : 0);
        slot.set_impressions(1);
        slot.clear_ctr();
        slot.clear_variant_id();
        slot.clear_variant_probability();
        slot.clear_event_counts();
        slot.clear_event_values();
      }
    }
  }
  ExpectSame(Parse(Written(decisions, LogFormat::kDsjson)).value(), expected);
}

TEST(DecisionLog, ReadsOutsideBandits) {
  const Decisions read =
      Parse(
          R"({"_label_cost":-0.5,"_label_probability":0.8,"_labelIndex":1,"pdrop":0.75,"c":{"Geo":)"
          R"({"city":"Oslo","_x":1,"age":3},"_multi":[{"_tag":"a"},{"i":{"id":"b"}}]}})"
          "\r\n\r\n"
          R"({"RewardValue":1,"EventId":"x"})"
          "\n"
          R"({"c":{"_multi":[{"_tag":"a"},{"_tag":"b"},{"_tag":"b"}],"_slots":[{},{"_inc":[0,1,2]}]},)"
          R"("_outcomes":[{"_label_cost":-1,"_a":[1,0,2],"_p":[0.4,0.3,0.3]},)"
          R"({"_label_cost":0,"_a":2,"_p":0.5}]})")
          .value();
  ASSERT_EQ(read.size(), 3);
  EXPECT_EQ(read[0].slots(0).item_id(), "b");
  EXPECT_EQ(read[0].slots(0).event_values().at(kRewardValue), 0.5);
  EXPECT_EQ(read[0].sample_share(), 0.25);
  EXPECT_EQ(read[0].attributes().at("Geo.city"), "Oslo");
  EXPECT_THAT(read[0].features(), ElementsAre(testing::Pair("Geo.age", 3)));
  EXPECT_EQ(read[1].slots(0).clicks(), 1);
  EXPECT_EQ(read[1].decision_id(), read[2].decision_id());
  EXPECT_THAT(read[2].candidate_ids(), ElementsAre("a", "b#2"));
  EXPECT_EQ(read[2].slots(0).probability(), 0.5);
}

TEST(DecisionLog, ReadsCsvAsSpreadsheetsSaveIt) {
  ExpectSame(Parse("\xEF\xBB\xBFMy log\r\nItem ID;Click;Propensity Score\r\n;;\r\n7;TRUE;0,25\r\n")
                 .value(),
             Parse("item_id,click,propensity_score\n7,1,0.25").value());
}

TEST(DecisionLog, NamesTheLineAndTheFault) {
  const std::string header = "item_id,position,click,propensity_score\n7,1,0,0.5\n";
  EXPECT_THAT(ErrorOf(header + "7,1,0,0"), HasSubstr("line 3: the probability is 0"));
  EXPECT_THAT(ErrorOf(header + "7,1,0,nan"), HasSubstr("line 3: \"propensity_score\""));
  EXPECT_THAT(ErrorOf(header + "7,0,0,0.5"), HasSubstr("from 1 to 1000"));
  EXPECT_THAT(ErrorOf(header + "7,1,,0.5"), HasSubstr("\"click\" is empty"));
  EXPECT_THAT(ErrorOf("item_id,click\n"), HasSubstr("no column propensity_score"));
  EXPECT_THAT(ErrorOf("{\"slots\":[]}\n{\"slots\":["), HasSubstr("line 2: each line must be"));
  EXPECT_THAT(ErrorOf(R"({"slots":[{"item_id":"a","clicks":2}]})"), HasSubstr("2 clicks on 1"));
  EXPECT_THAT(ErrorOf(R"({"slots":[],"colour":1})"), HasSubstr("colour"));
  EXPECT_THAT(
      ErrorOf(R"({"_label_cost":0,"_label_probability":1,"_labelIndex":1,"c":{"_multi":[{}]}})"),
      HasSubstr("no action at index 1"));
  EXPECT_THAT(ErrorOf(R"({"c":{"_multi":[{}]}})"), HasSubstr("_labelIndex"));
}

TEST(Input, RefusesAGzippedFileThatIsCutShort) {
  const TempFile file(std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b", 11));
  EXPECT_THAT(std::string(Input::Open(file.path()).status().message()), HasSubstr("cut short"));
}

TEST(Spool, GivesBackRecordsOfAnySize) {
  Spool spool;
  std::vector<std::string> records;
  Random random(1);
  for (int i = 0; i < 40; ++i) {
    records.emplace_back(random.Below(1U << (i % 21)), static_cast<char>(i));
    ASSERT_TRUE(spool.Append(records.back()).ok());
  }
  std::vector<std::string> read;
  Spool::Reader reader(spool);
  for (absl::string_view record; reader.Next(record).value();) read.emplace_back(record);
  EXPECT_TRUE(read == records);
}

}  // namespace
}  // namespace lede
