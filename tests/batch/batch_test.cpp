#include <gmock/gmock.h>

#include <corr/corr.hpp>
#include <corr/option_table.hpp>
#include <cstring>
#include <list>
#include <random>

#include "core/bytes.hpp"
#include "support/require_gpu.hpp"

#if CORR_WITH_CUDA
#include "gpu/cuda.hpp"
#endif

// Every result here is judged by the independent reference, through Request::validate.
namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

enum class Where { cpu, gpu, gpu_sgemm, gpu_memory };

/// Members x rows x columns, with an offset, a spike and a constant row.
template <class T>
struct Stack {
  Stack(Index member_count, Index row_count, Index column_count, double gap_share = 0)
      : members(member_count), rows(row_count), columns(column_count), values(members * rows * columns) {
    std::mt19937_64 random(values.size());
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    for (Index cell = 0; cell < std::ssize(values); ++cell) {
      const double value = normal(random) + std::sin(cell % columns) + (cell / columns % 3 == 0 ? 1000 : 0);
      values[cell] = static_cast<T>(uniform(random) < gap_share ? NAN : value);
    }
    values[columns / 2] = 1e12;
    std::fill_n(values.end() - columns, columns, 3.3);
  }

  [[nodiscard]] Input input() const {
    return Input(MatrixView<const T>{values.data(), rows, columns}).stacked(members, rows * columns * Index{sizeof(T)});
  }

  Index members;
  Index rows;
  Index columns;
  std::vector<T> values;
};

class Batches : public ::testing::TestWithParam<Where> {
 protected:
  void SetUp() override {
    if (GetParam() != Where::cpu) require_gpu();
  }

  static Engine& shared_engine() {
    static Engine engine;
    return engine;
  }

  /// A copy in GPU memory, if the test is about that.
  void* placed([[maybe_unused]] const void* host, [[maybe_unused]] Index bytes) {
#if CORR_WITH_CUDA
    if (GetParam() == Where::gpu_memory) {
      void* copy = on_gpu_.emplace_back(gpu::allocate_device(bytes + 1)).get();
      gpu::check(cudaMemcpy(copy, host, bytes, cudaMemcpyHostToDevice), "upload");
      return copy;
    }
#endif
    return const_cast<void*>(host);
  }

  static Memory memory() { return GetParam() == Where::gpu_memory ? Memory::gpu : Memory::host; }

  template <class T>
  Input place(const Stack<T>& stack) {
    Input input = stack.input();
    input.data = placed(input.data, std::ssize(stack.values) * Index{sizeof(T)});
    input.memory = memory();
    return input;
  }

  /// Its cells start as a value that no result has.
  template <class T>
  MatrixView<T> new_matrix(Index rows, Index columns) {
    std::vector<std::byte>& bytes = results_.emplace_back(rows * columns * sizeof(T), std::byte{0x7e});
    return {static_cast<T*>(placed(bytes.data(), std::ssize(bytes))), rows, columns, columns, 1, memory()};
  }

  static Request aimed(Request request) {
    request.options.device = GetParam() == Where::cpu ? Device::cpu : Device::gpu;
    if (GetParam() == Where::gpu_sgemm) request.options.math = Math::sgemm;
    return request;
  }

  /// Runs the request into memory. With `tested`, n and p are wanted too.
  Report run(Request request, bool tested = false, Engine& engine = shared_engine()) {
    request = aimed(std::move(request));
    request.validate = request.validate.value_or(Coverage::full);
    request.memory.matrices = [&, upper = std::exchange(request.upper, false)](const ResultInfo& info) {
      const Index rows = std::max<Index>(info.members, 1) * (upper ? 1 : info.rows.rows);
      const Index columns = upper ? info.rows.rows * (info.rows.rows - 1) / 2 : info.columns.rows;
      Outputs out = with_type(info.precision, [&]<class T>(T) { return Outputs(new_matrix<T>(rows, columns)); });
      if (tested) out.n = new_matrix<std::int32_t>(rows, columns);
      if (tested && info.has_p_values) out.p = new_matrix<double>(rows, columns);
      out.upper = upper;
      return out;
    };
    Report report = engine.run(request);
    EXPECT_GT(report.validation.value().pairs, 0);
    return report;
  }

 private:
  std::list<std::vector<std::byte>> results_;
#if CORR_WITH_CUDA
  std::list<gpu::DeviceMemory> on_gpu_;
#endif
};

constexpr std::array methods{Method::pearson, Method::spearman, Method::kendall,
                             Method::bicor,   Method::cosine,   Method::covariance};

TEST_P(Batches, KernelsTakeEveryMethodWithAndWithoutGaps) {
  for (const Method method : methods) {
    for (const double gaps : {0.0, 0.1}) {
      SCOPED_TRACE(::testing::Message() << name_of(method) << ", gaps " << gaps);
      const Stack<float> small(5, 7, 21, gaps);
      const Stack<float> wide(3, 45, 37, gaps);
      const Stack<double> exact(3, 42, 18, gaps);
      run({.input = place(small), .options = {.method = method}}, true);
      run({.input = place(wide), .options = {.method = method, .precision = Precision::f32}}, true);
      run({.input = place(exact), .options = {.method = method}, .upper = true}, true);
    }
  }
}

TEST_P(Batches, KernelsTakeWindowsAndMeans) {
  const Stack<float> series(1, 43, 70, 0.01);
  const Stack<float> stack(11, 131, 30, 0.002);
  const Input one = place(series).member(0);
  run({.input = one, .batch = {.window = 30, .step = 7}}, true);
  run({.input = one, .options = {.min_overlap = 5, .fisher_z = true}, .batch = {.window = 12, .step = 19}});
  run({.input = one, .batch = {.window = 30, .mean = Mean::r}});
  run({.input = place(stack), .batch = {.mean = Mean::fisher_z}});
  run({.input = place(stack), .options = {.fisher_z = true}, .upper = true, .batch = {.mean = Mean::fisher_z}});
}

TEST_P(Batches, KernelsTakeWeightsAndQueries) {
  const Stack<float> stack(3, 45, 40, 0.01);
  std::vector<double> weights(40);
  for (int k = 0; double& weight : weights) weight = std::exp(3 * std::sin(k++));
  const Input one = place(stack).member(0);
  for (const Method method : {Method::pearson, Method::cosine, Method::covariance}) {
    Request request{.input = one, .options = {.method = method, .min_overlap = 4}, .batch = {.window = 16, .step = 5}};
    for (const double half_life : {6.0, 0.5}) {
      request.preparation.half_life = half_life;
      run(request, true);
    }
    request.preparation = {};
    request.preparation.weights = Input(MatrixView<const double>{weights.data(), 1, 40});
    run(request, true);
    request.input = place(stack);
    request.batch = {.mean = Mean::r};
    run(request);
  }
  Request query{.input = place(stack)};
  set_option(query, "query", std::string("2,7,30-36"));
  EXPECT_EQ(run(query, true).constant_rows, 1);
  query.batch.mean = Mean::fisher_z;
  run(query);
}

TEST_P(Batches, AMeanFeedsSelectionsWithinSmallBudgets) {
  const Stack<float> stack(3, 330, 16, 0.001);
  const Index gaps = std::ranges::count_if(stack.values, [](float value) { return std::isnan(value); });
  const Resources budgets{.gpu_memory = 512 * kib, .host_memory = 2 * mib, .threads = 2};
  Engine engine(budgets);
  for (const Selection& selection : {Selection{.top_k = 3}, Selection{.threshold = 0.6}, Selection{.density = 0.01}}) {
    EdgeList edges;
    const Report report = engine.run(aimed({.input = place(stack),
                                            .selection = selection,
                                            .memory = {.edges = &edges},
                                            .validate = Coverage::sample,
                                            .batch = {.mean = Mean::fisher_z}}));
    EXPECT_GT(report.plan.tiles, 1);
    EXPECT_GT(report.edges, 0);
    EXPECT_EQ(report.edges, std::ssize(edges));
    EXPECT_EQ(report.missing_cells, gaps);
    EXPECT_LE(report.peak_gpu_bytes, budgets.gpu_memory);
  }
}

TEST_P(Batches, EveryRuleForGapsHolds) {
  const Stack<double> stack(4, 6, 40, 0.03);
  for (const Method method : {Method::pearson, Method::spearman}) {
    for (const Missing missing : {Missing::complete, Missing::propagate}) {
      const Options options{.method = method, .missing = missing};
      run({.input = place(stack), .options = options}, true);
      run({.input = place(stack).member(1), .options = options, .batch = {.window = 9}}, true);
    }
  }
  Stack<float> one_gap(9, 4, 10);
  one_gap.values[(6 * 4 + 2) * 10 + 7] = NAN;
  EXPECT_THAT([&] { run({.input = place(one_gap), .options = {.missing = Missing::error}}); },
              ThrowsMessage<InputError>(HasSubstr("member 6 of x, variable 2, observation 7")));
  const Report report = run({.input = place(one_gap)});
  EXPECT_EQ(report.missing_cells, 1);
  EXPECT_EQ(report.constant_rows, 1);
  EXPECT_THAT(report.warnings, ::testing::ElementsAre(HasSubstr("(first: member 8 of x, variable 3)")));
}

TEST_P(Batches, SecondInputsServeAllMembersOrOneEach) {
  const Stack<float> x(6, 50, 33, 0.01);
  for (const Index partners : {1, 9, 140}) {
    const Stack<double> y(6, partners, 33);
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      const Options options{.precision = precision};
      run({.input = place(x), .with = place(y), .options = options}, true);
      run({.input = place(x), .with = place(y).member(0), .options = options, .batch = {.mean = Mean::r}});
      run({.input = place(x).member(2), .with = place(y).member(0), .options = options, .batch = {.window = 30}});
    }
  }
}

TEST_P(Batches, InputsMayDifferInLengthTypeAndLayout) {
  const Stack<float> first(1, 48, 25);
  const Stack<double> longer(2, 48, 70, 0.02);
  const Stack<float> turned(3, 25, 48);
  Input by_columns = place(turned);
  std::swap(by_columns.rows, by_columns.columns);
  std::swap(by_columns.row_stride_bytes, by_columns.column_stride_bytes);
  const std::vector<Data> more{by_columns, place(longer), first.input().member(0)};
  for (const Method method : {Method::pearson, Method::kendall}) {
    const Options options{.method = method, .precision = Precision::f32};
    const Request request{.input = place(first).member(0), .options = options, .batch = {.more_inputs = more}};
    EXPECT_EQ(run(request, true).plan.members, 7);
    Request mean = request;
    mean.batch.mean = Mean::fisher_z;
    run(mean);
  }
}

TEST_P(Batches, LongRowsKeepTheirAccuracy) {
  for (const Index columns : {5000, 70001}) {
    const Stack<float> few(2, 3, columns, 0.0001);
    const Stack<double> exact(2, 3, columns, 0.0001);
    run({.input = place(few)}, true);
    run({.input = place(exact)}, true);
    run({.input = place(few), .upper = true, .batch = {.mean = Mean::r}});
  }
  const Stack<float> many(2, 41, 2500);
  run({.input = place(many)});
}

struct CountedBands : BandSink {
  void write(const Block& band) override {
    EXPECT_EQ(band.rows.begin, rows);
    rows = band.rows.end;
    ++bands;
  }

  Index rows = 0;
  Index bands = 0;
};

TEST_P(Batches, SmallBudgetsStreamAStack) {
  const Stack<float> series(1, 60, 420);
  const Resources budgets{.gpu_memory = mib, .host_memory = 3 * mib, .threads = 2};
  Engine engine(budgets);
  CountedBands sink;
  const Report report = engine.run(aimed({.input = place(series).member(0),
                                          .memory = {.band_sinks = {&sink}},
                                          .validate = Coverage::sample,
                                          .batch = {.window = 20}}));
  EXPECT_EQ(sink.rows, 401 * 60);
  EXPECT_GT(sink.bands, 3);
  EXPECT_LE(report.peak_gpu_bytes, budgets.gpu_memory);
  EXPECT_LE(report.peak_host_bytes, budgets.host_memory);
  EXPECT_LE(report[Phase::upload].amount, series.values.size() * sizeof(float));
}

TEST_P(Batches, SmallBudgetsCutAMeanIntoTiles) {
  const Stack<float> stack(3, 330, 16, 0.001);
  const Stack<float> partners(3, 290, 16, 0.001);
  const Index gaps = std::ranges::count_if(stack.values, [](float value) { return std::isnan(value); });
  for (const Index gpu_memory : {512 * kib, 2 * mib}) {
    const Resources budgets{.gpu_memory = gpu_memory, .host_memory = 2 * mib, .threads = 2};
    Engine engine(budgets);
    const Request request{.input = place(stack), .validate = Coverage::sample, .batch = {.mean = Mean::fisher_z}};
    const Report report = run(request, false, engine);
    EXPECT_GT(report.plan.tiles, 1);
    EXPECT_EQ(report.missing_cells, gaps);
    EXPECT_LE(report.peak_gpu_bytes, budgets.gpu_memory);

    CountedBands sink;
    Request in_bands = aimed(request);
    in_bands.memory.band_sinks = {&sink};
    engine.run(in_bands);
    EXPECT_EQ(sink.rows, 330);
    Request with = request;
    with.with = place(partners);
    run(with, false, engine);
  }
}

TEST_P(Batches, ProgressCanStopThem) {
  const Stack<float> series(1, 5, 60);
  const Options stop{.progress = [](double) { return false; }};
  const Input x = place(series).member(0);
  EXPECT_THROW(run({.input = x, .options = stop, .batch = {.window = 9}}), Interrupted);
  EXPECT_THROW(run({.input = x, .options = stop, .batch = {.window = 9, .mean = Mean::r}}), Interrupted);
  run({.input = x, .batch = {.window = 9}});
}

/// Spoils one value on its way to the sinks after it.
struct Spoiler : BandSink {
  void write(const Block& band) override {
    if (band.rows.contains(row)) const_cast<float&>(std::get<0>(band.r)(row - band.rows.begin, 1)) += 1e-3F;
  }

  Index row = 0;
};

TEST_P(Batches, ValidationNoticesOneWrongValue) {
  const Stack<float> stack(7, 5, 20);
  Spoiler spoiler;
  Request request = aimed({.input = place(stack), .memory = {.band_sinks = {&spoiler}}, .validate = Coverage::full});
  spoiler.row = 4 * 5 + 2;
  EXPECT_THAT([&] { shared_engine().run(request); }, ThrowsMessage<ValidationFailed>(HasSubstr("member 4 of x")));
  spoiler.row = 2;
  request.batch.mean = Mean::fisher_z;
  EXPECT_THAT([&] { shared_engine().run(request); }, ThrowsMessage<ValidationFailed>(HasSubstr("(2, 1)")));
}

std::string name_of_place(const ::testing::TestParamInfo<Where>& place) {
  return std::array{"Cpu", "Gpu", "GpuSgemm", "GpuMemory"}.at(place.index);
}

INSTANTIATE_TEST_SUITE_P(All, Batches, ::testing::Values(Where::cpu, Where::gpu, Where::gpu_sgemm, Where::gpu_memory),
                         name_of_place);

}  // namespace
}  // namespace corr::testing
