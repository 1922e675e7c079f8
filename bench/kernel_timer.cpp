// Times the kernels of a panel's and a tile's arithmetic one by one, on Gaussian rows:  kernel_timer [ROWS
// [OBSERVATIONS]]

#include <fmt/core.h>

#include <corr/error.hpp>
#include <functional>
#include <random>

#include "cpu/orthonormal_basis.hpp"
#include "gpu/dense_product.hpp"
#include "gpu/gap_moments.hpp"
#include "gpu/stage_layout.hpp"
#include "masked_moments.hpp"
#include "row_stages.hpp"
#include "source/subset.hpp"
#include "support/kernel_rig.hpp"
#include "tensor_gaps.hpp"

namespace corr {
namespace {

using gpu::GapArithmetic;
using math::LowHalves;
using testing::KernelRig;

/// Prints the median of several launches, timed by events, after one to warm up.
void time(const KernelRig& rig, std::string_view name, const std::function<void()>& launch) {
  const gpu::Event begin = gpu::make_event();
  const gpu::Event end = gpu::make_event();
  std::array<float, 7> ms{};
  launch();
  for (float& one : ms) {
    gpu::check(cudaEventRecord(begin.get(), rig.stream()), "time");
    launch();
    gpu::check(cudaEventRecord(end.get(), rig.stream()), "time");
    rig.finish();
    gpu::check(cudaEventElapsedTime(&one, begin.get(), end.get()), "time");
  }
  std::sort(ms.begin(), ms.end());
  fmt::print("{:<46}{:9.3f} ms\n", name, ms[ms.size() / 2]);
}

void time_without_gaps(const Input& x) {
  KernelRig rig(x, Method::spearman);
  if (!rig.plan.fused) rig.start_cublas();
  const gpu::Scratch& scratch = rig.layout.scratch;
  const Index tile_bytes = x.rows * rig.tile.r.stride * Index{sizeof(float)};
  time(rig, "filling the tile",
       [&] { gpu::check(cudaMemsetAsync(rig.tile.r.data, 1, tile_bytes, rig.stream()), "fill"); });
  time(rig, "sort_rows", [&] { gpu::check(kernels::sort_rows(rig.panel, scratch.sort, rig.stream()), "sort"); });
  time(rig, "normalize, ranks", [&] { kernels::normalize(rig.panel, rig.moment(), 2, rig.stream()); });
  time(rig, "multiply_dense", [&] {
    gpu::multiply_dense(rig.panel.operand, rig.panel.operand, rig.tile, rig.plan.fused, scratch.dense, rig.context);
  });
  const auto finish = [&](kernels::Epilogue epilogue) {
    return [&, epilogue] { kernels::finish_tile(rig.panel, rig.panel, epilogue, rig.tile, nullptr, rig.stream()); };
  };
  time(rig, "finish_tile, n", finish({.gaps = false}));
  time(rig, "finish_tile, p for one n", finish({.gaps = false, .student_p = true}));
  time(rig, "finish_tile, p for each pair's n", finish({.gaps = true, .student_p = true}));
}

void time_with_gaps(const Input& x) {
  KernelRig rig(x, Method::pearson);
  rig.start_cublas();
  rig.tile.n = {};
  const gpu::GapMoments moments(rig.job, rig.plan, rig.layout.scratch, rig.context);
  const auto whole_tile = [&](GapArithmetic arithmetic) {
    return [&, arithmetic] { moments.compute(rig.panel, rig.panel, rig.all_pairs(), arithmetic, rig.tile); };
  };
  time(rig, "10% gaps, float64", whole_tile(gpu::gaps_in_float64));
  time(rig, "10% gaps, 12 fp16 products", whole_tile(LowHalves::both));
  time(rig, "10% gaps, 10 fp16 products", whole_tile(LowHalves::squares));
  time(rig, "10% gaps, 8 fp16 products", whole_tile(LowHalves::none));

  // One part of the tile, and then its kernels on the products that it leaves.
  const gpu::TensorGapScratch& room = rig.layout.scratch.tensor_gaps;
  const kernels::PairList part{{.count = room.left.rows},
                               {.first = x.rows - room.right.rows, .count = room.right.rows}};
  const kernels::GapSums sums{room.products, room.left.totals, room.right.totals, x.columns};
  rig.tile.diagonal = false;
  time(rig, fmt::format("  a part of {} x {}", part.left.count, part.right.count),
       [&] { moments.compute(rig.panel, rig.panel, part, LowHalves::squares, rig.tile); });
  time(rig, "    estimate_pairs", [&] {
    kernels::estimate_pairs(part, sums, {rig.moment(), x.columns, LowHalves::squares}, 2, rig.tile, room.doubtful,
                            rig.stream());
  });
  time(rig, "    recompute_pairs", [&] {
    kernels::recompute_pairs(rig.panel, rig.panel, part, room.doubtful, rig.moment(), rig.tile, rig.stream());
  });
  time(rig, "    gather_halves, left",
       [&] { kernels::gather_halves(rig.panel, part.left, 0, room.left, rig.stream()); });
  time(rig, "probe_gaps",
       [&] { kernels::probe_gaps(rig.panel, rig.panel, rig.moment(), 2, room.probe, rig.stream()); });
}

void time_regression(const Input& x, Index regressors) {
  const KernelRig rig(x, Method::pearson);
  const RegressionBasis on_host =
      cpu::orthonormal_basis(cpu::trends(indices_of({0, x.columns}), regressors), x.columns, {});
  math::Basis basis = on_host.view();
  const auto carve = [&](Carver& carver) {
    return std::tuple{carver.take<double>(std::ssize(on_host.values())), carver.take<double>(x.rows * x.columns),
                      gpu::carve_regression(basis, x.rows, carver)};
  };
  Carver measure;
  carve(measure);
  const auto memory = gpu::allocate_device(measure.used());
  Carver carver(memory.get());
  const auto room = carve(carver);
  basis.values = std::get<0>(room);
  gpu::check(cudaMemcpy(std::get<0>(room), on_host.values().data(), on_host.values().size_bytes(), cudaMemcpyDefault),
             "upload");
  const kernels::RawRows residuals{std::get<1>(room), true, x.rows, x.columns, x.columns};
  time(rig, fmt::format("regress_rows, {} regressors", on_host.rank()),
       [&] { kernels::regress_rows(rig.panel.raw, nullptr, basis, {}, std::get<2>(room), residuals, rig.stream()); });
}

void time_all(Index rows, Index columns) {
  if (rows < 1 || columns < 1) throw UsageError("the rows and observations must be at least 1");
  fmt::print("{}, {} x {}\n", gpu::survey().gpus.at(0).name, rows, columns);
  std::mt19937 random(rows);
  std::normal_distribution<float> normal;
  std::vector<float> values(rows * columns);
  const MatrixView<const float> x{values.data(), rows, columns};
  for (float& value : values) value = normal(random);
  time_without_gaps(x);
  time_regression(x, 36);
  for (float& value : values) value = random() % 10 == 0 ? std::numeric_limits<float>::quiet_NaN() : value;
  time_with_gaps(x);
}

}  // namespace
}  // namespace corr

int main(int count, char** words) try {
  if (const std::string obstacle = corr::gpu::survey().obstacle; !obstacle.empty()) throw corr::GpuError(obstacle);
  corr::time_all(count > 1 ? std::stol(words[1]) : 20'000, count > 2 ? std::stol(words[2]) : 1000);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernel_timer: %s\n", error.what());
  return 1;
}
