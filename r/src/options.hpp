#pragma once

#include <corr/option_table.hpp>
#include <corr/sparse.hpp>

#include "values.hpp"

// The library's options: from the values that R/keywords.R and R/inputs.R make, and back into R's spelling.
namespace corr::r {

inline Index count_in(SEXP list, const char* name) { return static_cast<Index>(Rf_asReal(element(list, name))); }

/// It may have to expand a compact vector such as 1:10, which only R's own thread may do.
inline const void* numbers_of(SEXP vector) { return cpp11::safe[DATAPTR_RO](vector); }

inline Input dense_input(SEXP data) {
  SEXP values = element(data, "values");
  const bool is_double = TYPEOF(values) == REALSXP;
  const Index bytes = is_double ? sizeof(double) : sizeof(int);
  const bool by_columns = is_true(data, "by_columns");
  Input input;
  input.data = numbers_of(values);
  input.type = is_double ? ElementType::f64 : ElementType::i32;
  input.rows = count_in(data, "variable_count");
  input.columns = count_in(data, "observation_count");
  input.row_stride_bytes = bytes * (by_columns ? input.columns : 1);
  input.column_stride_bytes = bytes * (by_columns ? 1 : input.rows);
  return input.stacked(count_in(data, "members"), bytes * input.rows * input.columns);
}

/// A dgCMatrix is compressed by R's columns.
inline SparseInput sparse_input(SEXP data) {
  SEXP values = element(data, "values");
  return {.rows = count_in(data, "variable_count"),
          .columns = count_in(data, "observation_count"),
          .column_major = !is_true(data, "by_columns"),
          .entries = Rf_xlength(values),
          .starts = {numbers_of(element(data, "starts")), ElementType::i32},
          .indices = {numbers_of(element(data, "indices")), ElementType::i32},
          .values = {numbers_of(values), ElementType::f64}};
}

/// Arrays are borrowed, so `value` must outlive the run.
inline OptionValue option_value(SEXP value, const Resources& resources) {
  if (TYPEOF(value) == STRSXP) return texts_of(value).at(0);
  if (SEXP items = element(value, "items"); items != R_NilValue) return texts_of(items);
  const std::string name = texts_of(element(value, "name")).at(0);
  auto variables = texts_of(element(value, "variables"));
  auto observations = texts_of(element(value, "observations"));
  if (element(value, "starts") == R_NilValue) {
    return Data(named_array(dense_input(value), name, std::move(variables), std::move(observations)));
  }
  return Data(
      named_sparse(sparse_input(value), name, std::move(variables), std::move(observations), resources.threads));
}

/// `options` is a list in which a name may come again and again.
template <class Target>
void set_options(Target& target, SEXP options, const Resources& resources) {
  const std::vector<std::string> names = texts_of(Rf_getAttrib(options, R_NamesSymbol));
  for (R_xlen_t i = 0; i < std::ssize(names); ++i) {
    set_option(target, names[i], option_value(VECTOR_ELT(options, i), resources));
  }
}

inline std::string as_literal(const std::string& value) {
  if (value == "yes" || value == "no") return value == "yes" ? "TRUE" : "FALSE";
  if (value.find_first_not_of("0123456789.", value.starts_with('-') ? 1 : 0) == std::string::npos) return value;
  std::string literal = "\"";
  for (const char c : value) (c == '"' || c == '\\' ? literal += '\\' : literal) += c;
  return literal + '"';
}

/// `by = "columns"`.
inline std::string spell_as_argument(const Remedy& remedy) {
  const std::string name = remedy.option == "input" ? "x" : remedy.option == "with" ? "y" : remedy.option;
  return remedy.value.empty() ? name : name + " = " + as_literal(remedy.value);
}

/// The columns of a data frame.
inline cpp11::sexp describe_options(std::span<const Option> options) {
  constexpr std::array steps{"read", "prepare", "statistic", "function", "result", "machine", "checks"};
  constexpr std::array takes{"nothing", "value", "list", "path", "data"};
  const auto column = [&](auto get) {
    std::vector<std::string> texts;
    for (const Option& option : options) texts.emplace_back(std::invoke(get, option));
    return to_strings(texts);
  };
  return to_list({{"name", column(&Option::name)},
                  {"step", column([&](const Option& option) { return steps.at(static_cast<int>(option.step)); })},
                  {"takes", column([&](const Option& option) { return takes.at(static_cast<int>(option.takes)); })},
                  {"value", column(&Option::placeholder)},
                  {"implied", column(&Option::implied)},
                  {"help", column([](const Option& option) { return spell(option.help, spell_as_argument); })}});
}

}  // namespace corr::r
