#include "cpu/epilogue.hpp"

#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

template <class T>
void write_p_for_one_n(const math::StudentCurve* curve, const T* r, Range partners, double* __restrict p) {
  for (Index j = partners.begin; j < partners.end; ++j) p[j] = (*curve)(r[j]);
}

template <class T>
void write_p_for_each_n(math::StudentTest student, const T* r, const std::int32_t* n, Range partners,
                        double* __restrict p) {
  for (Index j = partners.begin; j < partners.end; ++j) p[j] = student.p_value(r[j], n[j]);
}

template <class T>
void write_p_values(math::StudentTest student, const PairBlock<T>& block) {
  const math::StudentCurve complete = student.curve(static_cast<double>(block.observations));
  for (Index i = 0; i < block.r.rows; ++i) {
    const Range partners{block.first_partner(i), block.r.columns};
    if (block.gaps) {
      vectorized<write_p_for_each_n<T>>(student, block.r.row(i), block.n.row(i), partners, block.p.row(i));
    } else {
      vectorized<write_p_for_one_n<T>>(&complete, block.r.row(i), partners, block.p.row(i));
    }
  }
}

/// In a query a variable meets itself off the diagonal. That pair is exactly 1 too, and no reducer may see it.
template <class T>
void settle_own_pairs(const Job& job, const PairBlock<T>& block) {
  for (Index i = 0; i < block.r.rows; ++i) {
    const Index column = job.own_columns[block.rows.begin + i];
    if (!block.columns.contains(column)) continue;
    T& r = block.r.row(i)[column - block.columns.begin];
    if (job.method != Method::covariance && !std::isnan(r)) r = 1;
    if (job.reduces()) r = static_cast<T>(math::not_a_number);
  }
}

template <class T>
void map_by_arithmetic(math::ArithmeticMap map, T* values, Index count) {
#pragma omp simd
  for (Index k = 0; k < count; ++k) values[k] = static_cast<T>(map(values[k]));
}

}  // namespace

template <class T>
void map_values(const math::ValueMap& map, T* values, Index count) {
  if (map.is_arithmetic()) return vectorized<map_by_arithmetic<T>>(map.arithmetic(), values, count);
  for (Index k = 0; k < count; ++k) values[k] = map(values[k]);
}

template <class T>
void apply_epilogue(const Job& job, const PairBlock<T>& block) {
  if (job.has_own_pair(block.rows, block.columns)) settle_own_pairs(job, block);
  if (job.wants_student_matrix()) write_p_values(job.student_test(), block);
  const math::ValueMap map = job.value_map();
  if (map.is_identity()) return;
  for (Index i = 0; i < block.r.rows; ++i) {
    T* r = block.r.row(i);
    if (block.diagonal) r[i] = map(r[i], true);
    const Index first = block.diagonal ? i + 1 : 0;
    map_values(map, r + first, block.r.columns - first);
  }
}

template void map_values(const math::ValueMap&, float*, Index);
template void map_values(const math::ValueMap&, double*, Index);
template void apply_epilogue(const Job&, const PairBlock<float>&);
template void apply_epilogue(const Job&, const PairBlock<double>&);

}  // namespace corr::cpu
