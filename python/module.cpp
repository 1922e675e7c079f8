// corr._core: the library as Python sees it. What concerns Python's own types is in the package around it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <array>
#include <corr/corr.hpp>
#include <cstdint>
#include <memory>
#include <tuple>

#include "call.hpp"
#include "errors.hpp"
#include "merging.hpp"
#include "sources.hpp"
#include "text.hpp"

namespace corr::python {
namespace {

namespace nb = nanobind;

/// An engine whose end does not depend on who still refers to it. The package lets one thread at a time use it.
struct OwnedEngine {
  explicit OwnedEngine(const nb::dict& settings) {
    Resources resources;
    for (const auto [name, value] : settings) set_option(resources, from_python(name), from_python(value));
    engine = std::make_unique<Engine>(resources);
  }

  std::unique_ptr<Engine> engine;
};

/// Uninitialized bytes for a result, on huge pages when large.
nb::ndarray<nb::numpy, std::uint8_t> allocate(Index rows, Index row_bytes) {
  using Bytes = Matrix<std::uint8_t>;
  auto* bytes = new Bytes(rows, row_bytes);
  const nb::capsule owner(bytes, [](void* held) noexcept { delete static_cast<Bytes*>(held); });
  return {bytes->data(), {static_cast<std::size_t>(rows * row_bytes)}, owner};
}

/// Each as the fields of a corr._keywords.Option.
nb::list describe_options(std::span<const Option> options) {
  constexpr std::array steps{"read", "prepare", "statistic", "function", "result", "machine", "checks"};
  constexpr std::array takes{"nothing", "value", "list", "path", "data"};
  nb::list rows;
  for (const Option& option : options) {
    rows.append(nb::make_tuple(option.name, steps.at(static_cast<std::size_t>(option.step)),
                               takes.at(static_cast<std::size_t>(option.takes)), option.placeholder,
                               spell(option.help, spell_as_keyword), option.implied));
  }
  return rows;
}

template <class Enum>
nb::list names_to_python(const std::vector<Enum>& values) {
  nb::list names;
  for (const Enum value : values) names.append(to_python(name_of(value)));
  return names;
}

void bind(nb::module_& module) {
  // A forked child and daemon threads keep objects past the end on purpose.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  bind_sources(module);
  bind_merging(module);

  module.attr("version") = to_python(version());
  module.attr("request_options") = describe_options(request_options());
  module.attr("resource_options") = describe_options(resource_options());
  module.def("gpu_count", [] { return describe_machine().gpus.size(); });
  module.def("stop_other_threads", stop_other_threads);
  module.def("allocate", allocate);

  nb::class_<ResultInfo>(module, "ResultInfo")
      .def_prop_ro("rows", [](const ResultInfo& result) -> const SourceInfo& { return result.rows; })
      .def_prop_ro("columns", [](const ResultInfo& result) -> const SourceInfo& { return result.columns; })
      .def_prop_ro("shape",
                   [](const ResultInfo& result) { return nb::make_tuple(result.rows.rows, result.columns.rows); })
      .def_prop_ro("precision", [](const ResultInfo& result) { return to_python(name_of(result.precision)); })
      .def_ro("members", &ResultInfo::members)
      .def_prop_ro("fields", [](const ResultInfo& result) { return names_to_python(result.fields); });
  nb::class_<Report>(module, "Report").def("to_json", &to_json);
  nb::class_<OwnedEngine>(module, "Engine")
      .def(nb::init<const nb::dict&>())
      .def("close", [](OwnedEngine& self) { self.engine.reset(); })
      .def("abandon", [](OwnedEngine& self) { std::ignore = self.engine.release(); });
  nb::class_<Call>(module, "Call")
      .def(nb::init<const nb::dict&, nb::handle>())
      .def_prop_ro("selects", &Call::selects)
      .def_prop_ro("summaries", [](const Call& call) { return names_to_python(call.summaries()); })
      .def("keep_result", &Call::keep_result)
      .def("run", [](Call& call, OwnedEngine& on) { return call.run(*on.engine); })
      .def("plan", [](Call& call, OwnedEngine& on) { return call.plan(*on.engine); })
      .def("read", [](Call& call, OwnedEngine& on) { return call.read(*on.engine); });
}

}  // namespace
}  // namespace corr::python

NB_MODULE(_core, module) { corr::python::bind(module); }
