#include "model/weight_tile.h"

#include <algorithm>
#include <numeric>

namespace lede {

void TileFeatures::Set(const Features& visit, const FeatureSpace& space) {
  const size_t factors = space.StartOf(kNamedBlock);
  const auto place_of_variance = [&](size_t i) { return i < factors ? 0 : 1 + i - factors; };
  of_means_.first = visit.first / 2;
  of_variances_.first = place_of_variance(visit.first) / 2;
  of_means_.values.clear();
  of_variances_.values.clear();
  if (visit.is_plain()) return;

  of_means_.values.resize(2 * ((visit.last + 1) / 2 - of_means_.first));
  std::copy(&visit.values[visit.first], visit.values.data() + visit.last,
            &of_means_.values[visit.first % 2]);
  of_variances_.values.resize(2 *
                              (place_of_variance(visit.last - 1) / 2 + 1 - of_variances_.first));
  if (visit.first < factors) {
    const float* values = visit.values.data();
    of_variances_.values[0] = std::transform_reduce(values, values + factors, values, 0.0F);
  }
  for (size_t i = std::max(visit.first, factors); i < visit.last; ++i) {
    of_variances_.values[place_of_variance(i) - 2 * of_variances_.first] =
        visit.values[i] * visit.values[i];
  }
}

void WeightTile::Set(size_t row, const Belief& belief, const FeatureSpace& space) {
  base_mean.rows[row] = belief.mean;
  base_variance.rows[row] = belief.variance;
  impressions.rows[row] = belief.impressions;
  clicks.rows[row] = belief.clicks;
  PackRow(belief.weight_means, row, mean_pairs);

  const auto of_factors = belief.weight_variances.first(space.StartOf(kNamedBlock));
  const auto others = belief.weight_variances.subspan(of_factors.size());
  thread_local std::vector<float> variances;
  variances.assign(1, std::reduce(of_factors.begin(), of_factors.end()) /
                          std::max(static_cast<float>(of_factors.size()), 1.0F));
  variances.insert(variances.end(), others.begin(), others.end());
  PackRow(variances, row, variance_pairs);
}

void WeightTile::CopyRow(const WeightTile& from, size_t its_row, size_t row) {
  for (const auto pairs : {&WeightTile::mean_pairs, &WeightTile::variance_pairs}) {
    (this->*pairs).resize((from.*pairs).size());
    for (size_t i = 0; i < (from.*pairs).size(); ++i) {
      (this->*pairs)[i].rows[row] = (from.*pairs)[i].rows[its_row];
    }
  }
  for (const auto column :
       {&WeightTile::base_mean, &WeightTile::base_variance, &WeightTile::seconds_left,
        &WeightTile::life_left, &WeightTile::impressions, &WeightTile::clicks}) {
    (this->*column).rows[row] = (from.*column).rows[its_row];
  }
}

void WeightTile::Means(const TileFeatures& visit, float* sums) const {
  const auto& [first, values] = visit.of_means_;
  DotTile(base_mean, {mean_pairs.data() + first, values.size() / 2}, values.data(), sums);
}

void WeightTile::Variances(const TileFeatures& visit, float* sums) const {
  const auto& [first, values] = visit.of_variances_;
  DotTile(base_variance, {variance_pairs.data() + first, values.size() / 2}, values.data(), sums);
}

}  // namespace lede
