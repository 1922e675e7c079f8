#pragma once

#include <string>
#include <vector>

#include "runtime/runtime.hpp"

namespace corr {

/// Factors a job's matrix with cuSOLVER or with LAPACK; see cpu/lapack.hpp for what the calls do.
class Solver {
 public:
  /// `for_product` is the device that the runtime would choose for a product of two such matrices, which costs about
  /// as much as factoring one.
  Solver(Runtime& runtime, const Job& job, Device for_product, Timeline& timeline);

  /// Throws InputError for a matrix past what the libraries can index.
  static void check_size(const Job& job);

  /// Whether a matrix of this size could be factored on a GPU, and sooner there.
  static bool suits_gpu(const Job& job);

  [[nodiscard]] Device device() const { return on_gpu_ ? Device::gpu : Device::cpu; }
  /// What cuSOLVER holds on the GPU, with its workspace.
  [[nodiscard]] Index gpu_bytes() const;

  bool invert(MatrixView<double> matrix);
  std::vector<double> decompose(MatrixView<double> matrix);

  /// Why the CPU stood in for the GPU; empty if it did not.
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  template <class Factor>
  auto factor(MatrixView<double> matrix, Factor on_gpu, Factor on_cpu);

  Runtime& runtime_;
  const Job& job_;
  Timeline& timeline_;
  bool on_gpu_ = false;
  std::string warning_;
};

}  // namespace corr
