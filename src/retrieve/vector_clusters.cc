#include "retrieve/vector_clusters.h"

#include <faiss/IndexFlat.h>
#include <faiss/IndexIVFFlat.h>
#include <faiss/impl/IDSelector.h>
#include <faiss/utils/Heap.h>

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "kernels/simd.h"
#include "kernels/top.h"
#include "lede/random.h"

// From OpenMP, whose header comes with the compiler and so is hidden from other tools.
extern "C" void omp_set_num_threads(int);

namespace lede {
namespace {

using Id = faiss::Index::idx_t;

constexpr Id kRowsPerCluster = 1000;
constexpr Id kSamplesPerCluster = 24;
constexpr size_t kRowsRead = 20'000;
constexpr size_t kClustersRanked = 32;
// Added to biases, so that rows that are all alike still fall into clusters of one size.
constexpr double kJitter = 0.002;

struct Selector final : faiss::IDSelector {
  explicit Selector(absl::FunctionRef<bool(uint32_t)> test) : is_wanted(test) {}
  bool is_member(Id row) const override { return is_wanted(row); }

  absl::FunctionRef<bool(uint32_t)> is_wanted;
};

class FaissClusters final : public VectorClusters {
 public:
  // A column for each row. The weights are scaled so that a query bears on each as on the bias.
  FaissClusters(Eigen::Ref<Eigen::MatrixXf> vectors, std::span<const Id> rows)
      : stretch_(std::sqrt(static_cast<float>(vectors.rows() - 1))),
        centre_(vectors.rows()),
        centroids_(vectors.rows()),
        index_(&centroids_, vectors.rows(), 1 + vectors.cols() / kRowsPerCluster,
               faiss::METRIC_INNER_PRODUCT) {
    Random random(0);
    for (float& bias : vectors.row(0)) bias += static_cast<float>(kJitter * random.Normal());
    vectors.bottomRows(vectors.rows() - 1) /= stretch_;
    centre_ = vectors.rowwise().mean();
    vectors.colwise() -= centre_;
    Train(vectors, random);
    index_.add_with_ids(vectors.cols(), vectors.data(), rows.data());
    centroid_rows_ =
        Eigen::MatrixXf::Map(centroids_.get_xb(), index_.d, centroids_.ntotal).transpose();
  }

  void Search(std::span<const float> query, size_t count, size_t effort,
              absl::FunctionRef<bool(uint32_t)> is_wanted,
              std::vector<ScoredRow>& found) const override {
    Eigen::VectorXf whole = Eigen::VectorXf::Unit(index_.d, 0);
    if (std::ssize(query) == index_.d - 1)
      whole.tail(query.size()) = stretch_ * Eigen::VectorXf::Map(query.data(), index_.d - 1);
    std::vector<float> scores(index_.nlist);
    MultiplyMatrix(centroid_rows_.data(), whole.data(), index_.nlist, index_.d, scores.data());
    std::vector<uint32_t> clusters;
    SelectTop(scores, kClustersRanked * effort, clusters);

    std::vector<Id> rows(count);
    scores.resize(count);
    faiss::minheap_heapify(count, scores.data(), rows.data());
    const Selector selector(is_wanted);
    const std::unique_ptr<faiss::InvertedListScanner> scanner(
        index_.get_InvertedListScanner(false, &selector));
    scanner->set_query(whole.data());
    const faiss::InvertedLists& lists = *index_.invlists;
    for (size_t i = 0, read = 0; i < clusters.size() && read < kRowsRead * effort; ++i) {
      const size_t size = lists.list_size(clusters[i]);
      scanner->set_list(clusters[i], 0);
      scanner->scan_codes(size, lists.get_codes(clusters[i]), lists.get_ids(clusters[i]),
                          scores.data(), rows.data(), count);
      read += size;
    }
    const float of_centre = centre_.dot(whole);
    for (size_t i = 0; i < count; ++i) {
      if (rows[i] >= 0) found.push_back({static_cast<uint32_t>(rows[i]), scores[i] + of_centre});
    }
  }

 private:
  // Rows with high biases win most searches, so they get more of the sample and finer clusters.
  void Train(const Eigen::Ref<Eigen::MatrixXf>& vectors, Random& random) {
    std::vector<Id> by_bias(vectors.cols());
    std::iota(by_bias.begin(), by_bias.end(), 0);
    std::ranges::sort(by_bias, std::greater(), [&](Id column) { return vectors(0, column); });
    Eigen::MatrixXf sample(vectors.rows(), kSamplesPerCluster * static_cast<Id>(index_.nlist));
    for (auto column : sample.colwise()) {
      const double rank = std::pow(random.Uniform(), 2) * static_cast<double>(by_bias.size());
      column = vectors.col(by_bias[static_cast<size_t>(rank)]);
    }
    index_.cp.spherical = false;
    index_.cp.niter = 6;
    index_.cp.min_points_per_centroid = 1;
    index_.train(sample.cols(), sample.data());
  }

  float stretch_;
  Eigen::VectorXf centre_;
  faiss::IndexFlatL2 centroids_;
  faiss::IndexIVFFlat index_;
  Eigen::MatrixXf centroid_rows_;
};

}  // namespace

std::shared_ptr<const VectorClusters> VectorClusters::Build(const VectorSource& source,
                                                            size_t width) {
  omp_set_num_threads(1);  // The other cores are for requests.
  Eigen::MatrixXf vectors(1 + width, source.rows);
  std::vector<Id> rows;
  for (uint32_t row = 0; row < source.rows; ++row) {
    if (source.read(row, vectors.col(std::ssize(rows)).data())) rows.push_back(row);
  }
  if (rows.empty()) return nullptr;
  return std::make_shared<FaissClusters>(vectors.leftCols(std::ssize(rows)), rows);
}

}  // namespace lede
