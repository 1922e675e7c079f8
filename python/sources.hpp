#pragma once

#include <nanobind/nanobind.h>

#include <corr/source.hpp>
#include <memory>
#include <vector>

#include "borrowed_array.hpp"

namespace corr::python {

/// A source, with the Python arrays that it reads. It has to outlive every run that uses the source.
struct HeldSource {
  std::vector<BorrowedArray> arrays;
  std::shared_ptr<const Source> source;
};

/// Adds the ways to make a source of what Python holds, and to look into one.
void bind_sources(nanobind::module_& module);

}  // namespace corr::python
