#include "cpu/overlap.hpp"

#include "cpu/epilogue.hpp"
#include "cpu/unit_rows.hpp"
#include "cpu/vectorized.hpp"
#include "math/overlap.hpp"

namespace corr::cpu {
namespace {

template <class T>
void keep_links(T* values, Index count) {
#pragma omp simd
  for (Index k = 0; k < count; ++k) values[k] = math::link_of(values[k]);
}

template <class T>
double sum_magnitudes(const T* values, Index count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index k = 0; k < count; ++k) sum += std::fabs(values[k]);
  return sum;
}

template <class T>
void overlaps_of_row(T* cosines, const T* links, math::LinkTotals own, const math::LinkTotals* others, Range columns) {
#pragma omp simd
  for (Index j = columns.begin; j < columns.end; ++j) {
    cosines[j] = static_cast<T>(math::topological_overlap(cosines[j], links[j], own, others[j]));
  }
}

template <class T>
class Overlap final : public PairMethod<T> {
 public:
  explicit Overlap(const MethodSetup& setup)
      : store_(setup.store), units_(setup), totals_(setup.workspace.per_row<math::LinkTotals>()) {}

  void prepare(Index place, int /*worker*/) const override {
    units_.prepare(place, store_[place]);
    *totals_[place] = {units_.stats(place).norm, vectorized<sum_magnitudes<T>>(links(place), store_.observations())};
  }

  void compute(const PairBlock<T>& block) const override {
    units_.multiply(block);
    for (Index i = 0; i < block.r.rows; ++i) {
      const Index place = block.left.begin + i;
      vectorized<overlaps_of_row<T>>(block.r.row(i), links(place) + block.columns.begin, *totals_[place],
                                     totals_[block.right.begin], Range{block.first_partner(i), block.r.columns});
      if (block.diagonal) block.r.row(i)[i] = 1;
    }
  }

 private:
  [[nodiscard]] const T* links(Index place) const { return static_cast<const T*>(store_[place].values); }

  const RowStore& store_;
  UnitRows<T> units_;
  Arrays<math::LinkTotals> totals_;
};

}  // namespace

template <class T>
void make_links(const math::ValueMap& adjacency, MatrixView<T> panel, Index first, Range variables) {
  for (Index variable = variables.begin; variable < variables.end; ++variable) {
    T* row = panel.row(variable - first);
    map_values(adjacency, row, panel.columns);
    vectorized<keep_links<T>>(row, panel.columns);
    row[variable] = 0;
  }
}

template <class T>
std::unique_ptr<PairMethod<T>> make_overlap(const MethodSetup& setup) {
  return std::make_unique<Overlap<T>>(setup);
}

template void make_links(const math::ValueMap&, MatrixView<float>, Index, Range);
template void make_links(const math::ValueMap&, MatrixView<double>, Index, Range);
template std::unique_ptr<PairMethod<float>> make_overlap(const MethodSetup&);
template std::unique_ptr<PairMethod<double>> make_overlap(const MethodSetup&);

}  // namespace corr::cpu
