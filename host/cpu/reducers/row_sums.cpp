#include <algorithm>
#include <mutex>

#include "cpu/reducers/candidates.hpp"
#include "cpu/reducers/orderless_sum.hpp"
#include "model/selection.hpp"

namespace corr::cpu {
namespace {

/// Sums one term along the block's rows and down its columns.
template <class T, math::SumTerm::Kind Kind>
void sum_block(const PairBlock<T>* block, double parameter, math::Filter filter, double* of_rows, double* of_columns) {
  const math::SumTerm term{Kind, parameter};
  // Fisher's z is slow in float64, and a float32 r does not determine it that finely.
  using Value = std::conditional_t<Kind == math::SumTerm::Kind::fisher_z, T, double>;
  const auto floor = filter.floor<Value>();
  std::fill_n(of_columns, block->r.columns, 0);
  for (Index i = 0; i < block->r.rows; ++i) {
    const T* r = block->r.row(i);
    const Range partners = partners_of(*block, i);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index j = partners.begin; j < partners.end; ++j) {
      const double value = term(Value{r[j]}, filter, floor);
      sum += value;
      of_columns[j] += value;
    }
    of_rows[i] = sum;
  }
}

/// A block's sums depend only on the block. They join the totals in whatever order workers finish, hence OrderlessSum.
template <class T>
class RowSummer final : public BlockReducer<T> {
 public:
  explicit RowSummer(const MethodSetup& setup)
      : job_(setup.job),
        terms_(sum_terms(job_)),
        totals_{setup.workspace.take<OrderlessSum>(count()), std::ssize(terms_)},
        of_rows_(setup.workspace.per_worker<double>(setup.block_rows)),
        of_columns_(setup.workspace.per_worker<double>(setup.block_columns)) {}

  void begin(const Reduction& reduction) override {
    filter_ = std::get<RowSums>(reduction).filter;
    std::fill_n(totals_.data, count(), OrderlessSum{});
  }

  void consume(const PairBlock<T>& block) override {
    double* of_rows = of_rows_[block.worker];
    double* of_columns = of_columns_[block.worker];
    for (Index term = 0; term < std::ssize(terms_); ++term) {
      math::with_constant(terms_[term].kind, [&](auto kind) {
        vectorized<sum_block<T, decltype(kind)::value>>(&block, terms_[term].parameter, filter_, of_rows, of_columns);
      });
      add(block.rows, term, of_rows);
      if (job_.symmetric) add(block.columns, term, of_columns);
    }
  }

  std::vector<Index> merge(ThreadPool& /*pool*/) override { return {count()}; }

  void read(Range values, const Reducer::Take& take, ThreadPool& /*pool*/) const override {
    std::array<double, 512> sums;
    for (Index piece = 0; piece < values.pieces(sums.size()); ++piece) {
      const Range some = values.piece(piece, sums.size());
      std::ranges::transform(totals_.data + some.begin, totals_.data + some.end, sums.begin(), &OrderlessSum::value);
      take(some.begin, std::span<const double>(sums.data(), some.size()));
    }
  }

 private:
  static constexpr Index rows_per_lock = 64;

  [[nodiscard]] Index count() const { return job_.rows() * std::ssize(terms_); }

  void add(Range rows, Index term, const double* sums) {
    for (Index row = rows.begin; row < rows.end;) {
      const Index end = std::min(rows.end, round_up(row + 1, rows_per_lock));
      const std::lock_guard lock(locks_[row / rows_per_lock % locks_.size()]);
      for (; row < end; ++row) totals_[row][term].add(sums[row - rows.begin]);
    }
  }

  const Job& job_;
  std::vector<math::SumTerm> terms_;
  Arrays<OrderlessSum> totals_;
  Arrays<double> of_rows_;
  Arrays<double> of_columns_;
  std::array<std::mutex, 251> locks_;
  math::Filter filter_;
};

}  // namespace

template <class T>
std::unique_ptr<BlockReducer<T>> make_row_sums(const MethodSetup& setup) {
  return std::make_unique<RowSummer<T>>(setup);
}

template std::unique_ptr<BlockReducer<float>> make_row_sums(const MethodSetup&);
template std::unique_ptr<BlockReducer<double>> make_row_sums(const MethodSetup&);

}  // namespace corr::cpu
