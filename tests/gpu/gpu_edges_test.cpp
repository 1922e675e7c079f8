#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <corr/corr.hpp>
#include <cstring>
#include <deque>

#include "gpu/cuda.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"

namespace corr::testing {
namespace {

/// Lends GPU arrays for each batch, and reads them all back.
class Batches {
 public:
  EdgeArrays lend(Index count) {
    return batches_.emplace_back(EdgeArrays{array<Index>(count), array<Index>(count), array<float>(count),
                                            array<std::int32_t>(count), array<double>(count), array<double>(count)});
  }

  [[nodiscard]] std::vector<Edge> edges() const {
    std::vector<Edge> edges;
    for (const EdgeArrays& batch : batches_) {
      const std::size_t first = edges.size();
      edges.resize(first + batch.row.columns);
      const auto fetch = [&]<class T>(MatrixView<T> from, auto Edge::*field) {
        std::vector<T> values(from.columns);
        gpu::check(cudaMemcpy(values.data(), from.data, values.size() * sizeof(T), cudaMemcpyDefault), "download");
        for (std::size_t k = 0; k < values.size(); ++k) edges[first + k].*field = values[k];
      };
      fetch(batch.row, &Edge::row);
      fetch(batch.col, &Edge::col);
      fetch(std::get<MatrixView<float>>(batch.r), &Edge::r);
      fetch(batch.n, &Edge::n);
      fetch(batch.p, &Edge::p);
      fetch(batch.q, &Edge::q);
    }
    return edges;
  }

 private:
  template <class T>
  MatrixView<T> array(Index count) {
    return MatrixView<T>{static_cast<T*>(memory_.emplace_back(gpu::allocate_device(count * sizeof(T))).get()), 1, count}
        .on_gpu();
  }

  std::deque<gpu::DeviceMemory> memory_;
  std::deque<EdgeArrays> batches_;
};

struct GpuEdges : ::testing::Test {
  void SetUp() override { require_gpu(); }
};

TEST_F(GpuEdges, AreThoseThatTheHostGetsWhetherOrNotTheyCrossTheBus) {
  const auto x = make_sample(Kind::grouped, 700, 12, Gaps::few_rows);
  Engine engine(Resources{.gpu_memory = 16 * 1024 * 1024});
  for (const Selection& selection : {Selection{.top_k = 300}, Selection{.threshold = 0.2}, Selection{.fdr = 0.01}}) {
    const EdgeList expected = engine.select(x, selection, {.device = Device::gpu});
    const Report on_host = engine.last_report();
    Batches batches;
    const Report report = engine.run({.input = Input(x),
                                      .options = {.device = Device::gpu},
                                      .selection = selection,
                                      .memory = {.gpu_edges = [&](Index count) { return batches.lend(count); }}});
    const std::vector<Edge> edges = batches.edges();
    ASSERT_EQ(edges.size(), expected.size());
    ASSERT_FALSE(edges.empty());
    EXPECT_EQ(std::memcmp(edges.data(), expected.data(), edges.size() * sizeof(Edge)), 0);
    EXPECT_EQ(report.warnings, on_host.warnings);
    EXPECT_EQ(report[Phase::download].amount > 0, selection.fdr.has_value());
  }
}

}  // namespace
}  // namespace corr::testing
