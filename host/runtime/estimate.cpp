#include "runtime/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/encodings.hpp"
#include "model/members.hpp"
#include "model/row_supplier.hpp"

namespace corr {
namespace {

/// Seconds for one unit of each kind of work.
struct Costs {
  double job;
  double input_byte;
  double output_byte;
  double sorted_value;
  /// For each observation of each pair.
  double product_f32;
  double product_f64;
  double reranked;
  /// Kendall, for each two observations of a pair or, on long rows, for each observation.
  double sign;
  double inversion;
  /// The exact product of genotypes, for each observation of each pair, and the same with gaps.
  double genotypes;
  double genotypes_with_gaps;
};

constexpr Costs cpu_thread{0, 1e-9, 3e-10, 3e-8, 3e-11, 5e-11, 1e-9, 6e-12, 2e-8, 4e-12, 1.2e-11};
constexpr Costs whole_gpu{3e-4, 3e-11, 2e-11, 1e-10, 1e-14, 5e-14, 4e-12, 4e-15, 2e-10, 3e-15, 1.5e-14};
constexpr double written_byte = 3e-10;

/// Scales the reference card's costs by what the driver tells of this one. Clock rates differ too little to matter.
Costs costs_on(const gpu::GpuInfo& card) {
  const int generation = card.compute_capability;
  const double fewer = static_cast<double>(reference_gpu().multiprocessors) / std::max(card.multiprocessors, 1);
  // Up to the A100, a multiprocessor has 64 float32 cores instead of 128.
  const double cores = fewer * (generation <= 80 ? 2 : 1);
  // Cards that are built for float64 have wider tensor cores, which also double their rate in float64.
  const bool built_for_float64 = card.float64_slowdown <= 2;
  const double tensor = built_for_float64 ? cores : 4 * fewer;
  const double float64 = built_for_float64 ? cores : cores * card.float64_slowdown;
  // PCIe 3, 4 and 5 carry about 12, 24 and 50 GB/s, and the host's copies about 35.
  const double bus = generation < 80 ? 3 : generation < 90 ? 1.5 : 1;
  Costs costs = whole_gpu;
  costs.input_byte *= bus;
  costs.output_byte *= bus;
  costs.sorted_value *= cores;
  costs.product_f32 *= tensor;
  costs.product_f64 *= float64;
  costs.reranked *= cores;
  costs.sign *= tensor;
  costs.inversion *= cores;
  costs.genotypes *= tensor;
  costs.genotypes_with_gaps *= tensor;
  return costs;
}

double cells(const Job& job) {
  const std::optional<Within>& within = job.selection.within;
  // Whole blocks are computed along both sides of a band.
  constexpr double block_side = 192;
  const double band =
      within && !within->bases ? 2 * (static_cast<double>(within->distance) + block_side) : math::infinity;
  return static_cast<double>(job.rows()) * std::min(static_cast<double>(job.partners()), band);
}

double matrices(const Job& job) { return job.members != nullptr ? static_cast<double>(job.members->count()) : 1; }

double pair_seconds(const Job& job, const Costs& costs, double gap_share) {
  const auto n = static_cast<double>(job.observations());
  const double work = cells(job) / (job.symmetric ? 2 : 1) * n * (job.selection.fdr || job.selection.density ? 3 : 1);
  if (job.method == Method::kendall) return work * std::min(costs.sign * n / 2, costs.inversion);
  const double gap_pairs = job.missing == Missing::pairwise ? 1 - (1 - gap_share) * (1 - gap_share) : 0;
  if (sums_genotypes(job)) return work * std::lerp(costs.genotypes, costs.genotypes_with_gaps, gap_pairs);
  return work * ((job.precision == Precision::f32 ? costs.product_f32 : costs.product_f64) +
                 gap_pairs * (job.method == Method::spearman ? costs.reranked : 6 * costs.product_f64));
}

double seconds(const Job& job, Device device, const Costs& costs, double gap_share) {
  const double values =
      static_cast<double>(job.rows() + (job.symmetric ? 0 : job.partners())) * static_cast<double>(job.observations());
  const bool sorts = traits_of(job.method).sorts();
  const double output_share = job.reduces() ? 0.1 : 1;
  // The GPU gets its input as it is stored. The CPU widens all but genotypes.
  const double input_bytes = device == Device::gpu || sums_genotypes(job)
                                 ? bytes_as_stored(*job.left) + (job.symmetric ? 0 : bytes_as_stored(*job.right))
                                 : values * bytes_of(job.left->info().type);
  const double each = input_bytes * costs.input_byte + (sorts ? values * costs.sorted_value : 0) +
                      cells(job) * job.cell_bytes() * costs.output_byte * output_share +
                      pair_seconds(job, costs, gap_share);
  const bool set_up_once = job.members == nullptr || suits_strided_kernels(job);
  return costs.job * (set_up_once ? 1 : matrices(job)) + each * matrices(job);
}

double write_seconds(const Job& job) {
  if (!job.in_bands()) return 0;
  const double written = job.stacked > 0 ? matrices(job) : 1;
  return written * cells(job) * job.cell_bytes() * written_byte / (job.delivery == Delivery::upper_bands ? 2 : 1);
}

}  // namespace

const gpu::GpuInfo& reference_gpu() {
  static const gpu::GpuInfo h100{"H100", 90, 80 * gib, "", 132, 2};
  return h100;
}

double gpu_startup_seconds(const Job& job, double gap_share, const gpu::GpuInfo& card) {
  const bool own_kernels = card.has_fused_kernel() && job.precision == Precision::f32 && job.math != Math::sgemm &&
                           job.method != Method::kendall && (gap_share == 0 || job.method == Method::spearman) &&
                           !sums_genotypes(job);
  return own_kernels ? 0.33 : 0.7;
}

double gpu_saving(const Job& job, int threads, double gap_share, const gpu::GpuInfo& card) {
  const double write = write_seconds(job);
  // A thread takes whole rows.
  const Index busy =
      std::min<Index>(threads, (job.rows() + (job.symmetric ? 0 : job.partners())) * std::lround(matrices(job)));
  const double compute = seconds(job, Device::cpu, cpu_thread, gap_share) / static_cast<double>(busy);
  // The CPU's arithmetic and the writer compete for cores and memory, so one hides only about half of the other.
  const double on_cpu = std::max(write, compute) + std::min(write, compute) / 2;
  const std::optional<Job> nested = job.supplier != nullptr ? job.supplier->job(Device::cpu) : std::nullopt;
  return on_cpu - std::max(write, seconds(job, Device::gpu, costs_on(card), gap_share)) +
         (nested ? gpu_saving(*nested, threads, gap_share, card) : 0);
}

double sample_gap_share(const Job& job) {
  constexpr Index places = 4;
  double most = 0;
  for (const Source* source : {job.left, job.right}) {
    const SourceInfo& info = source->info();
    const Index height = std::min<Index>(info.rows, 8);
    const Index width = std::min<Index>(info.columns, 4096);
    std::vector<double> values(height * width);
    Index with_gaps = 0;
    for (Index place = 0; place < places; ++place) {
      const Index row = (info.rows - height) * place / (places - 1);
      const Index column = (info.columns - width) * place / (places - 1);
      read_doubles(*source, {row, row + height}, {column, column + width}, values.data());
      for (auto start = values.begin(); start != values.end(); start += width) {
        with_gaps += std::all_of(start, start + width, [](double value) { return std::isfinite(value); }) ? 0 : 1;
      }
    }
    most = std::max(most, static_cast<double>(with_gaps) / static_cast<double>(places * height));
    if (job.symmetric) break;
  }
  return most;
}

int useful_cpu_threads(const Job& job, int threads) {
  return seconds(job, Device::cpu, cpu_thread, 0) < 1.5e-4 ? 1 : threads;
}

bool keeping_tiles_pays(const Job& job, Device device, int threads) {
  // Gaps are not known yet, so allow for some.
  constexpr double gap_share = 0.02;
  const double once = device == Device::gpu ? pair_seconds(job, whole_gpu, gap_share)
                                            : pair_seconds(job, cpu_thread, gap_share) / threads;
  return 2 * once > write_seconds(job);
}

}  // namespace corr
