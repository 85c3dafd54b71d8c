#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "model/item_model.h"
#include "model/trained_prior.h"

namespace lede {

// The prior variance of one item's intercept. As under Student's t, it is larger for an item that
// looks far out, so that a hit is believed sooner and sways what is fitted across items less.
float OwnVariance(const Weights& prior, const Weights& posterior);

// The prior over an item's weights, regressed on its tokens across a module's items. Words,
// producers and actions move only the intercept. All the variances are fitted too, by empirical
// Bayes.
class ContentPrior {
 public:
  // `size` is the number of weights.
  ContentPrior(const stored::ContentPrior& stored, Eigen::Index size);
  void Save(stored::ContentPrior& stored) const;

  // Returns the variance of the intercept's mean, which `prior` leaves out.
  float Fill(Content content, Weights& prior) const;

  RoleEffects role_effects() const;
  Trust& trust() { return trust_; }

  // One step towards the best fit. Without `shares_weights`, only intercepts are regressed.
  void Fit(std::span<const Specimen> items, const FeatureSpace& space, bool shares_weights);

  // For a module with too few clicks to fit: sets the intercept that all items start from.
  void SetLevel(float log_odds) { coefficients_[0] = log_odds; }
  // The part of the prior mean that all items share.
  float level() const { return coefficients_[0]; }

  // `weights` restates the weights for `space`, in which that block is new.
  void ChangeBasis(const Eigen::MatrixXf& weights, Block block, const FeatureSpace& space,
                   bool keeps_variances);

 private:
  struct Term {
    uint64_t key;
    size_t start;  // In coefficients_.
    float doubt;   // The variance of its coefficient on the intercept.
  };
  class Regression;

  Eigen::Index WidthOf(uint64_t key) const;
  // Returns its number.
  uint32_t AddTerm(uint64_t key);

  // Of an item's weights about their prior mean.
  Eigen::ArrayXf variances_;
  // Of the coefficients: a row for each weight, and a column for each kind of token.
  Eigen::ArrayXXf token_variances_;
  // The first is Token::kEveryItem.
  std::vector<Term> terms_;
  absl::flat_hash_map<uint64_t, uint32_t> term_of_key_;
  std::vector<float> coefficients_;
  Trust trust_;
};

}  // namespace lede
