#include "merging.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <corr/merging.hpp>
#include <corr/option_table.hpp>
#include <utility>

namespace corr::python {
namespace {

namespace nb = nanobind;

/// nanobind converts a vector of another type.
template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Vector<T>& vector) {
  return {vector.data(), vector.size()};
}

template <class T>
nb::ndarray<nb::numpy, T> as_numpy(std::vector<T> values) {
  auto* held = new std::vector<T>(std::move(values));
  const nb::capsule owner(held, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return {held->data(), {held->size()}, owner};
}

template <auto Choose>
nb::ndarray<nb::numpy, Index> chosen_places(const Vector<Index>& rows, const Vector<Index>& cols,
                                            const Vector<double>& strengths, Index count) {
  std::vector<Index> places;
  {
    const nb::gil_scoped_release released;
    places = Choose({span_of(rows), span_of(cols), span_of(strengths)}, count);
  }
  return as_numpy(std::move(places));
}

}  // namespace

void bind_merging(nb::module_& module) {
  module.def("strengths_of", [](const Vector<double>& values, const std::string& sign) {
    return as_numpy(strengths_of(span_of(values), static_cast<Sign>(parse_choice(sign, names_of<Sign>))));
  });
  module.def("top_k_places", chosen_places<top_k_places>);
  module.def("strongest_places", chosen_places<strongest_places>);
  module.def("count_p_values", [](const Vector<double>& p) { return as_numpy(count_p_values(span_of(p))); });
  module.def("bound_on_p", [](const Vector<Index>& histogram, Index family, double fdr) {
    return bound_on_p(span_of(histogram), family, fdr);
  });
  module.def("q_values", [](const Vector<double>& p, Index family) { return as_numpy(q_values(span_of(p), family)); });
  module.def("warning_of_short_overlaps", [](const Vector<std::int32_t>& n, Index observations) {
    return warning_of_short_overlaps(span_of(n), observations);
  });
}

}  // namespace corr::python
