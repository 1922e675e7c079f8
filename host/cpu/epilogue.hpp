#pragma once

#include "cpu/pair_method.hpp"

namespace corr::cpu {

/// The last step for a block whose r is finished: Student's p if the job wants a matrix of it, then the job's
/// math::ValueMap. Of a diagonal block it does the pairs i <= j.
template <class T>
void apply_epilogue(const Job& job, const PairBlock<T>& block);

/// Maps values that lie off the diagonal.
template <class T>
void map_values(const math::ValueMap& map, T* values, Index count);

}  // namespace corr::cpu
