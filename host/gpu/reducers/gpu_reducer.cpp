#include "gpu/reducers/gpu_reducer.hpp"

namespace corr::gpu {

GpuReducers make_reducers(const ReducerSetup& setup) {
  return {make_pair_search(setup), make_top_lists(setup), make_histogram(setup), make_row_sums(setup)};
}

void GpuReducer::await_kernels() const {
  check(cudaGetLastError(), "reduce tiles");
  check(cudaStreamSynchronize(stream()), "reduce tiles");
}

kernels::PValueWish GpuReducer::p_value_wish(bool wanted) const {
  return {wanted && traits_of(setup_.job.method).p_values == math::PValues::student, setup_.job.student_test()};
}

std::vector<Index> GpuReducer::settle_runs(const std::int32_t* sizes, Index rows) const {
  std::vector<std::int32_t> narrow(rows);
  check(cudaMemcpyAsync(narrow.data(), sizes, rows * sizeof *sizes, cudaMemcpyDeviceToHost, stream()), "download");
  await_kernels();
  std::vector<Index> lengths(narrow.begin(), narrow.end());
  const std::vector<Index> starts = starts_of(lengths);
  // A copy from pageable memory has taken its bytes when the call returns.
  check(cudaMemcpyAsync(setup_.scratch.starts, starts.data(), starts.size() * sizeof(Index), cudaMemcpyHostToDevice,
                        stream()),
        "upload");
  return lengths;
}

}  // namespace corr::gpu
