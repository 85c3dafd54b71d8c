#include "train/methods.h"

#include "base/status.h"
#include "train/factor_methods.h"
#include "train/segments.h"

namespace lede {
namespace {

constexpr TrainMethod kMethods[] = {
    {"factors", "Matrix factorisation with biases; a story may also be its tags and commenters",
     "--factors --loss --commenters --passes --regularization --no-users ", TrainFactors},
    {"regression", "Factors whose priors are regressed on users' and items' features",
     "--factors --passes --regularization --no-users ", TrainRegression},
    {"transitions", "Factors, and what tends to follow the story last read",
     "--factors --loss --passes --regularization --no-users ", TrainTransitions},
    {"pca", "The directions in which users' features vary most", "--factors --segments ", TrainPca},
    {"projection", "The directions in users' features that best predict their clicks",
     "--factors --regularization ", TrainProjection},
    {"clusters", "Segments of users with like tastes, by k-means",
     "--segments --factors --regularization ", TrainClusters},
    {"tree", "Segments from a decision tree on users' attributes and features", "--segments ",
     TrainTree},
};

}  // namespace

std::span<const TrainMethod> TrainMethods() { return kMethods; }

absl::StatusOr<v1::TrainedModel> Train(absl::string_view method, const Dataset& data,
                                       const RowFilter& filter, const TrainOptions& options) {
  for (const TrainMethod& each : kMethods) {
    if (each.name == method) return each.train(data, filter, options);
  }
  return Invalid("there is no method ", Quote(method), "; `lede train --help` lists them");
}

}  // namespace lede
