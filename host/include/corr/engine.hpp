#pragma once

#include <corr/edges.hpp>
#include <corr/input.hpp>
#include <corr/matrix.hpp>
#include <corr/options.hpp>
#include <corr/outputs.hpp>
#include <corr/report.hpp>
#include <corr/request.hpp>
#include <corr/version.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace corr {

template <class T>
struct TestResult {
  Matrix<T> r;
  Matrix<std::int32_t> n;
  Matrix<double> p;
};

/// double for double input, else float.
template <class T>
using ResultOf = std::conditional_t<std::is_same_v<std::remove_const_t<T>, double>, double, float>;

/// Receives a selection's edges in their final order, a batch at a time, on one thread at a time.
using EdgeConsumer = std::function<void(std::span<const Edge>)>;

/// Owns the threads, the GPU context and the pinned and GPU buffers: make one and reuse it.
/// Calls from several threads take turns. A call returns once its result is complete, on the GPU too.
class CORR_API Engine {
 public:
  Engine();
  explicit Engine(const Resources& resources);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  /// Runs a whole job. The calls further down are short forms of this one.
  Report run(const Request& request);
  /// Reads the inputs and plans the job as run() would, but computes and writes nothing. It needs no output.
  RunPlan plan(const Request& request);

  /// Opens a file of any format, as Request::reading says, with the request's progress and listener.
  std::shared_ptr<const Source> read(const Request& request);
  /// Writes a source's own values to Request::files.out, such that read() gives them back. Only the progress and the
  /// listener of the request matter besides.
  Report write(const Source& source, const Request& request);

  /// Every row of x with every other, or with every row of y.
  void correlate_into(const Outputs& out, const Input& x, const Options& options = {});
  void correlate_into(const Outputs& out, const Input& x, const Input& y, const Options& options = {});

  template <class T>
  Matrix<ResultOf<T>> correlate(MatrixView<T> x, const Options& options = {}) {
    Matrix<ResultOf<T>> r(x.rows, x.rows);
    correlate_into(r.view(), x, options);
    return r;
  }
  template <class T, class U>
  Matrix<ResultOf<T>> correlate(MatrixView<T> x, MatrixView<U> y, const Options& options = {}) {
    Matrix<ResultOf<T>> r(x.rows, y.rows);
    correlate_into(r.view(), x, y, options);
    return r;
  }
  std::vector<std::vector<float>> correlate(const std::vector<std::vector<float>>& x, const Options& options = {});
  std::vector<std::vector<double>> correlate(const std::vector<std::vector<double>>& x, const Options& options = {});

  /// The correlations with their numbers of observations and two-sided p-values.
  template <class T>
  TestResult<ResultOf<T>> test(MatrixView<T> x, const Options& options = {}) {
    TestResult<ResultOf<T>> result{{x.rows, x.rows}, {x.rows, x.rows}, {x.rows, x.rows}};
    correlate_into({result.r.view(), result.n.view(), result.p.view()}, x, options);
    return result;
  }
  template <class T, class U>
  TestResult<ResultOf<T>> test(MatrixView<T> x, MatrixView<U> y, const Options& options = {}) {
    TestResult<ResultOf<T>> result{{x.rows, y.rows}, {x.rows, y.rows}, {x.rows, y.rows}};
    correlate_into({result.r.view(), result.n.view(), result.p.view()}, x, y, options);
    return result;
  }

  /// With top_k: by row, strongest first, ties to the lower index. Otherwise each pair once, by row and column.
  EdgeList select(const Input& x, const Selection& selection, const Options& options = {});
  EdgeList select(const Input& x, const Input& y, const Selection& selection, const Options& options = {});
  void select_into(const EdgeConsumer& consumer, const Input& x, const Selection& selection,
                   const Options& options = {});
  void select_into(const EdgeConsumer& consumer, const Input& x, const Input& y, const Selection& selection,
                   const Options& options = {});
  /// Copies edges in host memory to an array for each field, with the engine's threads. It leaves the report as it is.
  void split_into(const EdgeArrays& out, std::span<const Edge> edges);

  /// What the last successful call cost.
  [[nodiscard]] Report last_report() const;

  /// Frees the host, pinned and GPU buffers that it keeps between calls. The next call allocates them again.
  void release();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace corr
