#include "cpu/blas.hpp"

#include <cblas.h>
#include <gmock/gmock.h>

#include <corr/error.hpp>
#include <filesystem>
#include <latch>
#include <limits>
#include <optional>
#include <thread>
#include <vector>

#include "cpu/cpu_backend.hpp"

namespace corr::cpu {
namespace {

TEST(SerialBlas, RestoresTheThreadsAfterTheLastOfOverlappingJobs) {
  if (openblas_get_parallel() != OPENBLAS_THREAD) GTEST_SKIP() << "only the pthread build has one setting for all";
  openblas_set_num_threads(2);
  const int before = openblas_get_num_threads();
  std::optional<SerialBlas> first(std::in_place);
  std::optional<SerialBlas> second(std::in_place);
  first.reset();
  EXPECT_EQ(openblas_get_num_threads(), 1);
  second.reset();
  EXPECT_EQ(openblas_get_num_threads(), before);
}

TEST(BlasCallers, AreLimitedByWhatTheLibrarySaysOfItself) {
  EXPECT_EQ(most_blas_calls(OPENBLAS_SEQUENTIAL, "OpenBLAS 0.3.21 DYNAMIC_ARCH Haswell SINGLE_THREADED"), 1);
  EXPECT_EQ(most_blas_calls(OPENBLAS_THREAD, "OpenBLAS 0.3.21 DYNAMIC_ARCH Haswell MAX_THREADS=64"), 64);
  EXPECT_EQ(most_blas_calls(OPENBLAS_OPENMP, "OpenBLAS 0.3.26 USE_OPENMP Zen MAX_THREADS=128"), 128);
  EXPECT_EQ(most_blas_calls(OPENBLAS_THREAD, "OpenBLAS 0.3.26 Zen MAX_THREADS=8"), 42);
}

/// Multiplies rows of `value` by rows of 1, and says whether every sum is right.
bool multiplies_rightly(float value, Index rows, Index depth) {
  const std::vector<float> left(depth, value);
  const std::vector<float> right(depth, 1);
  std::vector<float> lefts;
  std::vector<float> rights;
  for (Index row = 0; row < rows; ++row) {
    lefts.insert(lefts.end(), left.begin(), left.end());
    rights.insert(rights.end(), right.begin(), right.end());
  }
  std::vector<float> sums(rows * rows);
  multiply_rows<float>({lefts.data(), rows, depth}, {rights.data(), rows, depth}, 0, {sums.data(), rows, rows});
  return sums == std::vector(sums.size(), value * static_cast<float>(depth));
}

TEST(BlasCallers, HundredsAtOnceAllGetTheirOwnProduct) {
  constexpr int callers = 200;
  const SerialBlas serial;
  std::latch all_started(callers);
  std::atomic<int> inside = 0;
  std::atomic<int> too_many = 0;
  std::atomic<int> wrong = 0;
  const int most = most_blas_calls(openblas_get_parallel(), openblas_get_config());
  const auto call = [&](int caller) {
    all_started.arrive_and_wait();
    {
      const BlasTurn turn;
      too_many += ++inside > most ? 1 : 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(most));
      --inside;
    }
    wrong += multiplies_rightly(static_cast<float>(caller), 128, 256) ? 0 : 1;
  };
  std::vector<std::jthread> threads;
  threads.reserve(callers);
  for (int caller = 0; caller < callers; ++caller) threads.emplace_back(call, caller);
  threads.clear();
  EXPECT_EQ(too_many, 0);
  EXPECT_EQ(wrong, 0);
}

TEST(BlasCallers, StartNoThreadsOfTheirOwn) {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const SerialBlas serial;
  std::jthread([&] {
    const auto before = threads();
    EXPECT_TRUE(multiplies_rightly(3, 512, 512));
    EXPECT_LE(threads(), before);
  }).join();
}

TEST(RoomForBlas, IsRefusedWhenTheBuffersPassTheAddressSpace) {
  EXPECT_NO_THROW(require_room_for_blas(2));
  EXPECT_THROW(require_room_for_blas(std::numeric_limits<int>::max()), OutOfMemory);
}

TEST(DescribeBlas, NamesTheVersionAndTheKernels) {
  EXPECT_THAT(describe_blas(), testing::StartsWith("OpenBLAS 0."));
  EXPECT_THAT(describe_blas(), testing::HasSubstr(openblas_get_corename()));
}

}  // namespace
}  // namespace corr::cpu
