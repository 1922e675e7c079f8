#pragma once

#include <corr/error.hpp>
#include <exception>
#include <string>

namespace corr::python {

/// `by="columns"`, `header=True`, `corr.configure(host_memory="4G")`.
std::string spell_as_keyword(const Remedy& remedy);

/// Raises the library's errors as those of corr.errors. It has the form of nanobind's exception translators.
void translate_error(const std::exception_ptr& thrown, void* payload);

}  // namespace corr::python
