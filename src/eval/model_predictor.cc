#include <Eigen/Core>
#include <algorithm>

#include "eval/predictor.h"
#include "trained/fold_in.h"

namespace lede {
namespace {

// An item's vector is made anew for each commenter, until each adds less than this share.
constexpr size_t kCommentersPerVersion = 32;

class FromModel final : public Predictor {
 public:
  FromModel(const Holdout& holdout, std::shared_ptr<const TrainedModel> model,
            bool scores_are_ratings)
      : holdout_(holdout),
        model_(std::move(model)),
        scores_are_ratings_(scores_are_ratings),
        stride_(1 + model_->width()) {
    for (uint32_t item = 0; item < holdout.data().items.size(); ++item) {
      first_versions_.push_back(last_places_.size());
      if (model_->has_commenters()) {
        AddCommentedVersions(item);
      } else {
        model_->ItemVector(holdout.data().items[item], AddVersion(0));
      }
    }
    first_versions_.push_back(last_places_.size());
  }

  bool PredictsValues() const override {
    const Responses responses = holdout_.data().responses;
    if (responses == Responses::kRatings) return scores_are_ratings_;
    return responses == Responses::kImpressions && model_->scores_are_log_odds();
  }

  void Score(Moment moment, std::span<const uint32_t> items,
             std::span<float> scores) const override {
    Eigen::VectorXf reader = Eigen::VectorXf::Ones(static_cast<Eigen::Index>(stride_));
    AskModel(holdout_, *model_, moment, {reader.data() + 1, model_->width()});
    for (size_t i = 0; i < items.size(); ++i) {
      const auto later =
          std::lower_bound(last_places_.begin() + first_versions_[items[i]] + 1,
                           last_places_.begin() + first_versions_[items[i] + 1], moment.known);
      const float* vector = &vectors_[(later - last_places_.begin() - 1) * stride_];
      scores[i] = reader.dot(Eigen::VectorXf::Map(vector, reader.size()));
    }
  }

 private:
  std::span<float> AddVersion(uint32_t last_place) {
    last_places_.push_back(last_place);
    vectors_.resize(vectors_.size() + stride_);
    return std::span(vectors_).last(stride_);
  }

  void AddCommentedVersions(uint32_t item) {
    std::vector<uint32_t> commenters;
    std::vector<uint32_t> places;
    for (const uint32_t place : holdout_.taken_by_item().Of(item)) {
      const std::string& id = holdout_.data().reader_ids[holdout_.rows()[place].reader];
      if (const std::optional<uint32_t> row = model_->FindUser(id)) {
        commenters.push_back(*row);
        places.push_back(place);
      }
    }
    size_t count = std::ranges::lower_bound(places, holdout_.training_count()) - places.begin();
    for (; count <= places.size(); count += 1 + count / kCommentersPerVersion) {
      model_->CommentedItemVector(holdout_.data().items[item], std::span(commenters).first(count),
                                  AddVersion(count > 0 ? places[count - 1] : 0));
    }
  }

  const Holdout& holdout_;
  std::shared_ptr<const TrainedModel> model_;
  bool scores_are_ratings_;
  size_t stride_;
  // An item has one or more versions. Each has a vector, and the last row that it depends on.
  std::vector<uint32_t> first_versions_;
  std::vector<uint32_t> last_places_;
  std::vector<float> vectors_;
};

}  // namespace

absl::string_view AskModel(const Holdout& holdout, const TrainedModel& model, Moment moment,
                           std::span<float> vector) {
  const Dataset& data = holdout.data();
  const std::span<const uint32_t> taken =
      holdout.taken_by_reader().Before(moment.reader, moment.known);
  const std::optional<uint32_t> row = model.FindUser(data.reader_ids[moment.reader]);
  std::vector<ItemKey> history;
  for (size_t i = taken.size(); i-- > 0 && history.size() < kMaxFoldedItems;) {
    const Row& past = holdout.rows()[taken[i]];
    if (holdout.IsPositive(past)) history.push_back(holdout.KeyOf(past.item));
  }
  std::optional<DescribedReader> described;
  if (!row || model.has_segments()) described.emplace(data, moment.reader);
  ReaderFacts facts = described ? described->facts() : ReaderFacts();
  facts.row = row;
  facts.history = history;
  const bool is_known = model.ReaderVector(facts, vector);
  if (!model.has_segments()) return {};
  return model.SegmentOf(facts, is_known ? vector : std::span<float>());
}

std::unique_ptr<Predictor> ModelPredictor(const Holdout& holdout,
                                          std::shared_ptr<const TrainedModel> model,
                                          bool scores_are_ratings) {
  return std::make_unique<FromModel>(holdout, std::move(model), scores_are_ratings);
}

}  // namespace lede
