#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

// Paths and names in files need not be UTF-8. Python's "surrogateescape" carries their other bytes there and back.
namespace corr::python {

inline std::string from_python(nanobind::handle text) {
  const auto bytes =
      nanobind::steal<nanobind::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) throw nanobind::python_error();
  return {bytes.c_str(), bytes.size()};
}

inline std::vector<std::string> all_from_python(nanobind::handle texts) {
  std::vector<std::string> all;
  all.reserve(nanobind::len(texts));
  for (const nanobind::handle text : texts) all.push_back(from_python(text));
  return all;
}

inline nanobind::object to_python(std::string_view text, const char* other_bytes = "surrogateescape") {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), other_bytes);
  if (decoded == nullptr) throw nanobind::python_error();
  return nanobind::steal(decoded);
}

/// For people: it can be printed whatever it holds.
inline nanobind::object message_to_python(std::string_view text) { return to_python(text, "backslashreplace"); }

inline nanobind::list all_to_python(const std::vector<std::string>& texts) {
  nanobind::list all;
  for (const std::string& text : texts) all.append(to_python(text));
  return all;
}

}  // namespace corr::python
