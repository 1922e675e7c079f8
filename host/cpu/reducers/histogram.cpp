#include <algorithm>

#include "cpu/reducers/candidates.hpp"

namespace corr::cpu {
namespace {

template <class T>
Index count_numbers(const T* r, Range indices) {
  std::int32_t count = 0;
  for (Index j = indices.begin; j < indices.end; ++j) count += std::isnan(r[j]) ? 0 : 1;
  return count;
}

/// Each worker has counts of its own.
template <class T>
class BinCounter final : public BlockReducer<T> {
 public:
  BinCounter(const MethodSetup& setup, const Plan& plan)
      : passing_(setup), workers_(plan.threads), counts_(setup.workspace.per_worker<Index>(Histogram::size)) {}

  void begin(const Reduction& reduction) override {
    histogram_ = std::get<Histogram>(reduction);
    std::fill(counts_[0], counts_[workers_], 0);
  }

  void consume(const PairBlock<T>& block) override {
    Index* counts = counts_[block.worker];
    for (Index i = 0; i < block.r.rows; ++i) {
      counts[math::Bins::count] += vectorized<count_numbers<T>>(block.r.row(i), partners_of(block, i));
    }
    const Histogram& wanted = histogram_;
    passing_.for_each(block, block.rows, wanted.filter, wanted.of_p, [wanted, counts](const math::KeptPair& pair) {
      ++counts[wanted.bins.of(wanted.of_p ? pair.p : wanted.filter.strength(pair.r))];
    });
  }

  std::vector<Index> merge(ThreadPool& /*pool*/) override {
    for (int worker = 1; worker < workers_; ++worker) {
      std::transform(counts_[0], counts_[0] + Histogram::size, counts_[worker], counts_[0], std::plus{});
    }
    return {Histogram::size};
  }

  void read(Range values, const Reducer::Take& take, ThreadPool& /*pool*/) const override {
    take(values.begin, std::span<const Index>(counts_[0] + values.begin, values.size()));
  }

 private:
  PassingPairs<T> passing_;
  int workers_;
  Arrays<Index> counts_;
  Histogram histogram_;
};

}  // namespace

template <class T>
std::unique_ptr<BlockReducer<T>> make_histogram(const MethodSetup& setup, const Plan& plan) {
  return std::make_unique<BinCounter<T>>(setup, plan);
}

template std::unique_ptr<BlockReducer<float>> make_histogram(const MethodSetup&, const Plan&);
template std::unique_ptr<BlockReducer<double>> make_histogram(const MethodSetup&, const Plan&);

}  // namespace corr::cpu
