// Times a warm engine for run.py: one JSON request on each line of standard input, one reply on standard output.
// It stays alive between requests, so that a whole run pays the GPU's start-up once.

#include <algorithm>
#include <chrono>
#include <corr/corr.hpp>
#include <corr/names.hpp>
#include <corr/option_table.hpp>
#include <corr/sparse.hpp>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "core/bytes.hpp"

#if CORR_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace corr {
namespace {

using Json = nlohmann::json;

#if CORR_WITH_CUDA
void check(cudaError_t status) {
  if (status != cudaSuccess) throw GpuError(cudaGetErrorString(status));
}

std::shared_ptr<void> allocate_on_gpu(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

std::shared_ptr<void> allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes));
  return {memory, cudaFreeHost};
}

void copy_over_bus(void* to, const void* from, Index bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
}

void fill_on_gpu(void* memory, int byte, Index bytes) { check(cudaMemset(memory, byte, bytes)); }
#else
void fill_on_gpu(void* /*memory*/, int /*byte*/, Index /*bytes*/) {}
std::shared_ptr<void> allocate_on_gpu(Index /*bytes*/) { throw GpuError("engine_timer was built without CUDA"); }
std::shared_ptr<void> allocate_pinned(Index bytes) { return allocate_on_gpu(bytes); }
void copy_over_bus(void* /*to*/, const void* /*from*/, Index /*bytes*/) {}
#endif

/// A host matrix, which the engine sees either as it is or as a copy on the GPU or in pinned memory.
template <class T>
class Placed {
 public:
  Placed(Matrix<T> matrix, const Json& place) : host_(std::move(matrix)), view_(host_.view()) {
    if (place != "gpu" && place != "pinned") return;
    copy_ = place == "gpu" ? allocate_on_gpu(bytes()) : allocate_pinned(bytes());
    copy_over_bus(copy_.get(), host_.data(), bytes());
    if (place == "gpu") view_ = view_.on_gpu();
    view_.data = static_cast<T*>(copy_.get());
  }

  [[nodiscard]] MatrixView<T> view() const { return view_; }

 private:
  [[nodiscard]] Index bytes() const { return view_.rows * view_.columns * Index{sizeof(T)}; }

  Matrix<T> host_;
  std::shared_ptr<void> copy_;
  MatrixView<T> view_;
};

template <class Enum>
Enum named(const std::string& name) {
  const auto found = std::find(names_of<Enum>.begin(), names_of<Enum>.end(), name);
  if (found == names_of<Enum>.end()) throw UsageError("unknown option value " + name);
  return static_cast<Enum>(found - names_of<Enum>.begin());
}

template <class T>
Matrix<T> read_input(const Json& request) {
  Matrix<T> x(request.at("rows"), request.at("columns"));
  std::ifstream file(request.at("input").get<std::string>(), std::ios::binary);
  file.seekg(2 * sizeof(std::uint32_t));
  file.read(reinterpret_cast<char*>(x.data()), x.rows() * x.columns() * Index{sizeof(T)});
  if (!file) throw InputError("cannot read the input");
  return x;
}

template <class T>
void write_output(const Json& request, const T* values, std::size_t count) {
  std::ofstream file(request.at("output").get<std::string>(), std::ios::binary);
  if (!file.write(reinterpret_cast<const char*>(values), count * sizeof(T)).flush()) throw Error("cannot write");
}

/// Repeats by the same rule as harness/timing.py. Leaves the last result in `result`; freeing one is not timed.
template <class Result, class Call>
std::vector<double> repeat(const Json& request, Result& result, const Call& call) {
  const auto once = [&] {
    result = {};
    const auto start = std::chrono::steady_clock::now();
    result = call();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  const Json& rule = request.at("rule");
  const double first_ms = once();
  if (first_ms > rule.at("first_stands_ms").get<double>()) return {first_ms};
  const double budget_ms = rule.at("budget_ms");
  std::vector<double> times;
  for (double total = 0; total < (times.size() < 3 ? 4 : 1) * budget_ms; total += times.back()) times.push_back(once());
  return times;
}

/// A square result for all calls to reuse. It starts with huge values, which show a cell that was never written.
template <class T>
class Poisoned {
 public:
  Poisoned(Index side, const Json& place) {
    constexpr int poison = 0x7f;
    const Index bytes = side * side * Index{sizeof(T)};
    memory_ = place == "gpu"      ? allocate_on_gpu(bytes)
              : place == "pinned" ? allocate_pinned(bytes)
                                  : detail::allocate(side, side, sizeof(T));
    view_ = {static_cast<T*>(memory_.get()), side, side};
    if (place == "gpu") {
      view_ = view_.on_gpu();
      fill_on_gpu(memory_.get(), poison, bytes);
    } else {
      std::memset(memory_.get(), poison, bytes);
    }
  }

  [[nodiscard]] MatrixView<T> view() const { return view_; }

 private:
  std::shared_ptr<void> memory_;
  MatrixView<T> view_;
};

/// Writes the cells among the sample's rows, of one matrix after the other. Only those rows leave the GPU.
template <class... T>
void write_sample(const Json& request, MatrixView<T>... matrices) {
  const std::vector<Index> sample = request.at("sample");
  std::vector<double> blocks;
  const auto append = [&]<class Cell>(MatrixView<Cell> matrix) {
    std::vector<Cell> fetched(matrix.columns);
    const bool on_gpu = matrix.memory == Memory::gpu;
    for (const Index row : sample) {
      if (on_gpu) copy_over_bus(fetched.data(), matrix.row(row), matrix.columns * Index{sizeof(Cell)});
      for (const Index column : sample) blocks.push_back(on_gpu ? fetched[column] : matrix(row, column));
    }
  };
  (append(matrices), ...);
  write_output(request, blocks.data(), blocks.size());
}

template <class T>
std::vector<double> time_matrix(Engine& engine, MatrixView<T> x, const Options& options, const Json& request) {
  Matrix<ResultOf<T>> r;
  std::vector<double> times;
  Request call{.input = Input(x), .options = options};
  for (const Json& option : request.at("options")) {
    set_option(call, option.at(0).get<std::string>(), option.at(1).get<std::string>());
  }
  const auto run_into = [&](MatrixView<ResultOf<T>> out) {
    call.memory.matrices = [out](const ResultInfo&) { return Outputs(out); };
    engine.run(call);
  };
  if (request.at("place") == "fresh") {
    times = repeat(request, r, [&] {
      Matrix<ResultOf<T>> fresh(x.rows, x.rows);
      run_into(fresh.view());
      return fresh;
    });
    write_sample(request, r.view());
  } else {
    const Poisoned<ResultOf<T>> out(x.rows, request.at("place"));
    times = repeat(request, r, [&] {
      run_into(out.view());
      return Matrix<ResultOf<T>>();
    });
    write_sample(request, out.view());
  }
  return times;
}

template <class T>
std::vector<double> time_test(Engine& engine, MatrixView<T> x, const Options& options, const Json& request) {
  TestResult<T> found;
  std::vector<double> times;
  if (request.at("place") == "fresh") {
    times = repeat(request, found, [&] { return engine.test(x, options); });
    write_sample(request, found.r.view(), found.n.view(), found.p.view());
  } else {
    const Poisoned<T> r(x.rows, request.at("place"));
    const Poisoned<std::int32_t> n(x.rows, request.at("place"));
    const Poisoned<double> p(x.rows, request.at("place"));
    times = repeat(request, found, [&] {
      engine.correlate_into({r.view(), n.view(), p.view()}, x, options);
      return TestResult<T>();
    });
    write_sample(request, r.view(), n.view(), p.view());
  }
  return times;
}

/// Writes the sample's rows of the result, whole.
template <class T>
std::vector<double> time_batch(Engine& engine, MatrixView<T> x, const Options& options, const Json& request) {
  const Json& batch = request.at("batch");
  Request job{.input = x, .options = options};
  if (const Index members = batch.at("members"); members > 0) {
    x.rows /= members;
    job.input = Input(x).stacked(members, x.rows * x.columns * Index{sizeof(T)});
  }
  if (batch.at("window") > 0) job.batch.window = batch.at("window").get<Index>();
  if (batch.at("mean")) job.batch.mean = Mean::fisher_z;
  Matrix<T> fresh;
  std::shared_ptr<void> on_gpu;
  MatrixView<T> r;
  job.memory.matrices = [&](const ResultInfo& info) {
    const Index rows = std::max<Index>(info.members, 1) * x.rows;
    if (x.memory == Memory::host) return Outputs(r = (fresh = Matrix<T>(rows, x.rows)).view());
    if (!on_gpu) on_gpu = allocate_on_gpu(rows * x.rows * Index{sizeof(T)});
    return Outputs(r = MatrixView<T>{static_cast<T*>(on_gpu.get()), rows, x.rows}.on_gpu());
  };
  Matrix<T> last;
  std::vector<double> times = repeat(request, last, [&] {
    engine.run(job);
    return std::move(fresh);
  });
  std::vector<T> sample;
  for (const Index row : request.at("sample")) {
    T* to = &*sample.insert(sample.end(), r.columns, 0);
    on_gpu ? copy_over_bus(to, r.row(row), r.columns * Index{sizeof(T)}) : void(std::copy_n(r.row(row), r.columns, to));
  }
  write_output(request, std::vector<double>(sample.begin(), sample.end()).data(), sample.size());
  return times;
}

/// GPU arrays for the batches of a selection. Each run gets those of the run before, as from PyTorch's allocator.
template <class T>
class EdgeBatches {
 public:
  void restart() { lent_ = 0; }

  EdgeArrays lend(Index count) {
    if (lent_ == batches_.size()) {
      batches_.push_back({array<Index>(count), array<Index>(count), array<T>(count), array<std::int32_t>(count),
                          array<double>(count), array<double>(count)});
    }
    return batches_[lent_++];
  }

  /// Adds the row's edges, which it finds by bisection.
  void fetch(Index row, std::vector<Edge>& edges) const {
    for (const EdgeArrays& batch : batches_) {
      const Index first = count_before(batch, row);
      const Index count = count_before(batch, row + 1) - first;
      const std::vector<Index> partners = download(batch.col.data + first, count);
      const std::vector<T> r = download(std::get<MatrixView<T>>(batch.r).data + first, count);
      for (Index index = 0; index < count; ++index) edges.push_back({row, partners[index], r[index], 0, 0, 0});
    }
  }

 private:
  template <class Value>
  MatrixView<Value> array(Index count) {
    void* memory = memory_.emplace_back(allocate_on_gpu(count * Index{sizeof(Value)})).get();
    return MatrixView<Value>{static_cast<Value*>(memory), 1, count}.on_gpu();
  }

  template <class Value>
  static std::vector<Value> download(const Value* first, Index count) {
    std::vector<Value> values(count);
    copy_over_bus(values.data(), first, count * Index{sizeof(Value)});
    return values;
  }

  static Index count_before(const EdgeArrays& batch, Index row) {
    const auto is_before = [row](const Index& on_gpu) { return download(&on_gpu, 1).front() < row; };
    return std::partition_point(batch.row.data, batch.row.data + batch.row.columns, is_before) - batch.row.data;
  }

  std::vector<std::shared_ptr<void>> memory_;
  std::vector<EdgeArrays> batches_;
  std::size_t lent_ = 0;
};

/// Edges of an input on the GPU stay there. Only those of the sample's rows are written.
template <class T>
std::vector<double> time_gpu_edges(Engine& engine, Request job, const Json& request) {
  EdgeBatches<T> batches;
  job.memory.gpu_edges = [&](Index count) { return batches.lend(count); };
  Report report;
  std::vector<double> times = repeat(request, report, [&] {
    batches.restart();
    return engine.run(job);
  });
  std::vector<Edge> edges;
  for (const Index row : request.at("sample")) batches.fetch(row, edges);
  write_output(request, edges.data(), edges.size());
  return times;
}

std::optional<Selection> selection_of(const Json& request) {
  Selection selection;
  if (!request.at("top_k").is_null()) selection.top_k = request.at("top_k").get<Index>();
  if (!request.at("threshold").is_null()) selection.threshold = request.at("threshold").get<double>();
  if (!request.at("fdr").is_null()) selection.fdr = request.at("fdr").get<double>();
  for (const std::string name : request.at("summary")) selection.summary.push_back(named<Summary>(name));
  const bool selects = selection.top_k || selection.threshold || selection.fdr || !selection.summary.empty();
  return selects ? std::optional(selection) : std::nullopt;
}

std::vector<double> time_selection(Engine& engine, const Input& x, const Options& options, const Json& request) {
  const Selection selection = selection_of(request).value_or(Selection{});
  const Request job{.input = x, .options = options, .selection = selection};
  if (!selection.summary.empty()) {
    Matrix<double> summary;
    std::vector<double> times = repeat(request, summary, [&] {
      Matrix<double> found;
      Request summed = job;
      summed.memory.summary = &found;
      engine.run(summed);
      return found;
    });
    write_output(request, summary.data(), summary.rows() * summary.columns());
    return times;
  }
  if (x.memory == Memory::gpu) {
    return (x.type == element_type_of<double>() ? time_gpu_edges<double> : time_gpu_edges<float>)(engine, job, request);
  }
  EdgeList edges;
  std::vector<double> times = repeat(request, edges, [&] { return engine.select(x, selection, options); });
  write_output(request, edges.data(), edges.size());
  return times;
}

/// The input is SciPy's three arrays of a CSR matrix of observations x variables, one after the other.
std::vector<double> time_sparse(Engine& engine, const Options& options, const Json& request) {
  std::ifstream file(request.at("input").get<std::string>(), std::ios::binary);
  const auto next_array = [&]<class T>(T, Index count) {
    Matrix<T> array(1, count);
    if (!file.read(reinterpret_cast<char*>(array.data()), count * Index{sizeof(T)})) throw InputError("cannot read");
    return array;
  };
  SparseInput x{request.at("rows"), request.at("columns"), true, request.at("entries")};
  const auto starts = next_array(Index{}, x.columns + 1);
  const auto indices = next_array(std::int32_t{}, x.entries);
  const auto values = next_array(float{}, x.entries);
  x.starts = {starts.data(), ElementType::i64};
  x.indices = {indices.data(), ElementType::i32};
  x.values = {values.data(), ElementType::f32};
  Matrix<float> r;
  std::vector<double> times = repeat(request, r, [&] {
    Matrix<float> fresh(x.rows, x.rows);
    Request job{.input = named_sparse(x, "x"), .options = options};
    job.memory.matrices = [&](const ResultInfo&) { return Outputs(fresh.view()); };
    engine.run(job);
    return fresh;
  });
  write_sample(request, r.view());
  return times;
}

/// Not from getrusage, whose figure starts at the peak of the process that started this one.
Index peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  Index kibibytes = 0;
  if (!(status >> kibibytes)) throw Error("/proc/self/status does not tell the peak of memory");
  return kibibytes * kib;
}

Json answer(Engine& engine, const Json& request) {
  const Options options{.method = named<Method>(request.at("method")),
                        .device = named<Device>(request.at("device")),
                        .math = named<Math>(request.at("math"))};
  const bool selects = selection_of(request).has_value();
  Json reply;
  const auto time = [&]<class T>(T) {
    if (request.contains("entries")) return time_sparse(engine, options, request);
    const Placed<T> stored(read_input<T>(request), request.at("place"));
    const MatrixView<T> x = request.at("by") == "columns" ? stored.view().transposed() : stored.view();
    if (selects) return time_selection(engine, x, options, request);
    if constexpr (std::is_floating_point_v<T>) {
      if (!request.at("batch").is_null()) return time_batch(engine, x, options, request);
      if (request.at("tested").get<bool>()) return time_test(engine, x, options, request);
    }
    return time_matrix(engine, x, options, request);
  };
  const Json& type = request.at("type");
  reply["ms"] = type == "int8" ? time(std::int8_t{}) : type == "float32" ? time(float{}) : time(double{});
  const Report report = engine.last_report();
  reply["device"] = name_of(report.device);
  reply["math"] = report.math;
  reply["edges"] = report.edges;
  reply["peak_resident_bytes"] = peak_resident_bytes();
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    reply["phases"][std::string(phase_names[phase])] = report.phases[phase].ms;
  }
  return reply;
}

void serve() {
  std::map<Index, Engine> engines_by_budget;
  for (std::string line; std::getline(std::cin, line);) {
    Json reply;
    try {
      const Json request = Json::parse(line);
      const Index budget = request.at("memory_budget");
      const Resources resources{.gpu_memory = budget, .host_memory = budget};
      reply = answer(engines_by_budget.try_emplace(budget, resources).first->second, request);
    } catch (const std::exception& error) {
      reply["error"] = error.what();
    }
    std::cout << reply << std::endl;
  }
}

}  // namespace
}  // namespace corr

int main() {  // NOLINT(bugprone-exception-escape): run.py reports a timer that dies, and starts another.
  corr::serve();
}
