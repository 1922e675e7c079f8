#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <chrono>
#include <list>
#include <thread>

#include "core/bytes.hpp"
#include "core/faults.hpp"
#include "gpu/cuda.hpp"
#include "support/request.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"
#include "support/split_edges.hpp"

namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class GpuMemory : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }

  template <class T>
  MatrixView<T> upload(MatrixView<T> host) {
    if (host.data == nullptr) return host;
    const Index bytes = host.rows * host.columns * Index{sizeof(T)};
    void* copy = buffers_.emplace_back(gpu::allocate_device(bytes)).get();
    gpu::check(cudaMemcpy(copy, host.data, bytes, cudaMemcpyHostToDevice), "upload");
    host.data = static_cast<T*>(copy);
    return host.on_gpu();
  }

  template <class T>
  static void download(MatrixView<T> from, std::vector<T>& to) {
    if (to.empty()) return;
    gpu::check(cudaMemcpy(to.data(), from.data, to.size() * sizeof(T), cudaMemcpyDeviceToHost), "download");
  }

  /// Asks with these inputs, into GPU memory. A symmetric result may be asked for column-major.
  Answer ask_on_gpu(Engine& engine, const Request& request, const Input& x, const std::optional<Input>& y = {},
                    bool column_major = false) {
    Answer answer(request);
    const auto run = [&]<class T>(std::vector<T>& values) {
      const auto r = upload(answer.view(values));
      const auto n = upload(answer.view(answer.n));
      const auto p = upload(answer.view(answer.p));
      Outputs out(column_major ? r.transposed() : r, n, p);
      out.upper = request.upper;
      y ? engine.correlate_into(out, x, *y, request.options) : engine.correlate_into(out, x, request.options);
      download(r, values);
      download(n, answer.n);
      download(p, answer.p);
    };
    answer.r64.empty() ? run(answer.r32) : run(answer.r64);
    return answer;
  }

  /// Splits into GPU memory, after the stream's earlier work has cleared it, and brings the arrays back.
  void split_on_gpu(
      SplitEdges<float>& split, const std::function<void()>& before = [] {}) {
    const gpu::Stream stream = gpu::make_stream();
    const auto place = [&](auto& values) { return upload(split.view(values)).on_gpu(stream.get()); };
    const auto r = place(split.r);
    const EdgeArrays out{place(split.row), place(split.col), r, place(split.n), place(split.p), place(split.q)};
    gpu::check(cudaDeviceSynchronize(), "upload");
    delay(stream);
    gpu::check(cudaMemsetAsync(r.data, 0, split.r.size() * sizeof(float), stream.get()), "clear");
    before();
    engine_.split_into(out, split.edges);
    faults::arm(0);
    gpu::check(cudaStreamSynchronize(stream.get()), "clear");
    download(out.row, split.row);
    download(out.col, split.col);
    download(r, split.r);
    download(out.n, split.n);
    download(out.p, split.p);
    download(out.q, split.q);
  }

  static void delay(const gpu::Stream& stream) {
    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
    gpu::check(cudaLaunchHostFunc(stream.get(), dawdle, nullptr), "queue a delay");
  }

  Engine engine_;

 private:
  std::list<gpu::DeviceMemory> buffers_;
};

TEST_F(GpuMemory, EveryMethodAndRuleStaysOnTheGpu) {
  for (const Method method : all_methods) {
    const auto x = make_sample<double>(mixed_for(method), 131, 77, Gaps::few_rows);
    const auto y = make_sample<float>(Kind::ties, 45, 77, Gaps::few_rows, 2);
    for (const Missing missing : {Missing::pairwise, Missing::complete, Missing::propagate}) {
      Request request{.x = x, .options = {.method = method, .missing = missing, .precision = Precision::f64}};
      request.tested = true;
      EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, upload(x.view()))));
      request.y = y;
      EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, upload(x.view()), upload(y.view()))));
      EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, x, upload(y.view()))));
    }
  }
}

TEST_F(GpuMemory, OddShapesAreRightInOneTileAndInMany) {
  Engine small({.gpu_memory = 12 * mib});
  for (const Math math : {Math::sgemm, Math::tensor}) {
    for (const Index rows : {1, 127, 256, 1701, 2600}) {
      const auto x = make_sample(Kind::grouped, rows, 301);
      const Request request{.x = x, .options = {.math = math}};
      for (Engine* engine : {&engine_, &small}) {
        EXPECT_TRUE(is_right(request, ask_on_gpu(*engine, request, upload(x.view())), 1e-5));
      }
    }
  }
}

TEST_F(GpuMemory, KernelsTakeAnyLayout) {
  const auto x = make_sample(Kind::grouped, 150, 67, Gaps::few_rows);
  const auto turned = x.transposed();
  const Input column_major = upload(turned.view()).transposed();
  Request request{.x = x, .options = {.missing = Missing::complete}};
  EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, column_major)));
  request.options.missing = Missing::pairwise;
  EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, column_major, {}, true)));
  request.upper = request.tested = true;
  EXPECT_TRUE(is_right(request, ask_on_gpu(engine_, request, column_major)));
}

TEST_F(GpuMemory, EdgesAndHostResultsComeFromGpuInput) {
  const auto x = make_sample(Kind::grouped, 700, 50);
  for (const auto& selection : {std::optional<Selection>{}, {Selection{.top_k = 3}}, {Selection{.threshold = 0.8}}}) {
    const Request request{.x = x, .selection = selection};
    Request on_gpu = request;
    on_gpu.x = upload(x.view());
    EXPECT_TRUE(is_right(request, ask(engine_, on_gpu)));
    EXPECT_EQ(engine_.last_report()[Phase::upload].amount, 0);
  }
}

TEST_F(GpuMemory, EdgesSplitIntoGpuArraysWithAndWithoutAnEarlierJob) {
  for (int jobs = 0; jobs < 2; ++jobs) {
    for (const Index count : {1, 1000, 1'500'001}) {
      SplitEdges<float> split(count);
      split_on_gpu(split);
      EXPECT_EQ(split.wrong(), 0) << count << " edges after " << jobs << " jobs";
    }
    engine_.correlate(make_sample(Kind::grouped, 8, 20).view(), {.device = Device::gpu});
  }
}

TEST_F(GpuMemory, AFailedSplitLeavesTheEngineUsable) {
  engine_.correlate(make_sample(Kind::grouped, 8, 20).view(), {.device = Device::gpu});
  SplitEdges<float> split(300'000);
  for (const int nth : {1, 26, 27, 28, 29, 60, 100}) {
    EXPECT_THROW(split_on_gpu(split, [nth] { faults::arm(nth); }), GpuError) << nth;
    faults::arm(0);
  }
  split_on_gpu(split);
  EXPECT_EQ(split.wrong(), 0);
}

TEST_F(GpuMemory, WaitsForTheCallersStream) {
  const auto x = make_sample(Kind::grouped, 200, 90);
  const auto stale = make_sample(Kind::gaussian, 200, 90);
  const Request request{.x = x};
  const auto fresh = upload(x.view());
  const auto input = upload(stale.view());
  Answer answer = ask_on_gpu(engine_, request, input);
  const auto out = upload(answer.view(answer.r32));

  const gpu::Stream stream = gpu::make_stream();
  delay(stream);
  gpu::check(cudaMemcpyAsync(const_cast<float*>(input.data), fresh.data, x.values.size() * sizeof(float),
                             cudaMemcpyDeviceToDevice, stream.get()),
             "copy");
  engine_.correlate_into(out, input.on_gpu(stream.get()));
  download(out, answer.r32);
  EXPECT_TRUE(is_right(request, answer));
}

TEST_F(GpuMemory, ThePeakCountsTheCopyThatCompleteCasesMakeAndKeepsTheBudget) {
  auto x = make_sample(Kind::grouped, 1000, 2000);
  const auto whole = upload(x.view());
  x.values[5] = NAN;
  const auto gappy = upload(x.view());
  constexpr Index budget = 12 * mib;
  Engine cramped({.gpu_memory = budget});
  for (const auto& input : {whole, gappy, whole}) {
    cramped.correlate(input, {.missing = input.data == gappy.data ? Missing::complete : Missing::pairwise});
    EXPECT_GT(cramped.last_report().peak_gpu_bytes, input.data == gappy.data ? 1000 * 1999 * 4 : 0);
    EXPECT_LE(cramped.last_report().peak_gpu_bytes, budget);
  }
}

TEST_F(GpuMemory, AnErrorSaysWhereItArose) {
  const std::string origin = fmt::format("(cudaErrorInvalidValue at gpu_memory_test.cpp:{})", __LINE__ + 1);
  const auto fail = [] { gpu::check(cudaErrorInvalidValue, "copy"); };
  EXPECT_THAT(fail, ThrowsMessage<GpuError>(HasSubstr(origin)));
}

TEST_F(GpuMemory, MislabelledMemoryIsRefused) {
  const auto x = make_sample(Kind::grouped, 8, 20);
  EXPECT_THAT([&] { engine_.correlate(x.view().on_gpu()); }, ThrowsMessage<UsageError>(HasSubstr("host memory")));
  EXPECT_THROW(engine_.correlate(upload(x.view()), {.device = Device::cpu}), UsageError);
}

TEST_F(GpuMemory, ThePlanShrinksWhenOthersHoldMostOfTheGpu) {
  const auto x = make_sample(Kind::grouped, 3000, 600);
  const Request request{.x = x, .options = {.device = Device::gpu}};
  Engine roomy;
  ask(roomy, request);
  ask(engine_, {.x = make_sample(Kind::grouped, 4, 4), .options = request.options});
  std::size_t free = 0;
  std::size_t total = 0;
  gpu::check(cudaMemGetInfo(&free, &total), "report its free memory");
  const gpu::DeviceMemory taken = gpu::allocate_device(static_cast<Index>(free) - 300 * mib);
  EXPECT_TRUE(is_right(request, ask(engine_, request)));
  EXPECT_LT(engine_.last_report().peak_gpu_bytes, roomy.last_report().peak_gpu_bytes);
}

}  // namespace
}  // namespace corr::testing
