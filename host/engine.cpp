#include <fmt/core.h>

#include <corr/engine.hpp>
#include <corr/error.hpp>
#include <corr/names.hpp>
#include <optional>
#include <utility>

#include "run/memory_sink.hpp"
#include "run/nested.hpp"
#include "runtime/runtime.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

struct Sources {
  Sources(const Input& x, const Input* y) : left(x, "x") {
    if (y != nullptr) right.emplace(*y, "y");
  }
  [[nodiscard]] Job job(const Options& options, const Selection* selection = nullptr) const {
    return make_job(left, right ? &*right : nullptr, options, selection);
  }

  MemorySource left;
  std::optional<MemorySource> right;
};

/// Marks this thread as inside a call, where the caller's callbacks run and a second call would wait for ever.
class Inside {
 public:
  explicit Inside(const Runtime& runtime) : outer_(std::exchange(current, &runtime)) {}
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { current = outer_; }

  static void refuse(const Runtime& runtime) {
    if (current == &runtime) throw UsageError("an engine cannot be used from its own callback; use a second engine");
  }

 private:
  static inline thread_local const Runtime* current = nullptr;
  const Runtime* outer_;
};

void run(Runtime& runtime, const Job& job, const Sinks& sinks, const Options& options) {
  Inside::refuse(runtime);
  const Inside inside(runtime);
  Timeline timeline;
  runtime.run(job, sinks, options.progress, timeline);
}

void set_result_type(Job& job, Precision type, const Options& options) {
  if (options.precision && *options.precision != type) {
    throw UsageError(
        fmt::format("precision {} needs a result of that type, not {}", name_of(*options.precision), name_of(type)));
  }
  job.precision = type;
}

/// The addresses that a view spans.
Range extent_of(const Input& view) {
  const auto first = static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data));
  const Index down = (view.rows - 1) * view.row_stride_bytes;
  const Index across = (view.columns - 1) * view.column_stride_bytes;
  return {first + std::min<Index>(down, 0) + std::min<Index>(across, 0),
          first + std::max<Index>(down, 0) + std::max<Index>(across, 0) + bytes_of(view.type)};
}

void check_output(const Input& view, std::string_view name, const Job& job, bool upper, Memory memory,
                  std::initializer_list<const Input*> inputs) {
  const Index rows = upper ? 1 : job.rows();
  const Index columns = upper ? job.rows() * (job.rows() - 1) / 2 : job.partners();
  if (view.rows != rows || view.columns != columns || (view.data == nullptr && columns > 0)) {
    throw UsageError(fmt::format("the output for {} is {} x {}{}, but must be {} x {}", name, view.rows, view.columns,
                                 view.data == nullptr ? " with no data" : "", rows, columns));
  }
  if (view.memory != memory) throw UsageError("the outputs must be all in host memory or all in GPU memory");
  const Range written = extent_of(view);
  for (const Input* input : inputs) {
    if (input == nullptr || columns == 0) continue;
    if (const Range read = extent_of(*input); read.begin < written.end && written.begin < read.end) {
      throw UsageError(fmt::format("the output for {} overlaps an input; give it memory of its own", name));
    }
  }
}

void correlate_views(Runtime& runtime, const Outputs& out, const Input& x, const Input* y, const Options& options) {
  const Sources sources(x, y);
  const Input r = std::visit([](auto view) { return Input(view); }, out.r);
  Job job = sources.job(options);
  set_result_type(job, float_type_for(r.type), options);
  job.counts = out.n.data != nullptr;
  job.p_values = out.p.data != nullptr;
  check_job(job);
  if (out.upper && y != nullptr) throw UsageError("two inputs give no symmetric matrix, so it has no upper triangle");
  check_output(r, "r", job, out.upper, r.memory, {&x, y});
  if (job.counts) check_output(out.n, "n", job, out.upper, r.memory, {&x, y});
  if (job.p_values) check_output(out.p, "p", job, out.upper, r.memory, {&x, y});
  if (r.memory == Memory::gpu) {
    job.delivery = Delivery::gpu_memory;
    job.gpu_outputs = out;
    return run(runtime, job, {}, options);
  }
  MemorySink sink(out, job.rows());
  run(runtime, job, {.blocks = {&sink}}, options);
}

template <class T>
std::vector<std::vector<T>> correlate_nested(Runtime& runtime, const std::vector<std::vector<T>>& x,
                                             const Options& options) {
  const NestedSource<T> source(x);
  Job job = make_job(source, nullptr, options);
  set_result_type(job, source.info().type, options);
  NestedSink<T> sink(job.rows());
  run(runtime, job, {.blocks = {&sink}}, options);
  return sink.take();
}

void select_edges(Runtime& runtime, EdgeSink& sink, const Input& x, const Input* y, const Selection& selection,
                  const Options& options) {
  const Sources sources(x, y);
  run(runtime, sources.job(options, &selection), {.edges = {&sink}}, options);
}

struct ListSink : EdgeSink {
  std::span<Edge> lend(Index count) override { return list.extend(count); }
  void write(std::span<const Edge> /*already_in_the_list*/) override {}
  EdgeList list;
};

struct ConsumerSink : EdgeSink {
  ConsumerSink(const Runtime& owner, const EdgeConsumer& function) : runtime(owner), consumer(function) {}
  void write(std::span<const Edge> edges) override {
    const Inside inside(runtime);
    consumer(edges);
  }
  const Runtime& runtime;
  const EdgeConsumer& consumer;
};

}  // namespace

Engine::Engine() : Engine(Resources{}) {}
Engine::Engine(const Resources& resources) : runtime_(std::make_unique<Runtime>(resources)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::correlate_into(const Outputs& out, const Input& x, const Options& options) {
  correlate_views(*runtime_, out, x, nullptr, options);
}

void Engine::correlate_into(const Outputs& out, const Input& x, const Input& y, const Options& options) {
  correlate_views(*runtime_, out, x, &y, options);
}

std::vector<std::vector<float>> Engine::correlate(const std::vector<std::vector<float>>& x, const Options& options) {
  return correlate_nested(*runtime_, x, options);
}

std::vector<std::vector<double>> Engine::correlate(const std::vector<std::vector<double>>& x, const Options& options) {
  return correlate_nested(*runtime_, x, options);
}

EdgeList Engine::select(const Input& x, const Selection& selection, const Options& options) {
  ListSink sink;
  select_edges(*runtime_, sink, x, nullptr, selection, options);
  return std::move(sink.list);
}

EdgeList Engine::select(const Input& x, const Input& y, const Selection& selection, const Options& options) {
  ListSink sink;
  select_edges(*runtime_, sink, x, &y, selection, options);
  return std::move(sink.list);
}

void Engine::select_into(const EdgeConsumer& consumer, const Input& x, const Selection& selection,
                         const Options& options) {
  ConsumerSink sink(*runtime_, consumer);
  select_edges(*runtime_, sink, x, nullptr, selection, options);
}

void Engine::select_into(const EdgeConsumer& consumer, const Input& x, const Input& y, const Selection& selection,
                         const Options& options) {
  ConsumerSink sink(*runtime_, consumer);
  select_edges(*runtime_, sink, x, &y, selection, options);
}

void Engine::split_into(const EdgeArrays& out, std::span<const Edge> edges) {
  Inside::refuse(*runtime_);
  runtime_->split(out, edges);
}

Report Engine::last_report() const {
  Inside::refuse(*runtime_);
  return runtime_->last_report();
}

}  // namespace corr
