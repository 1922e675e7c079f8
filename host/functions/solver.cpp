#include "functions/solver.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "cpu/lapack.hpp"
#include "gpu/cusolver.hpp"

namespace corr {
namespace {

// Both libraries count cells in 32 bits: those of the matrix, and for eigenvalues those of a workspace that LAPACK
// makes twice as large and cuSOLVER up to four times.
constexpr Index most_inverted = 46'340;
constexpr Index most_decomposed = 32'766;
constexpr Index most_decomposed_on_gpu = 23'170;

/// A smaller matrix is factored before cuSOLVER has made its handle.
constexpr Index least_on_gpu = 512;
/// And a smaller one than this before the library is loaded.
constexpr Index least_to_load_for = 4096;

}  // namespace

Solver::Solver(Runtime& runtime, const Job& job, Device for_product, Timeline& timeline)
    : runtime_(runtime), job_(job), timeline_(timeline) {
  on_gpu_ = for_product == Device::gpu && suits_gpu(job) && runtime.gpu_room(gpu_bytes()) == gpu_bytes();
}

bool Solver::suits_gpu(const Job& job) {
  const Index least = job.device == Device::gpu || gpu::solver_is_loaded() ? least_on_gpu : least_to_load_for;
  const Index most = job.function.repair ? most_decomposed_on_gpu : most_inverted;
  return job.device != Device::cpu && job.rows() >= least && job.rows() <= most;
}

void Solver::check_size(const Job& job) {
  const Index most = job.function.repair ? most_decomposed : most_inverted;
  if (job.rows() <= most) return;
  throw InputError(fmt::format("{}: {} takes at most {} variables, not {}; keep fewer, as with {}",
                               job.left->info().name, mention(job.function.repair ? "repair" : "partial"), most,
                               job.rows(), mention("top_variance", std::to_string(most))));
}

Index Solver::gpu_bytes() const {
  constexpr Index small_workspaces = 16 * mib;
  return (job_.function.repair ? 5 : 2) * job_.rows() * job_.rows() * Index{sizeof(double)} + small_workspaces;
}

template <class Factor>
auto Solver::factor(MatrixView<double> matrix, Factor on_gpu, Factor on_cpu) {
  const auto side = static_cast<double>(matrix.rows);
  const auto timer = timeline_.measure(Phase::multiply, side * side * side);
  if (on_gpu_) {
    try {
      runtime_.make_room_beside(0, gpu_bytes(), timeline_);
      return on_gpu(matrix, runtime_.gpu_index());
    } catch (const Error& failure) {
      if (job_.device == Device::gpu) throw;
      warning_ = fmt::format("the CPU stood in for the GPU: {}", failure.text());
      on_gpu_ = false;
    }
  }
  return on_cpu(matrix, runtime_.threads());
}

bool Solver::invert(MatrixView<double> matrix) { return factor(matrix, &gpu::invert, &cpu::invert); }

std::vector<double> Solver::decompose(MatrixView<double> matrix) {
  return factor(matrix, &gpu::decompose, &cpu::decompose);
}

}  // namespace corr
