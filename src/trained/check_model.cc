#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "trained/columns.h"
#include "trained/model_file.h"

namespace lede {
namespace {

using Floats = google::protobuf::RepeatedField<float>;

// Far above anything learned, and low enough that no score overflows.
constexpr float kLargest = 1e12F;

bool IsTame(float number) { return std::abs(number) <= kLargest; }

absl::Status CheckMatrix(absl::string_view field, const Floats& values, size_t rows,
                         size_t columns) {
  if (static_cast<size_t>(values.size()) != rows * columns) {
    return Invalid(field, " has ", values.size(), " numbers, not ", rows, " x ", columns);
  }
  if (!std::ranges::all_of(values, IsTame)) {
    return Invalid(field, " has a number that is huge or not finite");
  }
  return absl::OkStatus();
}

absl::Status CheckDistinctIds(absl::string_view field, const Strings& ids) {
  absl::flat_hash_set<absl::string_view> seen(ids.size());
  for (const std::string& id : ids) {
    LEDE_RETURN_IF_ERROR(CheckId(field, id));
    if (!seen.insert(id).second) return Invalid(field, " has ", Quote(id), " twice");
  }
  return absl::OkStatus();
}

absl::Status CheckColumn(absl::string_view field, const v1::ModelColumn& column) {
  if (column.kind() == v1::ModelColumn::KIND_UNSPECIFIED ||
      !v1::ModelColumn::Kind_IsValid(column.kind())) {
    return Invalid(field, " has a column of an unknown kind");
  }
  if (!std::isfinite(column.center()) || (!IsNumeric(column) && column.center() != 0)) {
    return Invalid(field, " has a bad center for ", Quote(ColumnName(column)));
  }
  return absl::OkStatus();
}

absl::Status CheckMap(absl::string_view field, const v1::LinearMap& map, size_t width) {
  absl::flat_hash_set<uint64_t> seen;
  for (const v1::ModelColumn& column : map.columns()) {
    LEDE_RETURN_IF_ERROR(CheckColumn(field, column));
    if (!seen.insert(KeyOfColumn(column)).second) {
      return Invalid(field, " has the column ", Quote(ColumnName(column)), " twice");
    }
  }
  LEDE_RETURN_IF_ERROR(CheckMatrix(absl::StrCat(field, ".intercept"), map.intercept(), 1, width));
  return CheckMatrix(absl::StrCat(field, ".weights"), map.weights(), map.columns_size(), width);
}

absl::Status CheckFoldIn(const v1::FoldIn& fold, size_t width, size_t items) {
  if (!IsTame(fold.target()) || !IsTame(fold.precision()) || fold.precision() <= 0) {
    return Invalid("fold_in needs a finite target and a precision above 0");
  }
  LEDE_RETURN_IF_ERROR(CheckMatrix("fold_in.covariance", fold.covariance(), width, width));
  LEDE_RETURN_IF_ERROR(CheckMatrix("fold_in.item_weights", fold.item_weights(), items,
                                   fold.item_weights().empty() ? 0 : 1));
  LEDE_RETURN_IF_ERROR(CheckMatrix("fold_in.offset", fold.offset(), 1, width));
  return CheckMatrix("fold_in.correction", fold.correction(), width, width);
}

absl::Status CheckSegments(const v1::Segments& segments, size_t width) {
  const auto names = static_cast<uint32_t>(segments.names_size());
  const auto nodes = static_cast<uint32_t>(segments.tree_size());
  LEDE_RETURN_IF_ERROR(CheckCount("segments.names", names, kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckCount("segments.tree", nodes, 2 * kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckDistinctIds("segments.names", segments.names()));
  if ((nodes == 0) == segments.centroids().empty()) {
    return Invalid("segments needs either centroids or a tree");
  }
  if (nodes == 0) return CheckMatrix("segments.centroids", segments.centroids(), names, width);
  uint32_t index = 0;
  for (const v1::TreeNode& node : segments.tree()) {
    const bool leads_on = std::min(node.below(), node.above()) > index &&
                          std::max(node.below(), node.above()) < nodes;
    if (node.has_column() ? !leads_on || !std::isfinite(node.threshold())
                          : node.segment() >= names) {
      return Invalid("node ", index, " of segments.tree leads nowhere");
    }
    if (node.has_column()) LEDE_RETURN_IF_ERROR(CheckColumn("segments.tree", node.column()));
    ++index;
  }
  return absl::OkStatus();
}

absl::Status CheckParts(const v1::TrainedModel& model) {
  const size_t width = model.width();
  const size_t users = model.user_ids_size();
  const size_t items = model.item_ids_size();
  LEDE_RETURN_IF_ERROR(CheckId("method", model.method()));
  LEDE_RETURN_IF_ERROR(CheckCount("width", width, kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckCount("transition_width", model.transition_width(), width));
  if (width == 0 && !model.has_segments()) return Invalid("it has neither vectors nor segments");
  const size_t own = width - model.transition_width();

  LEDE_RETURN_IF_ERROR(CheckDistinctIds("user_ids", model.user_ids()));
  LEDE_RETURN_IF_ERROR(CheckDistinctIds("item_ids", model.item_ids()));
  LEDE_RETURN_IF_ERROR(CheckMatrix("user_vectors", model.user_vectors(), users, own));
  LEDE_RETURN_IF_ERROR(CheckMatrix("item_vectors", model.item_vectors(), items, 1 + width));
  LEDE_RETURN_IF_ERROR(CheckMatrix("transition_vectors", model.transition_vectors(), items,
                                   model.transition_width()));
  const size_t samples = width == 0 ? 0 : std::max<size_t>(1, model.sample_vectors_size() / width);
  LEDE_RETURN_IF_ERROR(CheckMatrix("sample_vectors", model.sample_vectors(), samples, width));
  const size_t commented = model.commenter_vectors().empty() ? 0 : 1 + width;
  LEDE_RETURN_IF_ERROR(
      CheckMatrix("commenter_vectors", model.commenter_vectors(), users, commented));
  LEDE_RETURN_IF_ERROR(
      CheckMatrix("item_commenter_sums", model.item_commenter_sums(), items, commented));

  if (model.has_reader_prior()) {
    LEDE_RETURN_IF_ERROR(CheckMap("reader_prior", model.reader_prior(), own));
  }
  if (model.has_item_prior()) {
    LEDE_RETURN_IF_ERROR(CheckMap("item_prior", model.item_prior(), 1 + width));
  }
  if (model.has_fold_in()) LEDE_RETURN_IF_ERROR(CheckFoldIn(model.fold_in(), own, items));
  return model.has_segments() ? CheckSegments(model.segments(), width) : absl::OkStatus();
}

}  // namespace

absl::Status CheckModel(const v1::TrainedModel& model) {
  const absl::Status status = CheckParts(model);
  return status.ok() ? status : Invalid("the model is not valid: ", status.message());
}

}  // namespace lede
