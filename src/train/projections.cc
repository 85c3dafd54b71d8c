#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "lede/random.h"
#include "train/cluster_segments.h"
#include "train/projected_items.h"
#include "train/segments.h"
#include "train/tastes.h"
#include "trained/model_file.h"

namespace lede {
namespace {

constexpr int kDefaultComponents = 8;
constexpr size_t kSampledReaders = 1000;
// A component with less than this much of the first one's variance is rounding.
constexpr float kLeastVariance = 1e-6F;

std::vector<uint32_t> DescribedReaders(const Dataset& data) {
  std::vector<uint32_t> readers(data.reader_ids.size());
  std::iota(readers.begin(), readers.end(), 0);
  std::erase_if(readers, [&](uint32_t reader) { return data.reader_features.Of(reader).empty(); });
  return readers;
}

absl::Status CheckHasRows(const Residuals& residuals) {
  return residuals.reader_rows().isZero() ? Invalid("there is no response to train on")
                                          : absl::OkStatus();
}

v1::TrainedModel ModelOf(absl::string_view method, const Dataset& data, const Residuals& residuals,
                         const ReaderColumns& columns, const RowMatrix& directions,
                         const TrainOptions& options) {
  v1::TrainedModel model;
  model.set_method(absl::StrCat(method, options.segments > 0 ? ", in clusters" : ""));
  model.set_width(directions.cols());
  *model.mutable_reader_prior() = columns.MapOf(directions);
  const RowMatrix vectors = columns.Project(directions);
  AddProjectedItems(data, residuals, vectors, model);

  const std::vector<uint32_t> readers = DescribedReaders(data);
  Random random(options.seed);
  for (size_t i = 0; i < kSampledReaders; ++i) {
    Append(vectors.row(readers[random.Below(readers.size())]), *model.mutable_sample_vectors());
  }
  if (options.segments > 0) {
    *model.mutable_segments() =
        ClusterSegments(data, readers, vectors(readers, Eigen::all), options);
  }
  return model;
}

}  // namespace

absl::Status CheckReadersAreDescribed(const Dataset& data) {
  if (!data.reader_features.columns.empty()) return absl::OkStatus();
  return Invalid(
      "this method needs readers' attributes or features, and no two readers have one in common; "
      "pass --users FILE, or add columns to the events");
}

absl::StatusOr<v1::TrainedModel> TrainPca(const Dataset& data, const RowFilter& filter,
                                          const TrainOptions& options) {
  LEDE_RETURN_IF_ERROR(CheckReadersAreDescribed(data));
  const Residuals residuals(data, filter, options.threads);
  LEDE_RETURN_IF_ERROR(CheckHasRows(residuals));
  Eigen::VectorXf weights = Eigen::VectorXf::Zero(std::ssize(data.reader_ids));
  for (const uint32_t reader : DescribedReaders(data)) weights[reader] = 1;
  const ReaderColumns columns(data.reader_features, weights, options.threads);
  const float variance = columns.variances().sum();
  if (variance < kLeastVariance)
    return Invalid("all readers have the same attributes and features");

  PassCounter passes(options, kMaxDirectionPasses + 1);
  const auto multiply = [&](const RowMatrix& directions) {
    RowMatrix projected = columns.Project(directions);
    projected = columns.shares().asDiagonal() * projected;
    passes.Count();
    return DirectionProblem::Products{columns.Gather(projected), directions};
  };
  const Directions components =
      TopDirections({multiply, Eigen::VectorXf::Ones(columns.variances().size())},
                    options.factors > 0 ? options.factors : kDefaultComponents, options.seed);
  const Eigen::Index width =
      (components.ratios.array() >= kLeastVariance * components.ratios[0]).count();
  passes.Count(absl::StrCat(width, " components hold ",
                            std::lround(100 * components.ratios.sum() / variance),
                            "% of the variance"));
  return ModelOf("PCA of readers' features", data, residuals, columns,
                 components.vectors.leftCols(width), options);
}

absl::StatusOr<v1::TrainedModel> TrainProjection(const Dataset& data, const RowFilter& filter,
                                                 const TrainOptions& options) {
  LEDE_RETURN_IF_ERROR(CheckReadersAreDescribed(data));
  const Residuals residuals(data, filter, options.threads);
  LEDE_RETURN_IF_ERROR(CheckHasRows(residuals));
  PassCounter passes(options, (options.factors > 0 ? 1 : 2) * kMaxDirectionPasses + 1);
  Eigen::Index width = options.factors;
  if (width == 0) {
    width = FindTastes(data, filter, options, passes).predictable;
    passes.Count(absl::StrCat(width, " directions hold among readers held back"));
  }
  const ReaderColumns columns(data.reader_features, residuals.reader_rows(), options.threads);
  const Directions directions = PredictiveDirections(
      data, columns, residuals, std::max<Eigen::Index>(width, 1), 1e-3, options, passes);
  // So that a distance between readers is one between their tastes.
  const Eigen::ArrayXf strengths = directions.ratios.array().max(1);
  return ModelOf("supervised projection of readers' features", data, residuals, columns,
                 directions.vectors * (strengths / strengths[0]).sqrt().matrix().asDiagonal(),
                 options);
}

absl::StatusOr<v1::TrainedModel> TrainClusters(const Dataset& data, const RowFilter& filter,
                                               const TrainOptions& options) {
  TrainOptions own = options;
  if (own.segments == 0) own.segments = kDefaultSegments;
  if (!data.reader_features.columns.empty()) return TrainProjection(data, filter, own);

  LEDE_ASSIGN_OR_RETURN(v1::TrainedModel model, Train("factors", data, filter, options));
  const bool has_users = model.user_ids_size() > 0;
  const auto& vectors = has_users ? model.user_vectors() : model.sample_vectors();
  *model.mutable_segments() = ClusterSegments(
      data, {}, RowMatrix::Map(vectors.data(), vectors.size() / model.width(), model.width()), own);
  absl::StrAppend(model.mutable_method(), ", in clusters");
  return model;
}

}  // namespace lede
