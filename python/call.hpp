#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <corr/engine.hpp>
#include <string>
#include <vector>

#include "sources.hpp"

namespace corr::python {

/// Once Python is exiting, only the jobs of the thread that calls this may go on.
void stop_other_threads();

/// Lets other Python threads run meanwhile, and raises what a signal handler has raised.
template <class Work>
void without_gil(Work work) {
  {
    const nanobind::gil_scoped_release released;
    work();
  }
  if (PyErr_Occurred() != nullptr) throw nanobind::python_error();
}

/// A request, and the Python object that hears from its run: a corr._receiver.Receiver. Use it with the GIL held.
class Call {
 public:
  /// The options are by name, each a str, a list of str or a Source. A tuple of these sets an option again and again.
  Call(const nanobind::dict& options, nanobind::handle receiver);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] bool selects() const { return request_.selection.has_value(); }
  [[nodiscard]] std::vector<Summary> summaries() const {
    return request_.selection ? request_.selection->summary : std::vector<Summary>{};
  }
  /// Keeps the result in memory: a matrix, edges or a summary, whichever the options ask for.
  void keep_result(bool tests, bool upper, bool edges_on_gpu);

  Report run(Engine& engine);
  /// Of the report, only the plan's part is filled in.
  Report plan(Engine& engine);
  HeldSource read(Engine& engine);

 private:
  bool may_continue(double share_done);
  Outputs matrices(const ResultInfo& result, bool upper);
  EdgeArrays edge_arrays(Index count);
  void hand_over_summary();
  const BorrowedArray& borrow(nanobind::handle exported);

  nanobind::dict options_;
  nanobind::object receiver_;
  Request request_;
  Matrix<double> summary_;
  std::vector<BorrowedArray> results_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace corr::python
