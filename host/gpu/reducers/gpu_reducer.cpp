#include "gpu/reducers/gpu_reducer.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "model/edge_fields.hpp"

namespace corr::gpu {

GpuReducers make_reducers(const ReducerSetup& setup) {
  return {make_pair_search(setup), make_top_lists(setup), make_histogram(setup), make_row_sums(setup)};
}

void GpuReducer::await_kernels() const {
  check(cudaGetLastError(), "reduce tiles");
  check(cudaStreamSynchronize(stream()), "reduce tiles");
}

void PairReducer::read(Range values, const Take& take) {
  const DeviceScope scope(setup_.context.device);
  download(put_in_order(values), values, take);
}

Index PairReducer::write_edges(Index count, const EdgeArrays& out, Index few) {
  const DeviceScope scope(setup_.context.device);
  for (const FieldArray& field : wanted_fields(out, count)) {
    if (field.array.memory != Memory::gpu) throw UsageError("the arrays for edges must be in GPU memory");
    setup_.context.await_caller(field.array, fmt::format("the output for {}", field.name));
  }
  const auto* narrow = std::get_if<MatrixView<float>>(&out.r);
  const auto* wide = std::get_if<MatrixView<double>>(&out.r);
  const kernels::EdgeColumns columns{out.row.data,
                                     out.col.data,
                                     narrow != nullptr ? narrow->data : nullptr,
                                     wide != nullptr ? wide->data : nullptr,
                                     out.n.data,
                                     out.p.data,
                                     out.q.data};
  unsigned long long* thin = setup_.scratch.thin_edges;
  setup_.stream.clear(thin, 1);
  const Range all{0, count};
  for (Index batch = 0; batch < all.pieces(setup_.plan.edge_capacity); ++batch) {
    const Range some = all.piece(batch, setup_.plan.edge_capacity);
    kernels::split_pairs(put_in_order(some), some.size(), columns, some.begin, few, thin, stream());
  }
  Index thin_edges = 0;
  check(cudaMemcpyAsync(&thin_edges, thin, sizeof *thin, cudaMemcpyDeviceToHost, stream()), "download");
  await_kernels();
  return thin_edges;
}

kernels::PValueWish PairReducer::p_value_wish(bool wanted) const {
  return {wanted && traits_of(setup_.job.method).p_values == math::PValues::student, setup_.job.student_test()};
}

std::vector<Index> PairReducer::settle_runs(const std::int32_t* sizes, Index rows) const {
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
