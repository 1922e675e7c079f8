#include "cpu/blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <charconv>
#include <condition_variable>
#include <corr/error.hpp>
#include <mutex>
#include <string_view>

#include "core/bytes.hpp"
#include "cpu/cpu_backend.hpp"

namespace corr::cpu {
namespace {

std::mutex serial_mutex;
int serial_holders = 0;
int threads_before = 1;
/// OpenBLAS keeps its buffers, so later jobs need room only for further threads.
int threads_with_room = 0;

std::mutex turns_mutex;
std::condition_variable turn_ended;
int turns_taken = 0;

/// Which OpenBLAS the system has chosen is only known once it is loaded.
struct Library {
  template <class Function>
  [[nodiscard]] Function* from_openmp(const char* name) const {
    return parallel == OPENBLAS_OPENMP ? reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name)) : nullptr;
  }

  int parallel = openblas_get_parallel();
  std::string config = openblas_get_config();
  int most_calls = most_blas_calls(parallel, config);
  int (*get_openmp_threads)() = from_openmp<int()>("omp_get_max_threads");
  void (*set_openmp_threads)(int) = from_openmp<void(int)>("omp_set_num_threads");
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

template <class T>
auto for_type(auto single, auto wide) {
  if constexpr (std::is_same_v<T, float>) {
    return single;
  } else {
    return wide;
  }
}

}  // namespace

int most_blas_calls(int parallel, std::string_view config) {
  // This build hands out its buffers without a lock, so two callers can get the same one.
  if (parallel == OPENBLAS_SEQUENTIAL) return 1;
  constexpr std::string_view key = "MAX_THREADS=";
  int own_threads = 1;
  if (const std::size_t at = config.find(key); at != std::string_view::npos) {
    std::from_chars(config.data() + at + key.size(), config.data() + config.size(), own_threads);
  }
  // Each call takes a buffer from a table of this size, as each of the library's own threads does. Past its end some
  // versions crash.
  const int buffers = std::max(50, 2 * own_threads);
  return buffers - own_threads;
}

BlasTurn::BlasTurn() {
  const Library& blas = library();
  {
    std::unique_lock lock(turns_mutex);
    turn_ended.wait(lock, [&] { return turns_taken < blas.most_calls; });
    ++turns_taken;
  }
  // The OpenMP build follows the calling thread's own setting, which openblas_set_num_threads() does not reach.
  if (blas.get_openmp_threads != nullptr) openmp_threads_before_ = blas.get_openmp_threads();
  if (openmp_threads_before_ > 1) blas.set_openmp_threads(1);
}

BlasTurn::~BlasTurn() {
  if (openmp_threads_before_ > 1) library().set_openmp_threads(openmp_threads_before_);
  const std::lock_guard lock(turns_mutex);
  --turns_taken;
  turn_ended.notify_one();
}

SerialBlas::SerialBlas() {
  const std::lock_guard lock(serial_mutex);
  if (serial_holders++ > 0) return;
  threads_before = library().parallel == OPENBLAS_THREAD ? openblas_get_num_threads() : 1;
  if (threads_before > 1) openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(serial_mutex);
  if (--serial_holders == 0 && threads_before > 1) openblas_set_num_threads(threads_before);
}

ThreadedBlas::ThreadedBlas(int threads) {
  require_room_for_blas(threads);
  const std::lock_guard lock(serial_mutex);
  widened_ = threads > 1 && serial_holders == 1;
  if (widened_) openblas_set_num_threads(threads);
}

ThreadedBlas::~ThreadedBlas() {
  const std::lock_guard lock(serial_mutex);
  if (widened_) openblas_set_num_threads(1);
}

void require_room_for_blas(int threads) {
  constexpr Index buffer = 129 * mib;
  constexpr Index stack_and_heap = 72 * mib;
  const std::lock_guard lock(serial_mutex);
  if (threads <= threads_with_room) return;
  const Index bytes = (threads - threads_with_room) * (buffer + (threads > 1 ? stack_and_heap : 0));
  void* probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (probe == MAP_FAILED) {
    throw OutOfMemory(fmt::format("cannot reserve {} of address space for OpenBLAS; raise ulimit -v{}",
                                  format_bytes(bytes), threads > 1 ? ", or lower " + mention("threads") : ""),
                      bytes);
  }
  munmap(probe, bytes);
  threads_with_room = threads;
}

template <class T>
void multiply_rows(MatrixView<const T> left, MatrixView<const T> right, T keep, MatrixView<T> out) {
  const BlasTurn turn;
  if (left.data == right.data) {
    for_type<T>(cblas_ssyrk, cblas_dsyrk)(CblasRowMajor, CblasUpper, CblasNoTrans, left.rows, left.columns, 1,
                                          left.data, left.row_stride, keep, out.data, out.row_stride);
  } else {
    for_type<T>(cblas_sgemm, cblas_dgemm)(CblasRowMajor, CblasNoTrans, CblasTrans, left.rows, right.rows, left.columns,
                                          1, left.data, left.row_stride, right.data, right.row_stride, keep, out.data,
                                          out.row_stride);
  }
}

template void multiply_rows(MatrixView<const float>, MatrixView<const float>, float, MatrixView<float>);
template void multiply_rows(MatrixView<const double>, MatrixView<const double>, double, MatrixView<double>);

std::string describe_blas() {
  // The configuration starts with the name and the version, and goes on with build flags.
  const std::string_view config = library().config;
  const std::string_view version = config.substr(0, config.find(' ', config.find(' ') + 1));
  const std::string callers = library().most_calls == 1
                                  ? "one thread at a time; its pthread build (libopenblas0-pthread) is faster"
                                  : fmt::format("up to {} threads at a time", library().most_calls);
  return fmt::format("{} with {} kernels, for {}", version, openblas_get_corename(), callers);
}

}  // namespace corr::cpu
