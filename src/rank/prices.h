#pragma once

#include "absl/functional/function_ref.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// Holds one module's constraints. Each has a price, which moves by how far the latest lists fell
// short of its target or went beyond it. One thread at a time.
class Prices {
 public:
  // Its price is how far the ranking goes from clicks, at 0, to the objective, at 1. The price of a
  // share is what its items gain in log-odds.
  static constexpr uint64_t kClickFloor = 0;

  explicit Prices(stored::Prices saved) : saved_(std::move(saved)) {}
  const stored::Prices& stored() const { return saved_; }

  void Add(uint64_t key, double won, double whole, double lists);
  // `target_of` gives a key's target, or 0 if it is gone.
  void Tick(absl::FunctionRef<double(uint64_t)> target_of);

  double PriceOf(uint64_t key) const;
  // Takes `status` with its target.
  void Describe(uint64_t key, v1::ConstraintStatus& status) const;

 private:
  const stored::Prices::Price& Of(uint64_t key) const;

  stored::Prices saved_;
};

inline constexpr double kMostLift = 16;

}  // namespace lede
