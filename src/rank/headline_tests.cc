#include "rank/headline_tests.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "base/checks.h"
#include "base/pace.h"
#include "lede/random.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Of the logarithm of a variant's rate against its story's.
constexpr double kPriorVariance = 0.09;
// Shared evenly, so that every variant keeps a chance.
constexpr double kEvenShare = 0.01;
constexpr Index kDraws = 1024;
// Long against a cache's life, and short against a story's.
constexpr Micros kRound = 10 * kMinute;

uint64_t KeyOf(const v1::Variant& variant) {
  return StableHash(
      variant.payload(),
      StableHash(variant.url(), StableHash(variant.title(), StableHash(variant.id()))));
}

uint64_t FieldOf(const auto& variants, const auto& key_of) {
  uint64_t field = 0;
  for (const auto& variant : variants) field = Random(field, key_of(variant)).Next();
  return field;
}

uint64_t FieldOf(const stored::HeadlineTest& test) {
  return FieldOf(test.variants(), [](const auto& variant) { return variant.key(); });
}

MatrixXd CovarianceOf(const stored::HeadlineTest& test) {
  return MatrixXd::Map(test.covariance().data(), test.mean_size(), test.mean_size());
}

MatrixXd Inverse(const MatrixXd& matrix) {
  return matrix.llt().solve(MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

// One Newton step, with each click falling on a variant in proportion to its exposure times its
// rate.
void Learn(const VectorXd& exposures, const VectorXd& clicks, stored::HeadlineTest& test) {
  VectorXd due = exposures.array() * Load(test.mean()).array().exp();
  if (!(due.sum() > 0)) return;
  due /= due.sum();
  MatrixXd precision =
      Inverse(CovarianceOf(test)) - clicks.sum() * due.lazyProduct(due.transpose());
  precision.diagonal() += clicks.sum() * due;
  const MatrixXd covariance = Inverse(precision);
  const VectorXd surprise = clicks - clicks.sum() * due;
  Store(VectorXd(Load(test.mean()) + covariance.lazyProduct(surprise).cwiseMax(-1).cwiseMin(1)),
        test.mutable_mean());
  Store(covariance, test.mutable_covariance());
}

void EndRound(stored::HeadlineTest& test) {
  VectorXd impressions(test.variants_size());
  VectorXd clicks(test.variants_size());
  for (int i = 0; i < test.variants_size(); ++i) {
    stored::HeadlineTest::Variant& variant = *test.mutable_variants(i);
    impressions[i] = static_cast<double>(variant.round_impressions());
    clicks[i] = std::min(static_cast<double>(variant.round_clicks()), impressions[i]);
    variant.clear_round_impressions();
    variant.clear_round_clicks();
  }
  Learn(impressions, clicks, test);
}

VectorXd ChancesOfBeingBest(const stored::HeadlineTest& test) {
  static const MatrixXd kNoise = [] {
    Random random(0);
    return MatrixXd(MatrixXd::NullaryExpr(kMaxVariants, kDraws, [&] { return random.Normal(); }));
  }();
  const auto mean = Load(test.mean());
  const MatrixXd strays =
      MatrixXd(CovarianceOf(test).llt().matrixL()) * kNoise.topRows(mean.size());
  VectorXd wins = VectorXd::Zero(mean.size());
  for (Index draw = 0, best = 0; draw < 2 * kDraws; ++draw) {
    (mean + (draw % 2 == 0 ? 1.0 : -1.0) * strays.col(draw / 2)).maxCoeff(&best);
    ++wins[best];
  }
  return wins / (2 * kDraws);
}

}  // namespace

void ChooseVariant(const Item& item, const VariantShares& shares, std::optional<double> draw,
                   stored::ShownVariant& shown) {
  const auto& variants = item.fields().variants();
  const std::vector<float>& chances = *shares.Find(item.key);
  int place = draw ? 0 : static_cast<int>(std::ranges::max_element(chances) - chances.begin());
  while (draw && place + 1 < variants.size() && (*draw -= chances[place]) >= 0) ++place;
  shown.set_id(variants[place].id());
  shown.set_key(KeyOf(variants[place]));
  shown.mutable_chances()->Assign(chances.begin(), chances.end());
  shown.set_place(place);
  shown.set_field(FieldOf(variants, KeyOf));
}

HeadlineTests::HeadlineTests(const stored::Module& saved) {
  for (const stored::HeadlineTest& test : saved.headline_tests()) {
    tests_[test.item()] = test;
    changed_.insert(test.item());
  }
}

void HeadlineTests::Save(stored::Module& saved) const {
  for (const auto& [item, test] : tests_) *saved.add_headline_tests() = test;
}

void HeadlineTests::Update(const Item& item) {
  const auto& variants = item.fields().variants();
  if (variants.empty()) {
    if (tests_.erase(item.key) > 0) changed_.insert(item.key);
    return;
  }
  stored::HeadlineTest& test = tests_[item.key];
  if (FieldOf(test) == FieldOf(variants, KeyOf)) return;
  const stored::HeadlineTest old = std::exchange(test, {});
  test.set_item(item.key);
  test.set_round_time(old.round_time());
  std::vector<int> places;
  for (const v1::Variant& variant : variants) {
    const auto kept = std::find_if(old.variants().begin(), old.variants().end(),
                                   [&](const auto& each) { return each.key() == KeyOf(variant); });
    const bool is_new = kept == old.variants().end();
    places.push_back(is_new ? -1 : static_cast<int>(kept - old.variants().begin()));
    (*test.add_variants() = is_new ? stored::HeadlineTest::Variant() : *kept)
        .set_key(KeyOf(variant));
    test.add_mean(is_new ? 0 : old.mean(places.back()));
  }
  for (size_t i = 0; i < places.size(); ++i) {
    for (size_t j = 0; j < places.size(); ++j) {
      const bool is_known = places[i] >= 0 && places[j] >= 0;
      const double fresh = i == j ? kPriorVariance : 0;
      test.add_covariance(is_known ? old.covariance(places[i] * old.mean_size() + places[j])
                                   : fresh);
    }
  }
  changed_.insert(item.key);
}

stored::HeadlineTest::Variant* HeadlineTests::Find(ItemKey item,
                                                   const stored::ShownVariant& shown) {
  const auto test = tests_.find(item);
  if (test == tests_.end()) return nullptr;
  for (stored::HeadlineTest::Variant& variant : *test->second.mutable_variants()) {
    if (variant.key() == shown.key()) return &variant;
  }
  return nullptr;
}

void HeadlineTests::AddImpression(ItemKey item, const stored::ShownVariant& shown,
                                  Micros shown_time) {
  stored::HeadlineTest::Variant* variant = Find(item, shown);
  if (!variant) return;
  variant->set_impression_count(variant->impression_count() + 1);
  if (!shown.chances().empty()) return;
  stored::HeadlineTest& test = tests_[item];
  if (shown_time - test.round_time() >= kRound) {
    EndRound(test);
    test.set_round_time(shown_time);
    changed_.insert(item);
  }
  if (shown_time >= test.round_time())
    variant->set_round_impressions(variant->round_impressions() + 1);
}

void HeadlineTests::AddClick(ItemKey item, const stored::ShownVariant& shown, Micros shown_time) {
  stored::HeadlineTest::Variant* variant = Find(item, shown);
  if (!variant) return;
  variant->set_click_count(variant->click_count() + 1);
  stored::HeadlineTest& test = tests_[item];
  if (shown.chances().empty()) {
    if (shown_time >= test.round_time()) variant->set_round_clicks(variant->round_clicks() + 1);
  } else if (FieldOf(test) == shown.field()) {
    Learn(Load(shown.chances()).cast<double>(), VectorXd::Unit(test.mean_size(), shown.place()),
          test);
    changed_.insert(item);
  }
}

const VariantShares& HeadlineTests::Share() {
  for (const ItemKey item : std::exchange(changed_, {})) {
    const auto test = tests_.find(item);
    if (test == tests_.end()) {
      shares_.Erase(item);
      continue;
    }
    const Eigen::VectorXf shares = ((1 - kEvenShare) * ChancesOfBeingBest(test->second).array() +
                                    kEvenShare / test->second.mean_size())
                                       .cast<float>();
    shares_.Edit(item).assign(shares.begin(), shares.end());
    Pace();
  }
  return shares_;
}

void HeadlineTests::Describe(const Item& item, v1::ItemStats& stats) const {
  const auto found = tests_.find(item.key);
  if (found == tests_.end() || FieldOf(found->second) != FieldOf(item.fields().variants(), KeyOf))
    return;
  const stored::HeadlineTest& test = found->second;
  const VectorXd chances = ChancesOfBeingBest(test);
  const VectorXd rates = Load(test.mean()).array().exp();
  for (int place = 0; place < test.variants_size(); ++place) {
    const v1::Variant& variant = item.fields().variants(place);
    v1::VariantStats& of = *stats.add_variants();
    of.set_variant_id(variant.id());
    of.set_title(variant.title().empty() ? stats.title()
                                         : std::string(Truncate(variant.title(), 200)));
    of.set_impression_count(test.variants(place).impression_count());
    of.set_click_count(test.variants(place).click_count());
    of.set_estimated_ctr(std::min(stats.estimated_ctr() * rates[place] / rates.dot(chances), 1.0));
    of.set_chance_of_being_best(chances[place]);
  }
}

}  // namespace lede
