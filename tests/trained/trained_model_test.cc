#include "trained/trained_model.h"

#include <cmath>
#include <functional>
#include <vector>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "trained/model_file.h"

namespace lede {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

// Two numbers of a reader's own, and one for transitions.
v1::TrainedModel Example() {
  return Parse<v1::TrainedModel>(R"(
    method: "example" width: 3 transition_width: 1 sample_vectors: [1, 2, 3]
    user_ids: ["ann", "bob"] user_vectors: [1, 2, 3, 4]
    item_ids: ["a", "b"] item_vectors: [0.5, 1, 0, 7, 0, 1, 1, 8] transition_vectors: [5, 6]
    commenter_vectors: [1, 1, 1, 1, 0, 2, 0, 2] item_commenter_sums: [1, 1, 1, 1, 0, 0, 0, 0]
    reader_prior {
      intercept: [0, 0] weights: [1, 0, 0, 1, 0, 100]
      columns { kind: ATTRIBUTE name: "device" value: "phone" }
      columns { kind: NUMBER name: "age" center: 40 }
      columns { kind: FACTOR index: 1 }
    }
    item_prior {
      intercept: [1, 0, 0, 0] weights: [0, 1, 0, 0, 0, 0, 1, 0]
      columns { kind: TOPIC name: "sport" } columns { kind: SOURCE name: "Wire" }
    }
    fold_in { covariance: [1, 0, 0, 1] precision: 1 target: 2.5 offset: [0, 0]
              correction: [1, 0, 0, 1] }
    segments {
      names: ["young", "old"]
      tree { column { kind: NUMBER name: "age" center: 40 } threshold: 30 below: 1 above: 2 }
      tree { segment: 0 } tree { segment: 1 }
    })");
}

std::shared_ptr<const TrainedModel> Load(const v1::TrainedModel& model = Example()) {
  return TrainedModel::Parse(EncodeModel(model).value()).value();
}

std::vector<float> VectorOf(const ReaderFacts& reader, bool is_known = true) {
  std::vector<float> vector(3);
  EXPECT_EQ(Load()->ReaderVector(reader, vector), is_known);
  return vector;
}

auto Near(float value) { return FloatNear(value, 1e-5F); }

TEST(ModelFile, RefusesEveryCutAndEveryChangedBit) {
  const std::string file = EncodeModel(Example()).value();
  ASSERT_TRUE(TrainedModel::Parse(file).ok());
  EXPECT_FALSE(TrainedModel::Parse(file + '\0').ok());
  for (size_t i = 0; i < file.size(); ++i) {
    EXPECT_FALSE(TrainedModel::Parse(file.substr(0, i)).ok()) << i;
    for (int bit = 0; bit < 8; ++bit) {
      std::string changed = file;
      changed[i] = static_cast<char>(changed[i] ^ 1 << bit);
      EXPECT_FALSE(TrainedModel::Parse(changed).ok()) << i;
    }
  }
  std::string later = file;
  later[15] = 2;
  EXPECT_THAT(TrainedModel::Parse(later).status().ToString(), HasSubstr("upgrade lede"));
}

TEST(ModelFile, RefusesPartsThatDoNotFit) {
  using Model = v1::TrainedModel;
  const std::pair<const char*, std::function<void(Model&)>> faults[] = {
      {"width", [](Model& m) { m.set_width(257); }},
      {"transition_width", [](Model& m) { m.set_transition_width(4); }},
      {"user_vectors", [](Model& m) { m.add_user_ids("cy"); }},
      {"twice", [](Model& m) { m.set_item_ids(1, "a"); }},
      {"not finite", [](Model& m) { m.set_item_vectors(0, NAN); }},
      {"sample_vectors", [](Model& m) { m.clear_sample_vectors(); }},
      {"item_commenter_sums", [](Model& m) { m.clear_item_commenter_sums(); }},
      {"reader_prior.weights", [](Model& m) { m.mutable_reader_prior()->add_weights(1); }},
      {"fold_in.offset", [](Model& m) { m.mutable_fold_in()->clear_offset(); }},
      {"node 0", [](Model& m) { m.mutable_segments()->mutable_tree(0)->set_above(0); }},
      {"node 2", [](Model& m) { m.mutable_segments()->mutable_tree(2)->set_segment(2); }}};
  for (const auto& [cause, spoil] : faults) {
    Model model = Example();
    spoil(model);
    EXPECT_THAT(OpenModel(model).status().ToString(), HasSubstr(cause));
    EXPECT_FALSE(EncodeModel(model).ok());
  }
}

TEST(TrainedModel, EndsAUsersRowWithTheLastKnownItem) {
  const ItemKey history[] = {KeyOfItem("new"), KeyOfItem("b"), KeyOfItem("a")};
  EXPECT_THAT(VectorOf({.row = Load()->FindUser("bob"), .history = history}), ElementsAre(3, 4, 6));
  EXPECT_EQ(Load()->FindUser("cy"), std::nullopt);
  EXPECT_THAT(VectorOf({}, false), ElementsAre(0, 0, 0));
}

TEST(TrainedModel, FoldsInAHistoryByLeastSquares) {
  // (I + aa' + bb') d = 2 a + 2.5 b, with a = (1, 0) and b = (1, 1).
  const ItemKey history[] = {KeyOfItem("a"), KeyOfItem("b"), KeyOfItem("a")};
  EXPECT_THAT(VectorOf({.history = history}), ElementsAre(Near(1.3F), Near(0.6F), 5));
}

TEST(TrainedModel, ReadsFeaturesThenTheVisitThenTheStoredUser) {
  Attributes stored;
  stored["device"] = "phone";
  stored["age"] = "25";
  Attributes visit;
  google::protobuf::Map<std::string, double> features;
  ReaderFacts reader{.attributes = &visit, .stored_attributes = &stored, .features = &features};
  EXPECT_THAT(VectorOf(reader), ElementsAre(1, -15, 0));
  EXPECT_EQ(Load()->SegmentOf(reader, {}), "young");
  visit["device"] = "desk";
  features["age"] = 50;
  const float factors[] = {9, 2};
  reader.factors = factors;
  EXPECT_THAT(VectorOf(reader), ElementsAre(0, 210, 0));
  EXPECT_EQ(Load()->SegmentOf(reader, {}), "old");
  features["age"] = 1e300;
  EXPECT_THAT(VectorOf(reader, false), ElementsAre(0, 0, 0));
}

TEST(TrainedModel, PredictsAnUnseenItemFromItsContentAndCommenters) {
  const auto model = Load();
  std::vector<float> vector(4);
  const auto item = Parse<v1::Item>(R"(id: "c" source: "wire" topics: ["Sport/golf", "sport"])");
  EXPECT_TRUE(model->ItemVector(item, vector));
  EXPECT_THAT(vector, ElementsAre(1, Near(std::sqrt(0.5F)), Near(std::sqrt(0.5F)), 0));
  EXPECT_FALSE(model->ItemVector(Parse<v1::Item>(R"(id: "c")"), vector));
  const uint32_t bob[] = {1};
  EXPECT_TRUE(model->CommentedItemVector(Parse<v1::Item>(R"(id: "a")"), bob, vector));
  EXPECT_THAT(vector, ElementsAre(-0.5, 2, -1, 8));
}

TEST(TrainedModel, PutsAReaderWithTheNearestCentroid) {
  v1::TrainedModel model = Example();
  *model.mutable_segments() =
      Parse<v1::Segments>(R"(names: ["low", "high"] centroids: [0, 0, 0, 4, 4, 4])");
  EXPECT_EQ(Load(model)->SegmentOf({}, std::vector<float>{3, 3, 1}), "high");
  EXPECT_EQ(Load(model)->SegmentOf({}, std::vector<float>{3, 1, 1}), "low");
  EXPECT_EQ(Load(model)->SegmentOf({}, {}), "");
}

}  // namespace
}  // namespace lede
