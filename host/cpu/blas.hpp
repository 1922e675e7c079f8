#pragma once

#include <corr/matrix.hpp>
#include <string_view>

namespace corr::cpu {

/// Keeps OpenBLAS on the calling thread for as long as any instance lives, since the pool already fills the cores.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

/// How many threads may be inside an OpenBLAS with this openblas_get_parallel() and openblas_get_config().
int most_blas_calls(int parallel, std::string_view config);

/// Hold one around each call of BLAS or LAPACK from a pool. It waits until the library can take another caller, and
/// keeps the OpenMP build from starting a team of threads for this one.
class BlasTurn {
 public:
  BlasTurn();
  BlasTurn(const BlasTurn&) = delete;
  BlasTurn& operator=(const BlasTurn&) = delete;
  ~BlasTurn();

 private:
  int openmp_threads_before_ = 1;
};

/// Hold one around a call of LAPACK that is to use OpenBLAS's own threads. While another engine's job keeps OpenBLAS
/// serial, the call gets one thread.
class ThreadedBlas {
 public:
  explicit ThreadedBlas(int threads);
  ThreadedBlas(const ThreadedBlas&) = delete;
  ThreadedBlas& operator=(const ThreadedBlas&) = delete;
  ~ThreadedBlas();

 private:
  SerialBlas serial_;
  BlasTurn turn_;
  bool widened_ = false;
};

/// Throws OutOfMemory if the address space has no room for that many threads' OpenBLAS buffers. OpenBLAS itself would
/// try to map them forever.
void require_room_for_blas(int threads);

/// out = keep * out + left * transpose(right). Of a matrix with itself, only the upper triangle is touched.
template <class T>
void multiply_rows(MatrixView<const T> left, MatrixView<const T> right, T keep, MatrixView<T> out);

}  // namespace corr::cpu
