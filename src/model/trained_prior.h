#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "model/block_fitter.h"
#include "trained/trained_model.h"

// How a model from `lede train` enters the click model: its readers' vectors are the factors, and
// its items' vectors give each item's weights on them somewhere to start.
namespace lede {

// What a trained model says of items, restated for whitened factors.
class TrainedItems {
 public:
  // `model` must outlive it.
  TrainedItems(const TrainedModel& model, const Whitening& factors);

  // The average reader's score, then a weight for each factor; or nothing.
  std::vector<float> Of(const v1::Item& item) const;

 private:
  const TrainedModel* model_;
  Eigen::MatrixXf restate_;
};

// How far a module believes those scores. Their units may be anything, so they are first scaled by
// their spread among the first items, and clicks then correct each of the two parts' weights.
class Trust {
 public:
  enum Part : uint8_t { kBias, kFactors, kPartCount };
  // Of each correction.
  static constexpr float kVariance = 0.25F;

  Trust() = default;
  explicit Trust(std::span<const double> stored);
  void Save(google::protobuf::RepeatedField<double>& stored) const;

  // For a new model. What was learned of the last carries over if they are alike.
  void Restart(bool is_log_odds, bool is_like_last);
  // Returns whether the item changed the scale.
  bool Observe(std::span<const float> item);

  // Adds `weight` times a part of the item, in units of its spread.
  void AddPart(Part part, float weight, std::span<const float> item, float* weights) const;
  // Adds all that is believed of the item.
  void AddTo(std::span<const float> item, float* weights) const;
  double& correction(Part part) { return numbers_[part]; }

 private:
  enum Number : uint8_t {
    kIsLogOdds = kPartCount,
    kItems,
    kBiases,
    kSquaredBiases,
    kSquaredWeights,
    kNumberCount
  };
  double SpreadOf(Part part) const;

  std::array<double, kNumberCount> numbers_ = {};
};

// A sample of the model's readers, to fit a whitening to.
stored::BlockFit SampleOf(const TrainedModel& model);

// The whitened factors of users whom two models both know, by which evidence is carried from one
// to the next as far as each predicts the other.
class SharedUsers {
 public:
  SharedUsers(const TrainedModel& old_model, const Whitening& old_factors,
              const TrainedModel& model, const Whitening& factors);

  bool are_enough() const;
  // For the block of factors or of products. Takes a change that carries nothing over.
  void Relate(Block block, BasisChange& change) const;

 private:
  // A column for each.
  Eigen::MatrixXf before_;
  Eigen::MatrixXf after_;
};

// Restates the factors of visits that were served under earlier models just as their impressions'
// evidence was restated, so that their late clicks still meet it.
class FactorBridges {
 public:
  using Stored = google::protobuf::RepeatedPtrField<stored::FactorBridge>;

  explicit FactorBridges(Stored stored = {}) : bridges_(std::move(stored)) {}
  const Stored& stored() const { return bridges_; }

  // `features` is from SharedUsers.
  void Extend(uint32_t old_version, const Whitening& old_factors, const Whitening& factors,
              const Eigen::MatrixXf& features);
  // Leaves no factors if there is no bridge from the context's version.
  void Cross(stored::Context& context) const;

 private:
  Stored bridges_;
};

}  // namespace lede
