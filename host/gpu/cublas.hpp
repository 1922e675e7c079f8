#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <corr/matrix.hpp>

#include "core/call_site.hpp"

struct cublasContext;

namespace corr::gpu {

/// out = left * transpose(right), all row-major, with strides in elements.
struct Gemm {
  /// CUDA_R_32F or 64F; 16F, summed in 32F; or 8I, summed in 32I.
  cudaDataType type;
  const void* left;
  Index left_rows;
  const void* right;
  Index right_rows;
  Index operand_stride;
  Index depth;
  void* out;
  Index out_stride;
  bool add_to_out = false;
  /// Further products, each `split_step` further along the operands' rows, into outputs `out_step` apart.
  Index splits = 1;
  Index split_step = 0;
  Index out_step = 0;
  Index right_step = split_step;
};

/// A cuBLAS handle on one stream of the current GPU. The library is loaded by the first one: linking it would add
/// over 100 ms to every run, also on the CPU.
class Cublas {
 public:
  explicit Cublas(cudaStream_t stream);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  void multiply(const Gemm& gemm, CallSite site = CallSite::here()) const;

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace corr::gpu
