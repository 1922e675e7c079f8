#include "errors.hpp"

#include <algorithm>
#include <corr/option_table.hpp>

#include "text.hpp"

namespace corr::python {
namespace {

namespace nb = nanobind;

bool is_number(const std::string& text) {
  return text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == std::string::npos;
}

std::string as_literal(const std::string& value) {
  if (value == "yes" || value == "no") return value == "yes" ? "True" : "False";
  if (is_number(value)) return value;
  std::string literal = "\"";
  for (const char c : value) (c == '"' || c == '\\' ? literal += '\\' : literal) += c;
  return literal + '"';
}

void raise_as(const char* type, const Error& error) {
  // A signal handler's exception wins.
  if (PyErr_Occurred() != nullptr) return;
  PyErr_SetObject(nb::object(nb::module_::import_("corr.errors").attr(type)).ptr(),
                  message_to_python(error.message(spell_as_keyword)).ptr());
}

}  // namespace

std::string spell_as_keyword(const Remedy& remedy) {
  std::string name = remedy.option == "input" ? "x" : remedy.option == "with" ? "y" : remedy.option;
  if (remedy.value.empty()) return name;
  const std::string keyword = name + "=" + as_literal(remedy.value);
  const auto resources = resource_options();
  const bool is_resource =
      std::any_of(resources.begin(), resources.end(), [&](const Option& option) { return option.name == name; });
  return is_resource ? "corr.configure(" + keyword + ")" : keyword;
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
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
  } catch (const ValidationFailed& error) {
    raise_as("ValidationError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace corr::python
