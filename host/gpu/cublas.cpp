#include "gpu/cublas.hpp"

#include <cublas_v2.h>
#include <fmt/core.h>

#include <corr/error.hpp>
#include <cstdint>
#include <string>

#include "core/faults.hpp"
#include "gpu/shared_library.hpp"

namespace corr::gpu {
namespace {

struct Library : SharedLibrary {
  Library() : SharedLibrary("cublas", CUBLAS_VER_MAJOR) {}

  decltype(&cublasCreate_v2) create = CORR_FIND(cublasCreate_v2);
  decltype(&cublasDestroy_v2) destroy = CORR_FIND(cublasDestroy_v2);
  decltype(&cublasSetStream_v2) set_stream = CORR_FIND(cublasSetStream_v2);
  decltype(&cublasGemmEx_64) gemm = CORR_FIND(cublasGemmEx_64);
  decltype(&cublasGemmStridedBatchedEx_64) gemm_batch = CORR_FIND(cublasGemmStridedBatchedEx_64);
  decltype(&cublasGetStatusString) describe = CORR_FIND(cublasGetStatusString);
  decltype(&cublasGetStatusName) name_of = CORR_FIND(cublasGetStatusName);
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

void check_cublas(cublasStatus_t status, const char* action, CallSite site = CallSite::here()) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw GpuError(fmt::format("cuBLAS failed to {}: {} ({} at {}); free some GPU memory, or use {}", action,
                             library().describe(status), library().name_of(status), site.text(),
                             mention("device", "cpu")));
}

template <class Sum>
cublasStatus_t multiply_as(cublasHandle_t handle, const Gemm& g, cudaDataType sum_type, cublasComputeType_t compute) {
  const Sum one = 1;
  const Sum beta = g.add_to_out ? 1 : 0;
  // cuBLAS is column-major, so it sees the transpose: right * transpose(left).
  if (g.splits == 1) {
    return library().gemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, g.right_rows, g.left_rows, g.depth, &one, g.right, g.type,
                          g.operand_stride, g.left, g.type, g.operand_stride, &beta, g.out, sum_type, g.out_stride,
                          compute, CUBLAS_GEMM_DEFAULT);
  }
  return library().gemm_batch(handle, CUBLAS_OP_T, CUBLAS_OP_N, g.right_rows, g.left_rows, g.depth, &one, g.right,
                              g.type, g.operand_stride, g.right_step, g.left, g.type, g.operand_stride, g.split_step,
                              &beta, g.out, sum_type, g.out_stride, g.out_step, g.splits, compute, CUBLAS_GEMM_DEFAULT);
}

}  // namespace

Cublas::Cublas(cudaStream_t stream) {
  check_cublas(library().create(&handle_), "start");
  const cublasStatus_t status = library().set_stream(handle_, stream);
  if (status != CUBLAS_STATUS_SUCCESS) library().destroy(handle_);
  check_cublas(status, "start");
}

Cublas::~Cublas() { library().destroy(handle_); }

void Cublas::multiply(const Gemm& gemm, CallSite site) const {
  if (faults::strikes()) check_cublas(CUBLAS_STATUS_EXECUTION_FAILED, "multiply", site);
  check_cublas(gemm.type == CUDA_R_64F  ? multiply_as<double>(handle_, gemm, CUDA_R_64F, CUBLAS_COMPUTE_64F)
               : gemm.type == CUDA_R_8I ? multiply_as<std::int32_t>(handle_, gemm, CUDA_R_32I, CUBLAS_COMPUTE_32I)
                                        : multiply_as<float>(handle_, gemm, CUDA_R_32F, CUBLAS_COMPUTE_32F),
               "multiply", site);
}

}  // namespace corr::gpu
