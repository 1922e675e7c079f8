#pragma once

#include <corr/matrix.hpp>
#include <cpp11/as.hpp>
#include <cpp11/protect.hpp>
#include <cpp11/sexp.hpp>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

// Plain values between R and C++. Text is UTF-8 on both sides.
namespace corr::r {

/// The element of a list by its name, or NULL.
inline SEXP element(SEXP list, const char* name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
    if (std::strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

inline bool is_true(SEXP list, const char* name) { return Rf_asLogical(element(list, name)) == TRUE; }

inline std::vector<std::string> texts_of(SEXP strings) {
  std::vector<std::string> texts(Rf_xlength(strings));
  for (R_xlen_t i = 0; i < std::ssize(texts); ++i) texts[i] = CHAR(STRING_ELT(strings, i));
  return texts;
}

inline cpp11::sexp allocate(SEXPTYPE type, Index length) { return cpp11::safe[Rf_allocVector](type, length); }

inline cpp11::sexp to_strings(const std::vector<std::string>& texts) {
  cpp11::sexp strings = allocate(STRSXP, std::ssize(texts));
  cpp11::unwind_protect([&] {
    for (R_xlen_t i = 0; i < std::ssize(texts); ++i) SET_STRING_ELT(strings, i, Rf_mkCharCE(texts[i].c_str(), CE_UTF8));
  });
  return strings;
}

inline cpp11::sexp to_string(const std::string& text) { return to_strings({text}); }

inline cpp11::sexp to_number(double number) { return cpp11::safe[Rf_ScalarReal](number); }

/// One element for each of `items`. T is int or double.
template <class T, class Items, class Get>
cpp11::sexp to_vector(const Items& items, Get get) {
  cpp11::sexp vector = allocate(std::is_same_v<T, int> ? INTSXP : REALSXP, std::ssize(items));
  T* next = nullptr;
  if constexpr (std::is_same_v<T, int>) {
    next = INTEGER(vector);
  } else {
    next = REAL(vector);
  }
  for (const auto& item : items) *next++ = static_cast<T>(std::invoke(get, item));
  return vector;
}

using Elements = std::vector<std::pair<std::string, cpp11::sexp>>;

inline cpp11::sexp to_list(const Elements& elements) {
  cpp11::sexp list = allocate(VECSXP, std::ssize(elements));
  std::vector<std::string> names;
  for (const auto& [name, value] : elements) {
    SET_VECTOR_ELT(list, std::ssize(names), value);
    names.push_back(name);
  }
  cpp11::safe[Rf_setAttrib](list, R_NamesSymbol, to_strings(names));
  return list;
}

}  // namespace corr::r
