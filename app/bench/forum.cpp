#include "bench/forum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/corr.hpp>
#include <random>

#include "bench/gpu/probes.hpp"
#include "bench/yardstick.hpp"
#include "core/bytes.hpp"
#include "core/thread_pool.hpp"
#if CORR_WITH_CUDA
#include "bench/gpu/buffers.hpp"
#endif

namespace corr::bench {
namespace {

constexpr double promised_error = 5e-5;
/// The plain program promises nothing: one float32 sum over a long row loses digits.
constexpr double plain_error = 2e-3;

/// Rows in groups that share a signal, so that r is not near 0 everywhere.
Nested make_rows(Index rows, Index columns, int threads) {
  constexpr Index groups = 8;
  Nested x(rows);
  ThreadPool(threads).for_each(rows, [&](Index row, int) {
    std::mt19937 own(groups + row);
    std::mt19937 shared(row % groups);
    std::uniform_real_distribution<float> uniform(-1, 1);
    x[row].resize(columns);
    for (float& value : x[row]) value = uniform(own) + uniform(shared);
  });
  return x;
}

/// Refuses a shape past the budgets, and gives the engine's share of them.
Resources share_budgets(const BenchOptions& options, const Platform& platform) {
  if (options.rows < 2 || options.columns < 2) {
    throw UsageError(
        fmt::format("--shape {}x{} has no pair to correlate; give at least 2x2", options.rows, options.columns));
  }
  const auto rows = static_cast<double>(options.rows);
  const double input_and_result = sizeof(float) * rows * (static_cast<double>(options.columns) + rows);
  constexpr double least_for_engine = 32 * mib;
  // Each exists as nested vectors and as a flat buffer; the engine gets the room of the flat ones.
  require_budget("--host-memory", platform.host_budget,
                 input_and_result + std::max(input_and_result, least_for_engine));
  if (platform.gpu) require_budget("--gpu-memory", platform.gpu_budget, input_and_result);
  Resources resources = options.resources;
  if (resources.host_memory > 0) resources.host_memory -= static_cast<Index>(input_and_result);
  return resources;
}

class Trials {
 public:
  using Call = std::function<Nested(CallTimes&)>;

  Trials(const Yardstick& yardstick, const Progress& progress) : yardstick_(yardstick), progress_(progress) {}

  [[nodiscard]] Variant run(const std::string& name, int most_calls, double tolerance, const Call& call) const {
    constexpr double enough_ms = 4000;
    std::vector<CallTimes> calls;
    double max_error = 0;
    for (const Stopwatch watch; calls.empty() || (std::ssize(calls) < most_calls && watch.peek() < enough_ms);) {
      progress_(fmt::format("{}: call {} of {}", name, calls.size() + 1, most_calls));
      max_error = std::max(max_error, yardstick_.check(call(calls.emplace_back()), name, tolerance));
    }
    CallTimes medians;
    for (const Step& step : steps) medians.*step.ms = spread_of(calls, step.ms).median;
    return {name, medians, spread_of(calls, &CallTimes::total), static_cast<int>(calls.size()), max_error};
  }

 private:
  const Yardstick& yardstick_;
  const Progress& progress_;
};

void note_steps(const Report& report, CallTimes& times) {
  const bool on_gpu = report.gpu_allocations > 0;
  (on_gpu ? times.gpu_allocate : times.host_allocate) = report[Phase::allocate].ms;
  (on_gpu ? times.gpu_free : times.host_free) = report[Phase::free].ms;
  times.pack = report[Phase::read].ms;
  times.upload = report[Phase::upload].ms;
  times.kernel = report[Phase::normalize].ms + report[Phase::multiply].ms;
  times.download = report[Phase::download].ms;
  times.unpack = report[Phase::write].ms;
}

Nested call_engine(Engine& engine, const Nested& x, Device device, CallTimes& times) {
  Stopwatch watch;
  Nested r = engine.correlate(x, {.device = device});
  times.total = watch.lap();
  note_steps(engine.last_report(), times);
  return r;
}

#if CORR_WITH_CUDA
PlainFigures measure_plain(const Nested& x, const Trials& trials, const Progress& progress) {
  constexpr int calls = 9;
  progress("loading cuBLAS");
  Stopwatch watch;
  const PlainProgram program(x);
  PlainFigures plain;
  const double first_ms = watch.lap();
  plain.pinned = trials.run("Plain, pinned", calls, plain_error,
                            [&](CallTimes& times) { return program.correlate(HostKind::pinned, times); });
  plain.ordinary = trials.run("Plain, ordinary", calls, plain_error,
                              [&](CallTimes& times) { return program.correlate(HostKind::ordinary, times); });
  plain.cublas_ms = std::max(0.0, first_ms - plain.ordinary.total.median);
  progress("downloads");
  plain.downloads = measure_downloads(std::ssize(x) * std::ssize(x) * Index{sizeof(float)});
  return plain;
}

/// The vectors are made only to check the result, and are not timed.
Variant measure_callers_pinned(const Nested& x, const Resources& resources, const Trials& trials) {
  const Index rows = std::ssize(x);
  const Index columns = std::ssize(x.front());
  const auto input = std::static_pointer_cast<float>(allocate_pinned(rows * columns * Index{sizeof(float)}));
  const auto result = std::static_pointer_cast<float>(allocate_pinned(rows * rows * Index{sizeof(float)}));
  const MatrixView<float> flat{input.get(), rows, columns};
  const MatrixView<float> out{result.get(), rows, rows};
  for (Index i = 0; i < rows; ++i) std::copy(x[i].begin(), x[i].end(), flat.row(i));
  Engine engine(resources);
  engine.correlate_into(out, flat, {.device = Device::gpu});
  return trials.run("Engine, caller pins", 9, promised_error, [&](CallTimes& times) {
    std::fill_n(out.data, rows * rows, std::nanf(""));
    Stopwatch watch;
    engine.correlate_into(out, flat, {.device = Device::gpu});
    times.total = watch.lap();
    note_steps(engine.last_report(), times);
    Nested r;
    for (Index i = 0; i < rows; ++i) r.emplace_back(out.row(i), out.row(i + 1));
    return r;
  });
}
#endif

}  // namespace

std::vector<Variant> ForumFigures::variants() const {
  std::vector<Variant> all{first_call, warm};
  if (plain) all.insert(all.begin(), {plain->pinned, plain->ordinary});
  if (callers_pinned) all.push_back(*callers_pinned);
  return all;
}

ForumFigures measure_forum(const BenchOptions& options, const Progress& progress) {
  ForumFigures figures;
  figures.platform = open_platform(options);
  figures.rows = options.rows;
  figures.columns = options.columns;
  Resources resources = share_budgets(options, figures.platform);

  progress("the CPU reference");
  const Nested x = make_rows(options.rows, options.columns, figures.platform.threads);
  const Yardstick yardstick(x);
  figures.reference_rows = Yardstick::sample_size(options.rows, options.columns);
  figures.reference_ms = yardstick.scaled_ms();

  const Trials trials(yardstick, progress);
#if CORR_WITH_CUDA
  if (figures.platform.gpu) figures.plain = measure_plain(x, trials, progress);
#endif
  const Device device = figures.platform.gpu ? Device::gpu : Device::cpu;
  std::optional<Engine> engine;
  figures.first_call = trials.run("Engine, first call", 3, promised_error, [&](CallTimes& times) {
    return call_engine(engine.emplace(resources), x, device, times);
  });
  figures.warm = trials.run("Engine, warm", 15, promised_error,
                            [&](CallTimes& times) { return call_engine(*engine, x, device, times); });
#if CORR_WITH_CUDA
  engine.reset();
  // The pinned arrays take the room of the flat ones. The engine stages nothing here, so it needs hardly any.
  if (resources.host_memory > 0) resources.host_memory = mib;
  if (figures.platform.gpu) figures.callers_pinned = measure_callers_pinned(x, resources, trials);
#endif
  return figures;
}

}  // namespace corr::bench
