#pragma once

#include <algorithm>
#include <cmath>
#include <corr/edges.hpp>
#include <corr/options.hpp>
#include <functional>
#include <span>
#include <tuple>
#include <vector>

// Selections and summaries as the manual defines them, from all values of a matrix.
namespace corr::testing {

struct KnownMatrix {
  Index rows;
  Index columns;
  bool symmetric;
  std::function<double(Index, Index)> r;
  /// Only for max_p and FDR.
  std::function<double(double r)> p{};
};

using Triple = std::tuple<Index, Index, double>;

inline std::vector<Triple> triples_of(std::span<const Edge> edges) {
  std::vector<Triple> triples;
  for (const Edge& edge : edges) triples.emplace_back(edge.row, edge.col, edge.r);
  return triples;
}

/// NaN for the wrong sign.
inline double strength_by(Sign sign, double r) {
  if (sign == Sign::both) return std::abs(r);
  if (sign == Sign::signed_r) return r;
  r = sign == Sign::positive ? r : -r;
  return r > 0 ? r : std::nan("");
}

/// A row's partners that are near and not NaN.
inline std::vector<Edge> partners_in(const KnownMatrix& matrix, const Selection& selection, Index row,
                                     Index first = 0) {
  std::vector<Edge> partners;
  for (Index col = first; col < matrix.columns; ++col) {
    if ((matrix.symmetric && col == row) || (selection.within && std::abs(row - col) > selection.within->distance))
      continue;
    if (const double r = matrix.r(row, col); !std::isnan(r)) partners.push_back({row, col, r, 0, 0, 0});
  }
  return partners;
}

/// Keeps the strongest, ties to the earlier.
inline void keep_strongest(std::vector<Edge>& edges, Sign sign, Index count) {
  std::erase_if(edges, [&](const Edge& edge) { return std::isnan(strength_by(sign, edge.r)); });
  const auto end = edges.begin() + std::min(count, std::ssize(edges));
  std::ranges::partial_sort(
      edges, end, {}, [&](const Edge& edge) { return std::tuple(-strength_by(sign, edge.r), edge.row, edge.col); });
  edges.erase(end, edges.end());
}

inline double largest_discovered_p(const KnownMatrix& matrix, const std::vector<Edge>& family, double level) {
  std::vector<double> p(family.size());
  std::ranges::transform(family, p.begin(), [&](const Edge& edge) { return matrix.p(edge.r); });
  std::ranges::sort(p);
  while (!p.empty() && p.back() * static_cast<double>(family.size()) / static_cast<double>(p.size()) > level)
    p.pop_back();
  return p.empty() ? -1 : p.back();
}

inline std::vector<Triple> select_from(const KnownMatrix& matrix, const Selection& selection) {
  std::vector<Edge> family;
  std::vector<Edge> edges;
  for (Index row = 0; row < matrix.rows; ++row) {
    std::vector<Edge> some = partners_in(matrix, selection, row, matrix.symmetric ? row + 1 : 0);
    if (selection.fdr || selection.density) family.insert(family.end(), some.begin(), some.end());
    if (selection.top_k) keep_strongest(some = partners_in(matrix, selection, row), selection.sign, *selection.top_k);
    std::ranges::copy_if(some, std::back_inserter(edges), [&](const Edge& edge) {
      return strength_by(selection.sign, edge.r) >= selection.threshold.value_or(-HUGE_VAL);
    });
  }
  if (selection.fdr || selection.max_p) {
    const double most_p =
        std::min(selection.max_p.value_or(1), selection.fdr ? largest_discovered_p(matrix, family, *selection.fdr) : 1);
    std::erase_if(edges, [&](const Edge& edge) { return matrix.p(edge.r) > most_p; });
  }
  if (selection.density) {
    keep_strongest(family, selection.sign, std::llrint(*selection.density * static_cast<double>(family.size())));
    std::vector<bool> dense(matrix.rows * matrix.columns);
    for (const Edge& edge : family) {
      dense[edge.row * matrix.columns + edge.col] = true;
      if (matrix.symmetric) dense[edge.col * matrix.columns + edge.row] = true;
    }
    std::erase_if(edges, [&](const Edge& edge) { return !dense[edge.row * matrix.columns + edge.col]; });
  }
  return triples_of(edges);
}

}  // namespace corr::testing
