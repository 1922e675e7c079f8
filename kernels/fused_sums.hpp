#pragma once

#include "fused_product.hpp"
#include "reducer_scratch.hpp"

namespace corr::kernels {

struct EpilogueSums {
  math::Filter filter;
  SomeTerms terms;
  SumStore store;
};

/// The fused product with an epilogue that stores no tile, only the runs that sum_runs would find in it. Of a diagonal
/// tile it sums the cells right of the diagonal. For sm_90 only.
void multiply_and_sum(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product,
                      const EpilogueSums& sums, int multiprocessors, cudaStream_t stream);

}  // namespace corr::kernels
