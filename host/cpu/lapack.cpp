#include "cpu/lapack.hpp"

#include <corr/error.hpp>
#include <cstddef>

#include "cpu/blas.hpp"

// OpenBLAS has these, but no header for them. Fortran takes the length of each text after the other arguments.
extern "C" {
void dpotrf_(const char* triangle, const int* n, double* a, const int* stride, int* status, std::size_t);
void dpotri_(const char* triangle, const int* n, double* a, const int* stride, int* status, std::size_t);
void dsyevd_(const char* wanted, const char* triangle, const int* n, double* a, const int* stride, double* values,
             double* work, const int* work_size, int* integers, const int* integers_size, int* status, std::size_t,
             std::size_t);
}

namespace corr::cpu {
namespace {

/// Fortran is column-major, so it sees the upper triangle as the lower.
constexpr const char* upper_triangle = "L";

/// Below a few hundred variables, waking OpenBLAS's threads takes longer than the work.
int threads_for(int n, int threads) { return n < 256 ? 1 : threads; }

}  // namespace

bool invert(MatrixView<double> matrix, int threads) {
  const auto n = static_cast<int>(matrix.rows);
  const ThreadedBlas blas(threads_for(n, threads));
  int status = 0;
  dpotrf_(upper_triangle, &n, matrix.data, &n, &status, 1);
  if (status == 0) dpotri_(upper_triangle, &n, matrix.data, &n, &status, 1);
  return status == 0;
}

std::vector<double> decompose(MatrixView<double> matrix, int threads) {
  const auto n = static_cast<int>(matrix.rows);
  const int work_size = 1 + 6 * n + 2 * n * n;
  const int integers_size = 3 + 5 * n;
  Matrix<double> work(1, work_size);
  std::vector<int> integers(integers_size);
  std::vector<double> values(n);
  const ThreadedBlas blas(threads_for(n, threads));
  int status = 0;
  dsyevd_("V", upper_triangle, &n, matrix.data, &n, values.data(), work.data(), &work_size, integers.data(),
          &integers_size, &status, 1, 1);
  if (status != 0) throw Error("LAPACK found no eigenvalues of the matrix");
  return values;
}

}  // namespace corr::cpu
