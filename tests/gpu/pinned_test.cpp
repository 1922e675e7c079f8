#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include "core/bytes.hpp"
#include "core/faults.hpp"
#include "core/host_memory.hpp"
#include "gpu/direct_transfers.hpp"
#include "support/request.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"

namespace corr::testing {
namespace {

class PinnedMemory : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }

  /// A copy in pinned memory, with a margin after each row.
  template <class T>
  MatrixView<T> pin(MatrixView<T> view) {
    if (view.data == nullptr) return view;
    void* memory = nullptr;
    const Index stride = view.columns + 3;
    gpu::check(cudaHostAlloc(&memory, view.rows * stride * sizeof(T), cudaHostAllocDefault), "pin host memory");
    buffers_.emplace_back(memory, cudaFreeHost);
    const MatrixView<std::remove_const_t<T>> copy{static_cast<std::remove_const_t<T>*>(memory), view.rows, view.columns,
                                                  stride};
    for (Index i = 0; i < view.rows; ++i) std::copy_n(view.row(i), view.columns, copy.row(i));
    return {copy.data, view.rows, view.columns, stride};
  }

  template <class T>
  static void copy_back(MatrixView<T> from, std::vector<T>& to) {
    for (Index i = 0; i < from.rows; ++i) std::copy_n(from.row(i), from.columns, &to[i * from.columns]);
  }

  Answer ask_pinned(Engine& engine, const Request& request, const Input& x, bool column_major = false) {
    Answer answer(request);
    const auto r = pin(answer.view(answer.r32));
    const auto n = pin(answer.view(answer.n));
    const auto p = pin(answer.view(answer.p));
    Outputs out(column_major ? r.transposed() : r, n, p);
    out.upper = request.upper;
    request.y ? engine.correlate_into(out, x, *request.y, request.options)
              : engine.correlate_into(out, x, request.options);
    copy_back(r, answer.r32);
    copy_back(n, answer.n);
    copy_back(p, answer.p);
    return answer;
  }

  /// Whether any thread copied the latest job's input or result.
  static bool was_staged(const Engine& engine, Phase phase) { return engine.last_report()[phase].amount > 0; }

  Engine small_{{.gpu_memory = 4 * mib, .threads = 2}};

 private:
  std::vector<std::shared_ptr<void>> buffers_;
};

TEST_F(PinnedMemory, IsCopiedDirectlyAndGivesTheSameBytes) {
  const auto x = make_sample(Kind::grouped, 601, 150, Gaps::few_rows);
  const auto y = make_sample(Kind::grouped, 77, 150, Gaps::none, 2);
  Engine roomy;
  for (Engine* engine : {&roomy, &small_}) {
    Request request{.x = x, .options = {.device = Device::gpu}, .tested = true};
    for (const bool column_major : {false, true}) {
      const Answer staged = ask(*engine, request);
      EXPECT_TRUE(ask_pinned(*engine, request, pin(x.view()), column_major) == staged);
      EXPECT_FALSE(was_staged(*engine, Phase::read) || was_staged(*engine, Phase::write));
    }
    request.y = y;
    const Answer staged = ask(*engine, request);
    EXPECT_TRUE(ask_pinned(*engine, request, pin(x.view())) == staged);
    EXPECT_FALSE(was_staged(*engine, Phase::write));
  }
}

TEST_F(PinnedMemory, ManyThreadsMirrorOneTriangle) {
  const auto x = make_sample(Kind::grouped, 2301, 50, Gaps::few_rows);
  const Request request{.x = x, .options = {.device = Device::gpu}, .tested = true};
  Engine engine({.threads = 16});
  const Answer staged = ask(engine, request);
  for (const bool column_major : {false, true}) {
    EXPECT_TRUE(ask_pinned(engine, request, pin(x.view()), column_major) == staged);
    const Report& report = engine.last_report();
    EXPECT_GT(report[Phase::write].amount, 0);
    EXPECT_EQ(report[Phase::download].amount + report[Phase::write].amount, 2301.0 * 2301 * (4 + 4 + 8));
  }
}

TEST_F(PinnedMemory, ColumnsAreDecodedAndACondensedResultTakesTheRing) {
  const auto x = make_sample(Kind::grouped, 200, 150);
  const auto turned = x.transposed();
  const Request request{.x = x, .options = {.device = Device::gpu}, .upper = true};
  EXPECT_TRUE(is_right(request, ask_pinned(small_, request, pin(turned.view()).transposed())));
  EXPECT_FALSE(was_staged(small_, Phase::read));
  EXPECT_TRUE(was_staged(small_, Phase::write));
}

TEST_F(PinnedMemory, CountsOnlyAsFarAsItIsRegistered) {
  const std::shared_ptr<void> pages = allocate_pages(2 * mib);
  auto* start = static_cast<std::byte*>(pages.get());
  EXPECT_FALSE(gpu::is_pinned(start, 1));
  gpu::check(cudaHostRegister(start, mib, cudaHostRegisterDefault), "pin host memory");
  const std::shared_ptr<void> registered(start, cudaHostUnregister);
  EXPECT_TRUE(gpu::is_pinned(start + 100, mib - 100));
  EXPECT_FALSE(gpu::is_pinned(start + 100, mib));
  EXPECT_FALSE(gpu::is_pinned(gpu::allocate_device(100).get(), 100));
}

TEST_F(PinnedMemory, AFailureLeavesTheEngineUsable) {
  const auto x = make_sample(Kind::grouped, 601, 150);
  const Request request{.x = x, .options = {.device = Device::gpu}};
  const Answer expected = ask(small_, request);
  const Input input = pin(x.view());
  Answer room(request);
  const auto r = pin(room.view(room.r32));
  for (int nth = 1; nth < 60; nth += 3) {
    faults::arm(nth);
    EXPECT_THROW(small_.correlate_into(r, input, request.options), Error) << nth;
    faults::arm(0);
  }
  EXPECT_TRUE(ask_pinned(small_, request, input) == expected);
}

}  // namespace
}  // namespace corr::testing
