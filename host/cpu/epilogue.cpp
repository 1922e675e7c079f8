#include "cpu/epilogue.hpp"

namespace corr::cpu {

template <class T>
void apply_epilogue(const Job& job, const PairBlock<T>& block) {
  const math::StudentTest student = job.student_test();
  const math::ValueMap map = job.value_map();
  for (Index i = 0; i < block.r.rows; ++i) {
    T* r = block.r.row(i);
    if (job.wants_student_matrix()) {
      for (Index j = block.first_partner(i); j < block.r.columns; ++j) {
        block.p.row(i)[j] = student.p_value(r[j], block.shared(i, j));
      }
    }
    if (map.is_identity()) continue;
    for (Index j = block.first_partner(i); j < block.r.columns; ++j) r[j] = map(r[j]);
  }
}

template void apply_epilogue(const Job&, const PairBlock<float>&);
template void apply_epilogue(const Job&, const PairBlock<double>&);

}  // namespace corr::cpu
