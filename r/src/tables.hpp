#pragma once

#include <climits>
#include <corr/names.hpp>
#include <corr/request.hpp>
#include <numeric>

#include "matrices.hpp"
#include "values.hpp"

// The results that become data frames, as lists of their columns.
namespace corr::r {

inline cpp11::sexp edge_column(const EdgeList& edges, EdgeField field) {
  switch (field) {
    case EdgeField::row:
      return to_vector<int>(edges, [](const Edge& edge) { return edge.row + 1; });
    case EdgeField::col:
      return to_vector<int>(edges, [](const Edge& edge) { return edge.col + 1; });
    case EdgeField::n:
      return to_vector<int>(edges, &Edge::n);
    case EdgeField::r2:
      return to_vector<double>(edges, [](const Edge& edge) { return edge.r * edge.r; });
    case EdgeField::p:
      return to_vector<double>(edges, &Edge::p);
    case EdgeField::q:
      return to_vector<double>(edges, &Edge::q);
    default:
      return to_vector<double>(edges, &Edge::r);
  }
}

inline cpp11::sexp edge_table(const EdgeList& edges, const std::vector<EdgeField>& fields) {
  if (edges.size() > INT_MAX) {
    throw Error("there are more edges than a data frame can hold; select fewer, or give " + mention("out", "FILE"));
  }
  Elements columns;
  for (const EdgeField field : fields) columns.emplace_back(name_of(field), edge_column(edges, field));
  return to_list(columns);
}

inline cpp11::sexp summary_table(const Matrix<double>& values, const std::vector<Summary>& summaries) {
  std::vector<Index> rows(values.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Elements columns;
  for (const Summary summary : summaries) {
    const auto value = [&, column = std::ssize(columns)](Index row) { return as_r_number(values(row, column)); };
    columns.emplace_back(name_of(summary), to_vector<double>(rows, value));
  }
  return to_list(columns);
}

/// The variables along one side of a result. `indices` count from 1 in the input, and are empty if all are there.
inline cpp11::sexp describe_axis(const SourceInfo& info) {
  return to_list({{"count", to_number(static_cast<double>(info.rows))},
                  {"names", to_strings(info.variable_names)},
                  {"indices", to_vector<int>(info.variable_indices, [](Index index) { return index + 1; })}});
}

}  // namespace corr::r
