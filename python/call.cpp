#include "call.hpp"

#include <atomic>
#include <corr/option_table.hpp>
#include <cstdint>
#include <thread>

#include "errors.hpp"
#include "text.hpp"

namespace corr::python {
namespace {

namespace nb = nanobind;

std::atomic<std::thread::id> exiting_thread;

/// A shorter call is over before anybody wonders how far it is.
constexpr std::chrono::seconds long_call{1};

OptionValue option_value(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return from_python(value);
  if (nb::isinstance<nb::list>(value)) return all_from_python(value);
  return Data(nb::cast<const HeldSource&>(value).source);
}

nb::object lent(const ResultInfo& result) { return nb::cast(&result, nb::rv_policy::reference); }

}  // namespace

void stop_other_threads() { exiting_thread = std::this_thread::get_id(); }

Call::Call(const nb::dict& options, nb::handle receiver) : options_(options), receiver_(nb::borrow(receiver)) {
  for (const auto [key, value] : options) {
    const char* const name = nb::borrow<nb::str>(key).c_str();
    if (nb::isinstance<nb::tuple>(value)) {
      for (const nb::handle item : value) set_option(request_, name, option_value(item));
    } else {
      set_option(request_, name, option_value(value));
    }
  }
  request_.options.progress = [this](double share_done) { return may_continue(share_done); };
  request_.listener.spelling = spell_as_keyword;
  request_.listener.warning = [this](const std::string& warning) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_Occurred() == nullptr) receiver_.attr("warn")(message_to_python(warning));
  };
}

void Call::keep_result(bool tests, bool upper, bool edges_on_gpu) {
  if (!request_.selection) {
    request_.memory.matrices = [this, upper](const ResultInfo& result) { return matrices(result, upper); };
    request_.memory.counts = request_.memory.p_values = tests;
    return;
  }
  request_.upper = upper;
  if (!request_.selection->summary.empty()) {
    request_.memory.summary = &summary_;
  } else {
    auto& arrays_for = edges_on_gpu ? request_.memory.gpu_edges : request_.memory.host_edges;
    arrays_for = [this](Index count) { return edge_arrays(count); };
  }
  request_.listener.starting = [this](const ResultInfo& result) {
    const nb::gil_scoped_acquire gil;
    receiver_.attr("expect")(lent(result));
  };
}

Report Call::run(Engine& engine) {
  Report report;
  without_gil([&] { report = engine.run(request_); });
  if (request_.memory.summary != nullptr) hand_over_summary();
  // The receiver may now free each batch of edges as soon as it has joined it to the others.
  results_.clear();
  return report;
}

Report Call::plan(Engine& engine) {
  Report report;
  without_gil([&] { report.plan = engine.plan(request_); });
  report.device = report.plan.device;
  report.math = report.plan.math;
  report.rows = report.plan.rows;
  report.columns = report.plan.observations;
  return report;
}

HeldSource Call::read(Engine& engine) {
  HeldSource held;
  without_gil([&] { held.source = engine.read(request_); });
  return held;
}

/// If a signal handler raises, its exception stays set until the job has stopped.
bool Call::may_continue(double share_done) {
  const std::thread::id survivor = exiting_thread;
  if (survivor != std::thread::id{}) return survivor == std::this_thread::get_id();
  const nb::gil_scoped_acquire gil;
  if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) return false;
  const std::chrono::duration<double> gone = std::chrono::steady_clock::now() - start_;
  return gone < long_call ||
         nb::steal(PyObject_CallMethod(receiver_.ptr(), "progress", "dd", share_done, gone.count())).is_valid();
}

Outputs Call::matrices(const ResultInfo& result, bool upper) {
  const nb::gil_scoped_acquire gil;
  const nb::object arrays = receiver_.attr("matrices")(lent(result));
  Outputs out(MatrixView<float>{});
  out.r = borrow(arrays[0]).float_view();
  if (request_.memory.counts) out.n = borrow(arrays[1]).view<std::int32_t>();
  if (request_.memory.p_values) out.p = borrow(arrays[2]).view<double>();
  out.upper = upper;
  return out;
}

EdgeArrays Call::edge_arrays(Index count) {
  const nb::gil_scoped_acquire gil;
  const nb::object arrays = receiver_.attr("edges")(count);
  const auto field = [&](const char* name) { return borrow(arrays.attr("get")(name)); };
  return {field("row").view<Index>(),      field("col").view<Index>(), field("r").float_view(),
          field("n").view<std::int32_t>(), field("p").view<double>(),  field("q").view<double>()};
}

void Call::hand_over_summary() {
  const MatrixView<double> out = borrow(receiver_.attr("summary")(summary_.rows(), summary_.columns())).view<double>();
  for (Index row = 0; row < out.rows; ++row) {
    for (Index column = 0; column < out.columns; ++column) out(row, column) = summary_(row, column);
  }
}

const BorrowedArray& Call::borrow(nb::handle exported) { return results_.emplace_back(exported); }

}  // namespace corr::python
