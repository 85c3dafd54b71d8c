#include "trained/trained_model.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/as_span.h"
#include "base/status.h"
#include "lede/random.h"
#include "trained/columns.h"
#include "trained/fold_in.h"
#include "trained/model_file.h"

namespace lede {
namespace {

std::span<const float> RowOf(const google::protobuf::RepeatedField<float>& matrix, size_t row,
                             size_t width) {
  return AsSpan(matrix).subspan(row * width, width);
}

template <typename Float>
auto View(std::span<Float> values) {
  return Eigen::VectorXf::Map(values.data(), std::ssize(values));
}

class IndexedModel final : public TrainedModel {
 public:
  explicit IndexedModel(v1::TrainedModel model)
      : model_(std::move(model)),
        reader_prior_(model_.reader_prior()),
        item_prior_(model_.item_prior()) {
    users_.reserve(model_.user_ids_size());
    for (const std::string& id : model_.user_ids()) users_.emplace(id, users_.size());
    for (int i = 0; i < model_.item_ids_size(); ++i) items_[KeyOfItem(model_.item_ids(i))] = i;
  }

  const std::string& method() const override { return model_.method(); }
  size_t width() const override { return model_.width(); }
  size_t user_count() const override { return model_.user_ids_size(); }
  size_t item_count() const override { return model_.item_ids_size(); }
  bool scores_are_log_odds() const override { return model_.scores_are_log_odds(); }
  bool has_commenters() const override { return !model_.commenter_vectors().empty(); }
  bool has_segments() const override { return model_.has_segments(); }

  std::optional<uint32_t> FindUser(absl::string_view user_id) const override {
    const auto found = users_.find(user_id);
    return found == users_.end() ? std::nullopt : std::optional(found->second);
  }

  absl::string_view UserAt(uint32_t row) const override {
    return model_.user_ids(static_cast<int>(row));
  }

  bool ReaderVector(const ReaderFacts& reader, std::span<float> vector) const override {
    const std::span<float> own = vector.first(width() - model_.transition_width());
    if (reader.row) View(own) = View(RowOf(model_.user_vectors(), *reader.row, own.size()));
    const bool has_own = reader.row || Predict(reader, own);
    return WriteTransition(reader.history, vector.subspan(own.size(), model_.transition_width())) ||
           has_own;
  }

  bool ItemVector(const v1::Item& item, std::span<float> bias_and_vector) const override {
    bias_and_vector = bias_and_vector.first(1 + width());
    const auto found = items_.find(KeyOfItem(item.id()));
    if (found == items_.end()) return item_prior_.OfItem(item, bias_and_vector);
    View(bias_and_vector) = View(RowOf(model_.item_vectors(), found->second, 1 + width()));
    return true;
  }

  bool CommentedItemVector(const v1::Item& item, std::span<const uint32_t> commenters,
                           std::span<float> bias_and_vector) const override {
    const bool known = ItemVector(item, bias_and_vector);
    if (!has_commenters()) return known;
    auto sum = View(bias_and_vector.first(1 + width()));
    if (const auto found = items_.find(KeyOfItem(item.id())); found != items_.end()) {
      sum -= View(RowOf(model_.item_commenter_sums(), found->second, 1 + width()));
    }
    for (const uint32_t row : commenters) {
      sum += View(RowOf(model_.commenter_vectors(), row, 1 + width())) /
             std::sqrt(static_cast<float>(commenters.size()));
    }
    return known || !commenters.empty();
  }

  void SampleVector(uint64_t number, std::span<float> vector) const override {
    if (width() == 0) return;
    const uint32_t row = Random(number).Below(model_.sample_vectors_size() / model_.width());
    std::ranges::copy(RowOf(model_.sample_vectors(), row, width()), vector.begin());
  }

  absl::string_view SegmentOf(const ReaderFacts& reader,
                              std::span<const float> vector) const override {
    const v1::Segments& segments = model_.segments();
    if (!segments.tree().empty()) {
      const v1::TreeNode* node = &segments.tree(0);
      while (node->has_column()) {
        const bool is_above = ValueOf(node->column(), reader) > node->threshold();
        node = &segments.tree(static_cast<int>(is_above ? node->above() : node->below()));
      }
      return segments.names(static_cast<int>(node->segment()));
    }
    if (vector.size() != width()) return {};
    absl::string_view nearest;
    float least = INFINITY;
    for (int i = 0; i < segments.names_size(); ++i) {
      const float distance =
          (View(RowOf(segments.centroids(), i, width())) - View(vector)).squaredNorm();
      if (distance < least) nearest = segments.names(i);
      least = std::min(least, distance);
    }
    return nearest;
  }

 private:
  bool Predict(const ReaderFacts& reader, std::span<float> own) const {
    const bool is_described = reader_prior_.OfReader(reader, own);
    std::array<const float*, kMaxFoldedItems> items;
    std::array<float, kMaxFoldedItems> weights;
    const v1::FoldIn& fold = model_.fold_in();
    size_t count = 0;
    for (const ItemKey key : reader.history) {
      if (!model_.has_fold_in() || count == items.size()) break;
      const auto found = items_.find(key);
      if (found == items_.end()) continue;
      const float* item = RowOf(model_.item_vectors(), found->second, 1 + width()).data();
      if (std::count(items.data(), items.data() + count, item) > 0) continue;
      weights[count] = fold.item_weights().empty() ? 1 : AsSpan(fold.item_weights())[found->second];
      items[count++] = item;
    }
    if (count > 0) FoldIn(fold, {items.data(), count}, {weights.data(), count}, own);
    if ((View(own).array().abs() < 1e15F).all()) return is_described || count > 0;
    // A caller's outlandish features must not make scores overflow.
    return reader_prior_.OfReader({}, own);
  }

  bool WriteTransition(std::span<const ItemKey> history, std::span<float> transition) const {
    if (transition.empty()) return false;
    for (const ItemKey key : history) {
      if (const auto found = items_.find(key); found != items_.end()) {
        View(transition) =
            View(RowOf(model_.transition_vectors(), found->second, transition.size()));
        return true;
      }
    }
    View(transition).setZero();
    return false;
  }

  const v1::TrainedModel model_;
  const ColumnMapper reader_prior_;
  const ColumnMapper item_prior_;
  absl::flat_hash_map<absl::string_view, uint32_t> users_;
  absl::flat_hash_map<ItemKey, uint32_t> items_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const TrainedModel>> OpenModel(v1::TrainedModel model) {
  LEDE_RETURN_IF_ERROR(CheckModel(model));
  return std::make_shared<const IndexedModel>(std::move(model));
}

absl::StatusOr<std::shared_ptr<const TrainedModel>> TrainedModel::Parse(absl::string_view file) {
  LEDE_ASSIGN_OR_RETURN(v1::TrainedModel model, DecodeModel(file));
  return OpenModel(std::move(model));
}

}  // namespace lede
