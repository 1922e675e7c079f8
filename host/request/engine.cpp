#include <corr/engine.hpp>
#include <corr/error.hpp>
#include <mutex>
#include <new>
#include <utility>

#include "request/check.hpp"
#include "request/nested_vectors.hpp"
#include "request/request_run.hpp"
#include "request/single_files.hpp"

namespace corr {
namespace {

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

template <class Work>
auto as_a_call(const Runtime& runtime, Work work) {
  Inside::refuse(runtime);
  const Inside inside(runtime);
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("out of host memory; free some, or set a lower " + mention("host_memory"), 0);
  }
}

struct ConsumerSink : EdgeSink {
  ConsumerSink(const Runtime& owner, const EdgeConsumer& function) : runtime(owner), consumer(function) {}
  void write(std::span<const Edge> edges) override {
    const Inside inside(runtime);
    const MemoryMeter::Scope unmetered(nullptr);
    consumer(edges);
  }
  const Runtime& runtime;
  const EdgeConsumer& consumer;
};

Request matrix_request(const Outputs& out, const Input& x, Data y, const Options& options) {
  return {.input = x, .with = std::move(y), .options = options, .memory = {.matrices = [&out](const ResultInfo&) {
                                                                  return out;
                                                                }}};
}

Request edge_request(InMemory memory, const Input& x, Data y, const Selection& selection, const Options& options) {
  return {.input = x, .with = std::move(y), .options = options, .selection = selection, .memory = std::move(memory)};
}

template <class T>
std::vector<std::vector<T>> correlate_nested(Engine& engine, const std::vector<std::vector<T>>& x, Options options) {
  const std::shared_ptr<const Source> source = std::make_shared<NestedSource<T>>(x);
  options.precision = precision_of_result(source->info().type, options);
  NestedSink<T> sink(source->info().rows);
  engine.run({.input = source, .options = std::move(options), .memory = {.block_sinks = {&sink}}});
  return sink.take();
}

}  // namespace

struct Engine::State {
  explicit State(const Resources& resources) : runtime(resources) {}

  Runtime runtime;
  std::mutex report_mutex;
  Report last_report;
};

Engine::Engine() : Engine(Resources{}) {}
Engine::Engine(const Resources& resources) : state_(std::make_unique<State>(resources)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

Report Engine::run(const Request& request) {
  return as_a_call(state_->runtime, [&] {
    check(request);
    Report report = RequestRun(state_->runtime, request, RequestRun::Purpose::run).run();
    const std::lock_guard lock(state_->report_mutex);
    state_->last_report = report;
    return report;
  });
}

RunPlan Engine::plan(const Request& request) {
  return as_a_call(state_->runtime, [&] {
    check_for_planning(request);
    return RequestRun(state_->runtime, request, RequestRun::Purpose::plan).plan();
  });
}

std::shared_ptr<const Source> Engine::read(const Request& request) {
  return as_a_call(state_->runtime, [&] { return read_source(state_->runtime, request); });
}

Report Engine::write(const Source& source, const Request& request) {
  return as_a_call(state_->runtime, [&] { return write_source(state_->runtime, source, request); });
}

void Engine::correlate_into(const Outputs& out, const Input& x, const Options& options) {
  run(matrix_request(out, x, {}, options));
}

void Engine::correlate_into(const Outputs& out, const Input& x, const Input& y, const Options& options) {
  run(matrix_request(out, x, y, options));
}

std::vector<std::vector<float>> Engine::correlate(const std::vector<std::vector<float>>& x, const Options& options) {
  return correlate_nested(*this, x, options);
}

std::vector<std::vector<double>> Engine::correlate(const std::vector<std::vector<double>>& x, const Options& options) {
  return correlate_nested(*this, x, options);
}

EdgeList Engine::select(const Input& x, const Selection& selection, const Options& options) {
  EdgeList edges;
  run(edge_request({.edges = &edges}, x, {}, selection, options));
  return edges;
}

EdgeList Engine::select(const Input& x, const Input& y, const Selection& selection, const Options& options) {
  EdgeList edges;
  run(edge_request({.edges = &edges}, x, y, selection, options));
  return edges;
}

void Engine::select_into(const EdgeConsumer& consumer, const Input& x, const Selection& selection,
                         const Options& options) {
  ConsumerSink sink(state_->runtime, consumer);
  run(edge_request({.edge_sinks = {&sink}}, x, {}, selection, options));
}

void Engine::select_into(const EdgeConsumer& consumer, const Input& x, const Input& y, const Selection& selection,
                         const Options& options) {
  ConsumerSink sink(state_->runtime, consumer);
  run(edge_request({.edge_sinks = {&sink}}, x, y, selection, options));
}

void Engine::split_into(const EdgeArrays& out, std::span<const Edge> edges) {
  as_a_call(state_->runtime, [&] { state_->runtime.split(out, edges); });
}

Report Engine::last_report() const {
  Inside::refuse(state_->runtime);
  const std::lock_guard lock(state_->report_mutex);
  return state_->last_report;
}

void Engine::release() {
  as_a_call(state_->runtime, [&] {
    Timeline unreported;
    state_->runtime.release(unreported);
  });
}

}  // namespace corr
