#include "cpu/reranking.hpp"
#include "cpu/sorting.hpp"
#include "cpu/unit_rows.hpp"

namespace corr::cpu {
namespace {

/// Pearson on average ranks. A pair with gaps has ranks of its own, and takes no part in the product.
template <class T>
class Spearman final : public PairMethod<T> {
 public:
  explicit Spearman(const MethodSetup& setup)
      : job_(setup.job),
        store_(setup.store),
        orders_(setup),
        units_(setup),
        reranking_(setup, orders_),
        ranks_(setup.workspace.per_worker<double>(store_.observations())) {}

  void prepare(Index place, int worker) const override {
    orders_.prepare(place, worker);
    if (store_.has_gaps(place)) return units_.make_nan(place);
    const Step* steps = orders_[place];
    const std::int32_t count = store_[place].present;
    double* ranks = ranks_[worker];
    Row ranked{ranks, math::infinity, 0, count, Precision::f64};
    for_each_tie_group(steps, count, [&](Range group) {
      ranked.high = static_cast<double>(group.begin + group.end);
      ranked.low = std::min(ranked.low, ranked.high);
      for (Index turn = group.begin; turn < group.end; ++turn) ranks[steps[turn].observation()] = ranked.high;
    });
    units_.prepare(place, ranked);
  }

  void compute(const PairBlock<T>& block) const override {
    units_.multiply(block);
    if (block.gaps && job_.missing != Missing::propagate) reranking_.correct(block);
  }

  [[nodiscard]] const UnitRows<T>* unit_rows() const override { return &units_; }

 private:
  const Job& job_;
  const RowStore& store_;
  RowOrders orders_;
  UnitRows<T> units_;
  Reranking reranking_;
  Arrays<double> ranks_;
};

}  // namespace

template <class T>
std::unique_ptr<PairMethod<T>> make_spearman(const MethodSetup& setup) {
  return std::make_unique<Spearman<T>>(setup);
}

template std::unique_ptr<PairMethod<float>> make_spearman(const MethodSetup&);
template std::unique_ptr<PairMethod<double>> make_spearman(const MethodSetup&);

}  // namespace corr::cpu
