#include "gpu/cusolver.hpp"

#include <cusolverDn.h>
#include <fmt/core.h>

#include <atomic>
#include <corr/error.hpp>

#include "core/faults.hpp"
#include "gpu/cuda.hpp"
#include "gpu/shared_library.hpp"

namespace corr::gpu {
namespace {

std::atomic<bool> solver_loaded = false;

struct SolverLibrary : SharedLibrary {
  SolverLibrary() : SharedLibrary("cusolver", CUSOLVER_VER_MAJOR) { solver_loaded = true; }

  decltype(&cusolverDnCreate) create = CORR_FIND(cusolverDnCreate);
  decltype(&cusolverDnDestroy) destroy = CORR_FIND(cusolverDnDestroy);
  decltype(&cusolverDnSetStream) set_stream = CORR_FIND(cusolverDnSetStream);
  decltype(&cusolverDnDpotrf_bufferSize) cholesky_work = CORR_FIND(cusolverDnDpotrf_bufferSize);
  decltype(&cusolverDnDpotrf) cholesky = CORR_FIND(cusolverDnDpotrf);
  decltype(&cusolverDnDpotri_bufferSize) inverse_work = CORR_FIND(cusolverDnDpotri_bufferSize);
  decltype(&cusolverDnDpotri) inverse = CORR_FIND(cusolverDnDpotri);
  decltype(&cusolverDnDsyevd_bufferSize) eigen_work = CORR_FIND(cusolverDnDsyevd_bufferSize);
  decltype(&cusolverDnDsyevd) eigen = CORR_FIND(cusolverDnDsyevd);
};

const SolverLibrary& solver() {
  static const SolverLibrary loaded;
  return loaded;
}

void check_solver(cusolverStatus_t status, const char* action, CallSite site = CallSite::here()) {
  if (status == CUSOLVER_STATUS_SUCCESS && !faults::strikes()) return;
  throw GpuError(fmt::format("cuSOLVER failed to {} (status {} at {}); free some GPU memory, or use {}", action,
                             static_cast<int>(status), site.text(), mention("device", "cpu")));
}

/// cuSOLVER is column-major, so it sees the upper triangle as the lower.
constexpr cublasFillMode_t upper_triangle = CUBLAS_FILL_MODE_LOWER;

/// A copy of the matrix in GPU memory, and what it takes to factor it there.
class Factorization {
 public:
  Factorization(MatrixView<double> matrix, int gpu) : matrix_(matrix), scope_(gpu) {
    cusolverDnHandle_t created = nullptr;
    check_solver(solver().create(&created), "start");
    handle_.reset(created);
    check_solver(solver().set_stream(created, stream_.get()), "start");
    check(cudaMemcpyAsync(values(), matrix.data, bytes(), cudaMemcpyHostToDevice, stream_.get()), "upload");
  }

  bool invert() {
    int work_size = 0;
    check_solver(solver().cholesky_work(handle_.get(), upper_triangle, n_, values(), n_, &work_size), "factor");
    check_solver(
        solver().cholesky(handle_.get(), upper_triangle, n_, values(), n_, work(work_size), work_size, status()),
        "factor");
    if (!succeeded()) return false;
    check_solver(solver().inverse_work(handle_.get(), upper_triangle, n_, values(), n_, &work_size), "invert");
    check_solver(
        solver().inverse(handle_.get(), upper_triangle, n_, values(), n_, work(work_size), work_size, status()),
        "invert");
    if (!succeeded()) return false;
    download(matrix_.data, values(), bytes());
    return true;
  }

  std::vector<double> decompose() {
    constexpr cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    const DeviceMemory memory = allocate_device(n_ * Index{sizeof(double)});
    auto* found = static_cast<double*>(memory.get());
    int work_size = 0;
    check_solver(solver().eigen_work(handle_.get(), mode, upper_triangle, n_, values(), n_, found, &work_size),
                 "find eigenvalues");
    check_solver(solver().eigen(handle_.get(), mode, upper_triangle, n_, values(), n_, found, work(work_size),
                                work_size, status()),
                 "find eigenvalues");
    if (!succeeded()) throw GpuError("cuSOLVER found no eigenvalues of the matrix; use " + mention("device", "cpu"));
    std::vector<double> eigenvalues(n_);
    download(eigenvalues.data(), found, n_ * Index{sizeof(double)});
    download(matrix_.data, values(), bytes());
    return eigenvalues;
  }

 private:
  struct Destroy {
    void operator()(cusolverDnContext* handle) const { solver().destroy(handle); }
  };

  [[nodiscard]] Index bytes() const { return matrix_.rows * matrix_.rows * Index{sizeof(double)}; }
  [[nodiscard]] double* values() const { return static_cast<double*>(values_.get()); }
  [[nodiscard]] int* status() const { return static_cast<int*>(status_.get()); }

  double* work(int size) {
    work_.reset();
    work_ = allocate_device(std::max(size, 1) * Index{sizeof(double)});
    return static_cast<double*>(work_.get());
  }

  void download(void* to, const void* from, Index count) const {
    check(cudaMemcpyAsync(to, from, count, cudaMemcpyDeviceToHost, stream_.get()), "download");
    check(cudaStreamSynchronize(stream_.get()), "factor the matrix");
  }

  [[nodiscard]] bool succeeded() const {
    int code = 0;
    download(&code, status(), sizeof code);
    return code == 0;
  }

  MatrixView<double> matrix_;
  int n_ = static_cast<int>(matrix_.rows);
  DeviceScope scope_;
  Stream stream_ = make_stream();
  DeviceMemory values_ = allocate_device(bytes());
  DeviceMemory status_ = allocate_device(sizeof(int));
  DeviceMemory work_;
  std::unique_ptr<cusolverDnContext, Destroy> handle_;
};

}  // namespace

bool invert(MatrixView<double> matrix, int gpu) { return Factorization(matrix, gpu).invert(); }

std::vector<double> decompose(MatrixView<double> matrix, int gpu) { return Factorization(matrix, gpu).decompose(); }

bool solver_is_loaded() { return solver_loaded; }

}  // namespace corr::gpu
