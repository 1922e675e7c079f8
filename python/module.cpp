// corr._core: the engine as Python sees it. What concerns Python's own types is in the package around it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <corr/corr.hpp>
#include <corr/names.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "borrowed_array.hpp"
#include "gpu/gpu_info.hpp"
#include "model/job.hpp"

namespace corr::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

template <class Enum>
Enum parse(const std::string& parameter, nb::handle value) {
  std::string_view name;
  nb::try_cast(value, name);
  std::string choices;
  for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
    if (names_of<Enum>[i] == name) return static_cast<Enum>(i);
  }
  for (const std::string_view choice : names_of<Enum>)
    choices.append(choices.empty() ? "'" : ", '").append(choice) += "'";
  throw UsageError(parameter + " must be one of " + choices + ", not " + nb::repr(value).c_str());
}

/// Set once Python is exiting, to the only thread whose jobs may go on.
std::atomic<std::thread::id> exiting_thread;

/// If a signal handler raises, its exception stays set until the job has stopped.
bool may_continue(double /*share_done*/) {
  const std::thread::id survivor = exiting_thread;
  if (survivor != std::thread::id{}) return survivor == std::this_thread::get_id();
  const nb::gil_scoped_acquire gil;
  return PyErr_Occurred() == nullptr && PyErr_CheckSignals() == 0;
}

void raise_as(const char* type, const Error& error) {
  // A signal handler's exception wins.
  if (PyErr_Occurred() != nullptr) return;
  PyErr_SetString(nb::object(nb::module_::import_("corr.errors").attr(type)).ptr(), error.what());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted&) {
    // SystemExit ends a daemon thread in silence.
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_SystemExit);
  } catch (const UsageError& error) {
    raise_as("UsageError", error);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const GpuError& error) {
    raise_as("GpuError", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemoryError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

template <class Work>
void without_gil(Work work) {
  {
    const nb::gil_scoped_release released;
    work();
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

/// An engine whose end does not depend on who still refers to it. The package lets one thread at a time use it.
struct OwnedEngine {
  std::unique_ptr<Engine> engine;

  void correlate(nb::handle x, nb::handle y, nb::handle r, nb::handle n, nb::handle p, bool upper,
                 const Options& options) const {
    const BorrowedArray left(x), right(y), correlations(r), counts(n), p_values(p);
    Outputs out(MatrixView<float>{}, counts.view<std::int32_t>(), p_values.view<double>());
    out.r = correlations.float_view();
    out.upper = upper;
    without_gil([&] {
      y.is_none() ? engine->correlate_into(out, left.input(), options)
                  : engine->correlate_into(out, left.input(), right.input(), options);
    });
  }

  [[nodiscard]] EdgeList select(nb::handle x, nb::handle y, const Selection& selection, const Options& options) const {
    const BorrowedArray left(x), right(y);
    EdgeList edges;
    without_gil([&] {
      edges = y.is_none() ? engine->select(left.input(), selection, options)
                          : engine->select(left.input(), right.input(), selection, options);
    });
    return edges;
  }

  void split(const EdgeList& edges, const nb::dict& arrays) const {
    const auto borrow = [&](const char* field) { return BorrowedArray(arrays.attr("get")(field)); };
    const BorrowedArray row = borrow("row"), col = borrow("col"), r = borrow("r");
    const BorrowedArray n = borrow("n"), p = borrow("p"), q = borrow("q");
    const EdgeArrays out{row.view<Index>(),      col.view<Index>(), r.float_view(),
                         n.view<std::int32_t>(), p.view<double>(),  q.view<double>()};
    without_gil([&] { engine->split_into(out, edges); });
  }
};

void construct_options(Options* place, nb::handle method, nb::handle missing, std::optional<Index> min_overlap,
                       nb::handle precision, bool fisher_z, nb::handle device, nb::handle math) {
  new (place) Options{.method = parse<Method>("method", method),
                      .missing = parse<Missing>("missing", missing),
                      .min_overlap = min_overlap,
                      .precision = parse<Precision>("precision", precision),
                      .fisher_z = fisher_z,
                      .device = parse<Device>("device", device),
                      .math = parse<Math>("math", math),
                      .progress = may_continue};
}

void construct_selection(Selection* place, std::optional<Index> top_k, std::optional<double> threshold,
                         std::optional<double> fdr, nb::handle sign) {
  new (place) Selection{top_k, threshold, fdr, parse<Sign>("sign", sign)};
}

void construct_engine(OwnedEngine* place, int gpu, Index gpu_memory, Index host_memory, int threads) {
  new (place) OwnedEngine{std::make_unique<Engine>(Resources{gpu, gpu_memory, host_memory, threads})};
}

/// Uninitialized bytes for a result, on huge pages when large.
nb::ndarray<nb::numpy, std::uint8_t> allocate(Index rows, Index row_bytes) {
  using Bytes = Matrix<std::uint8_t>;
  auto* bytes = new Bytes(rows, row_bytes);
  const nb::capsule owner(bytes, [](void* held) noexcept { delete static_cast<Bytes*>(held); });
  return {bytes->data(), {static_cast<std::size_t>(rows * row_bytes)}, owner};
}

nb::dict as_dict(const Report& report) {
  nb::dict phases;
  for (std::size_t i = 0; i < phase_names.size(); ++i) phases[nb::cast(phase_names[i])] = report.phases[i].ms;
  nb::dict fields;
  fields["device"] = name_of(report.device);
  fields["math"] = report.math;
  fields["rows"] = report.rows;
  fields["columns"] = report.columns;
  fields["total_ms"] = report.total_ms;
  fields["phases"] = phases;
  fields["pinned_bytes"] = report.pinned_bytes;
  fields["peak_gpu_bytes"] = report.peak_gpu_bytes;
  fields["peak_host_bytes"] = report.peak_host_bytes;
  fields["missing_cells"] = report.missing_cells;
  fields["constant_rows"] = report.constant_rows;
  return fields;
}

void bind(nb::module_& module) {
  // A forked child and daemon threads keep objects past the end on purpose.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);

  module.attr("version") = version();
  module.def("gpu_count", [] { return gpu::survey().gpus.size(); });
  module.def("stop_other_threads", [] { exiting_thread = std::this_thread::get_id(); });
  module.def("allocate", allocate);

  nb::class_<Options>(module, "Options")
      .def("__init__", construct_options, "method"_a.none(), "missing"_a.none(), "min_overlap"_a.none(), "precision"_a,
           "fisher_z"_a, "device"_a.none(), "math"_a.none())
      .def_prop_ro("has_p_values",
                   [](const Options& self) { return traits_of(self.method).p_values != math::PValues::none; });
  nb::class_<EdgeList>(module, "EdgeList").def("__len__", &EdgeList::size);
  nb::class_<Selection>(module, "Selection")
      .def("__init__", construct_selection, "top_k"_a.none(), "threshold"_a.none(), "fdr"_a.none(), "sign"_a.none());
  nb::class_<Report>(module, "Report").def_ro("warnings", &Report::warnings).def("as_dict", as_dict);
  nb::class_<OwnedEngine>(module, "Engine")
      .def("__init__", construct_engine)
      .def("correlate", &OwnedEngine::correlate, "x"_a, "y"_a.none(), "r"_a, "n"_a.none(), "p"_a.none(), "upper"_a,
           "options"_a)
      .def("select", &OwnedEngine::select, "x"_a, "y"_a.none(), "selection"_a, "options"_a)
      .def("split", &OwnedEngine::split)
      .def("last_report", [](const OwnedEngine& self) { return self.engine->last_report(); })
      .def("close", [](OwnedEngine& self) { self.engine.reset(); })
      .def("abandon", [](OwnedEngine& self) { std::ignore = self.engine.release(); });
}

}  // namespace
}  // namespace corr::python

NB_MODULE(_core, module) { corr::python::bind(module); }
