#pragma once

#include <nanobind/nanobind.h>

namespace corr::python {

/// Adds the functions of <corr/merging.hpp>, on NumPy vectors, for corr.dask.
void bind_merging(nanobind::module_& module);

}  // namespace corr::python
