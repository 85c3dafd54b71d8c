#include "model/content_prior.h"

#include <algorithm>
#include <numeric>

#include "base/as_span.h"
#include "base/logistic.h"
#include "base/pace.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;

// A variance's estimate is shrunk towards where it started, as if by this many resolved numbers.
struct VarianceBelief {
  float start;
  float strength;
  float max;
};
struct VarianceBeliefs {
  VarianceBelief intercept;
  VarianceBelief weight;
};
constexpr VarianceBeliefs kItemVariance{{0.35F, 4, 4}, {0.3F, 4, 400}};
constexpr std::array<VarianceBeliefs, Token::kKindCount> kTokenVariance = {{
    {{100, 1e9F, 100}, {0.1F, 2, 100}},  // kEveryItem
    {{0.05F, 2, 2}, {0.1F, 2, 100}},     // kTopic
    {{0.04F, 2, 2}, {0.02F, 2, 100}},    // kSource
    {{0.05F, 4, 1}, {1, 1, 1}},          // kWord
    {{0.15F, 2, 2}, {1, 1, 1}},          // kProducer
    {{0.15F, 2, 2}, {1, 1, 1}},          // kAction
}};
// How firmly each weight's variance is held to that of its whole block.
constexpr float kBlockStrength = 4;
// In one fit. Weights that a passing shock lets loose would leave their mark on the evidence.
constexpr float kMostGrowth = 1.3F;

// Of the starting variances of weights, by block. Until clicks say otherwise, taste is taken to be
// mostly in the factors, and mostly linear in them.
constexpr std::array<float, kBlockCount> kStartingShare = {1, 0.6F, 1, 0.15F};

// MacKay's update, which has the fixed point of EM and gets there far sooner. `squares` sums the
// squared posterior means, and `resolved` the shares of their prior variance that evidence removed.
ArrayXf EstimateVariances(const ArrayXf& squares, const ArrayXf& resolved, VarianceBeliefs beliefs,
                          const FeatureSpace& space) {
  const auto pool = [&](Index first, Index count, VarianceBelief belief) {
    return std::min((squares.segment(first, count).sum() + belief.strength * belief.start) /
                        (resolved.segment(first, count).sum() + belief.strength),
                    belief.max);
  };
  ArrayXf variances(squares.size());
  for (size_t block = 0; block < kBlockCount; ++block) {
    const auto first = static_cast<Index>(1 + space.StartOf(block));
    const auto count = static_cast<Index>(space.blocks[block]->width());
    VarianceBelief belief = beliefs.weight;
    belief.start *= kStartingShare[block];
    variances.segment(first, count).setConstant(pool(first, count, belief));
  }
  variances[0] = 0;
  variances = ((squares + kBlockStrength * variances) / (resolved + kBlockStrength))
                  .min(beliefs.weight.max);
  variances[0] = pool(0, 1, beliefs.intercept);
  return variances.max(1e-4F);
}

}  // namespace

float OwnVariance(const Weights& prior, const Weights& posterior) {
  constexpr float kFreedom = 6;
  const float stray = std::pow(posterior.mean[0] - prior.mean[0], 2.0F) + posterior.variance[0];
  return std::max(prior.variance[0], (kFreedom * prior.variance[0] + stray) / (kFreedom + 1));
}

// The items' evidence as independent normal observations of their weights, and one step of
// backfitting on them. Arrays have a row for each weight.
class ContentPrior::Regression {
 public:
  Regression(ContentPrior& prior, std::span<const Specimen> items, bool shares_weights)
      : prior_(prior),
        items_(items),
        rows_(shares_weights ? prior.variances_.size() : 1),
        precision_(prior.variances_.size(), items.size()),
        pull_(precision_.rows(), precision_.cols()),
        change_(ArrayXXf::Zero(precision_.rows(), precision_.cols())),
        doubt_(change_),
        own_variances_(prior.variances_.replicate(1, precision_.cols())) {
    ListUses();
    Weights own;
    for (Index item = 0; item < precision_.cols(); ++item) {
      prior_.Fill(items[item].content, own);
      const Evidence& evidence = items[item].model->evidence();
      precision_.col(item) = evidence.precision();
      pull_.col(item) = evidence.pull().array() - precision_.col(item) * own.mean.array();
      precision_(0, item) = static_cast<float>(evidence.information());
      pull_(0, item) = static_cast<float>(evidence.InterceptPull(own.mean[0]));
      // Each item's own departure from the prior is integrated out.
      own_variances_(0, item) = OwnVariance(own, evidence.posterior());
      const auto gain = static_cast<float>(items[item].weight) /
                        (1 + precision_.col(item) * own_variances_.col(item));
      pull_.col(item) *= gain;
      precision_.col(item) *= gain;
      Pace();
    }
  }

  void Run(const FeatureSpace& space) {
    const std::vector<float> start = prior_.coefficients_;
    const double trust_at_start = prior_.trust_.correction(Trust::kFactors);
    for (int sweep = 0; sweep < 3; ++sweep) {
      squares_.setZero(precision_.rows(), Token::kKindCount);
      resolved_ = squares_;
      doubt_.setZero();
      for (size_t term = 0; term < prior_.terms_.size(); ++term) Update(term);
      for (const Trust::Part part : {Trust::kBias, Trust::kFactors}) Update(part);
    }
    const float safe = SafeShare();
    for (const Term& term : prior_.terms_) {
      for (size_t i = term.start + 1; i < term.start + prior_.WidthOf(term.key); ++i) {
        prior_.coefficients_[i] = std::lerp(start[i], prior_.coefficients_[i], safe);
      }
    }
    double& trust = prior_.trust_.correction(Trust::kFactors);
    trust = std::lerp(trust_at_start, trust, double{safe});
    prior_.SetLevel(
        std::clamp(prior_.level(), std::max(start[0] - 1, -14.0F), std::min(start[0] + 1, 6.0F)));
    FitVariances(space);
  }

 private:
  struct Use {
    uint32_t item;
    float value;
  };

  // Lists the items of each token, and forgets the tokens that have none.
  void ListUses() {
    const ContentPrior old = std::move(prior_);
    prior_ = ContentPrior({}, old.variances_.size());
    prior_.variances_ = old.variances_;
    prior_.token_variances_ = old.token_variances_;
    prior_.trust_ = old.trust_;
    prior_.term_of_key_.reserve(old.terms_.size());
    std::vector<std::pair<uint32_t, Use>> all;
    for (uint32_t item = 0; item < items_.size(); ++item) {
      all.push_back({0, {item, 1}});
      for (const Token& token : items_[item].content.tokens) {
        all.push_back({prior_.AddTerm(token.key), {item, token.value}});
      }
      Pace();
    }
    ends_.assign(prior_.terms_.size() + 1, 0);
    for (const auto& [term, use] : all) ++ends_[term + 1];
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    uses_.resize(all.size());
    for (const auto& [term, use] : all) uses_[ends_[term]++] = use;
    for (const Term& term : prior_.terms_) {
      const auto known = old.term_of_key_.find(term.key);
      if (known == old.term_of_key_.end()) continue;
      std::copy_n(&old.coefficients_[old.terms_[known->second].start],
                  std::min(rows_, prior_.WidthOf(term.key)), &prior_.coefficients_[term.start]);
    }
  }

  // Moves one token's coefficients to their best, given all the others.
  void Update(size_t number) {
    Term& term = prior_.terms_[number];
    const Token::Kind kind = Token{term.key}.kind();
    const std::span<const Use> uses(uses_.data() + (number == 0 ? 0 : ends_[number - 1]),
                                    uses_.data() + ends_[number]);
    for (Index row = 0; row < std::min(rows_, prior_.WidthOf(term.key)); ++row) {
      float& coefficient = prior_.coefficients_[term.start + row];
      const float variance = prior_.token_variances_(row, kind);
      float slope = -coefficient / variance;
      float precision = 1 / variance;
      for (const auto [item, value] : uses) {
        slope += value * (pull_(row, item) - precision_(row, item) * change_(row, item));
        precision += value * value * precision_(row, item);
      }
      const float doubt = 1 / precision;
      for (const auto [item, value] : uses) {
        change_(row, item) += value * slope * doubt;
        doubt_(row, item) += value * value * doubt;
      }
      coefficient += slope * doubt;
      squares_(row, kind) += coefficient * coefficient;
      resolved_(row, kind) += 1 - doubt / variance;
      if (row == 0) term.doubt = doubt;
      if (uses.size() > 16) Pace();
    }
    Pace();
  }

  // The same for one part of what a trained model says.
  void Update(Trust::Part part) {
    double& correction = prior_.trust_.correction(part);
    double slope = -correction / Trust::kVariance;
    double precision = 1 / Trust::kVariance;
    ArrayXf values(precision_.rows());
    for (Index item = 0; item < precision_.cols(); ++item) {
      if (items_[item].content.trained.empty()) continue;
      prior_.trust_.AddPart(part, 1, items_[item].content.trained, values.setZero().data());
      slope += (values * (pull_.col(item) - precision_.col(item) * change_.col(item))).sum();
      precision += (values.square() * precision_.col(item)).sum();
      Pace();
    }
    correction += slope / precision;
    for (Index item = 0; item < precision_.cols(); ++item) {
      prior_.trust_.AddPart(part, static_cast<float>(slope / precision),
                            items_[item].content.trained, change_.col(item).data());
    }
  }

  // Weights on features that go together would all make the same correction. This is the share of
  // their step that a bound on the true curvature allows.
  float SafeShare() const {
    double assumed = 0;
    double bound = 0;
    for (Index item = 0; item < change_.cols() && rows_ > 1; ++item) {
      ArrayXf step = change_.col(item);
      step[0] = 0;
      const double of_evidence = items_[item].model->evidence().CurvatureAlong(step.matrix());
      const double of_prior = (step.square() / prior_.variances_).sum();
      assumed += (step.square() * precision_.col(item)).sum();
      if (of_evidence > 0) bound += items_[item].weight / (1 / of_evidence + 1 / of_prior);
      Pace();
    }
    return bound > assumed ? static_cast<float>(assumed / bound) : 1;
  }

  void FitVariances(const FeatureSpace& space) {
    ArrayXf squares = ArrayXf::Zero(precision_.rows());
    ArrayXf resolved = squares;
    for (Index item = 0; item < precision_.cols(); ++item) {
      const auto precision = precision_.col(item);
      const auto own = own_variances_.col(item);
      squares += prior_.variances_ * own *
                 (pull_.col(item) - precision * change_.col(item)).square() /
                 static_cast<float>(items_[item].weight);
      // What the tokens explain of an item is not evidence on how far items stray from them.
      resolved += own * precision * (1 - precision * doubt_.col(item)).max(0.1F);
    }
    prior_.variances_ = EstimateVariances(squares, resolved, kItemVariance, space)
                            .min(kMostGrowth * prior_.variances_);
    for (int kind = 0; kind < Token::kKindCount; ++kind) {
      prior_.token_variances_.col(kind) =
          EstimateVariances(squares_.col(kind), resolved_.col(kind), kTokenVariance[kind], space)
              .min(kMostGrowth * prior_.token_variances_.col(kind));
    }
  }

  ContentPrior& prior_;
  std::span<const Specimen> items_;
  Index rows_;
  std::vector<Use> uses_;
  std::vector<size_t> ends_;
  // These have a column for each item.
  ArrayXXf precision_;
  ArrayXXf pull_;
  ArrayXXf change_;
  ArrayXXf doubt_;
  ArrayXXf own_variances_;
  // And these for each kind of token.
  ArrayXXf squares_;
  ArrayXXf resolved_;
};

ContentPrior::ContentPrior(const stored::ContentPrior& stored, Index size)
    : variances_(ArrayXf::Constant(size, kItemVariance.weight.start)),
      token_variances_(size, Token::kKindCount),
      trust_(AsSpan(stored.trust())) {
  variances_[0] = kItemVariance.intercept.start;
  for (int kind = 0; kind < Token::kKindCount; ++kind) {
    token_variances_.col(kind).setConstant(kTokenVariance[kind].weight.start);
    token_variances_(0, kind) = kTokenVariance[kind].intercept.start;
  }
  AddTerm(Token::kEveryItem);
  SetLevel(static_cast<float>(Logit(0.03)));
  if (stored.tokens().empty()) return;
  variances_ = Load(stored.variances());
  token_variances_ = Load(stored.token_variances()).reshaped(size, Token::kKindCount);
  for (int i = 0; i < stored.tokens_size(); ++i) {
    const uint32_t term = AddTerm(stored.tokens(i));
    terms_[term].doubt = stored.doubts(i);
  }
  coefficients_.assign(stored.coefficients().begin(), stored.coefficients().end());
}

void ContentPrior::Save(stored::ContentPrior& stored) const {
  Store(variances_, stored.mutable_variances());
  Store(token_variances_, stored.mutable_token_variances());
  Store(coefficients_, stored.mutable_coefficients());
  trust_.Save(*stored.mutable_trust());
  for (const Term& term : terms_) {
    stored.add_tokens(term.key);
    stored.add_doubts(term.doubt);
  }
}

Index ContentPrior::WidthOf(uint64_t key) const {
  return Token{key}.moves_only_intercept() ? 1 : variances_.size();
}

uint32_t ContentPrior::AddTerm(uint64_t key) {
  const auto [entry, is_new] = term_of_key_.try_emplace(key, terms_.size());
  if (is_new) {
    terms_.push_back({key, coefficients_.size(), token_variances_(0, Token{key}.kind())});
    coefficients_.resize(coefficients_.size() + WidthOf(key));
  }
  return entry->second;
}

float ContentPrior::Fill(Content content, Weights& prior) const {
  prior.variance = variances_;
  prior.mean = Eigen::VectorXf::Map(coefficients_.data(), variances_.size());
  trust_.AddTo(content.trained, prior.mean.data());
  float doubt = 0;
  for (const Token& token : content.tokens) {
    const auto known = term_of_key_.find(token.key);
    if (known == term_of_key_.end()) {
      doubt += token.value * token.value * token_variances_(0, token.kind());
      continue;
    }
    const Term& term = terms_[known->second];
    doubt += token.value * token.value * term.doubt;
    const Index width = WidthOf(token.key);
    for (Index i = 0; i < width; ++i) prior.mean[i] += token.value * coefficients_[term.start + i];
  }
  // Each token's doubt is taken with the others fixed, which leaves it too low.
  return 2 * doubt;
}

RoleEffects ContentPrior::role_effects() const {
  RoleEffects effects;
  for (const Term& term : terms_) {
    if (Token{term.key}.kind() >= Token::kProducer) effects[term.key] = coefficients_[term.start];
  }
  return effects;
}

void ContentPrior::Fit(std::span<const Specimen> items, const FeatureSpace& space,
                       bool shares_weights) {
  Regression(*this, items, shares_weights).Run(space);
}

void ContentPrior::ChangeBasis(const Eigen::MatrixXf& weights, Block block,
                               const FeatureSpace& space, bool keeps_variances) {
  const auto first = static_cast<Index>(1 + space.StartOf(block));
  const auto width = static_cast<Index>(space.blocks[block]->width());
  const ContentPrior old = std::exchange(*this, ContentPrior({}, weights.rows()));
  const Index after = weights.rows() - first - width;
  const auto carry = [&](const auto& from, auto& to) {
    to *= kStartingShare[block];
    for (Index row = first; keeps_variances && row < first + width; ++row) {
      const ArrayXf shares = weights.row(row).array().square();
      for (Index column = 0; column < to.cols(); ++column) {
        to(row, column) =
            (shares * from.col(column)).sum() + std::max(1 - shares.sum(), 0.0F) * to(row, column);
      }
    }
    to.topRows(first) = from.topRows(first);
    to.bottomRows(after) = from.bottomRows(after);
  };
  trust_ = old.trust_;
  carry(old.variances_, variances_);
  carry(old.token_variances_, token_variances_);
  for (const Term& from : old.terms_) {
    const uint32_t number = AddTerm(from.key);
    Term& to = terms_[number];
    to.doubt = from.doubt;
    const Index rows = WidthOf(to.key);
    const Index columns = old.WidthOf(from.key);
    Eigen::VectorXf::Map(&coefficients_[to.start], rows) =
        weights.topLeftCorner(rows, columns) *
        Eigen::VectorXf::Map(&old.coefficients_[from.start], columns);
  }
}

}  // namespace lede
