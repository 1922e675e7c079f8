#pragma once

#include <corr/edges.hpp>
#include <vector>

namespace corr::testing {

/// Edges whose fields all differ, and an array for each field, which starts at zero.
template <class T>
struct SplitEdges {
  explicit SplitEdges(Index count) : row(count), col(count), r(count), n(count), p(count), q(count) {
    for (Index i = 0; i < count; ++i) {
      const auto value = static_cast<double>(i + 1);
      edges.push_back({i + 1, (Index{1} << 40) + i, 1 / value, i + 3, 2 / value, 3 / value});
    }
  }

  template <class U>
  static MatrixView<U> view(std::vector<U>& values) {
    return {values.data(), 1, std::ssize(values)};
  }

  EdgeArrays arrays() { return {view(row), view(col), view(r), view(n), view(p), view(q)}; }

  /// How many edges are wrong in some array.
  [[nodiscard]] Index wrong() const {
    Index count = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const Edge& edge = edges[i];
      count += row[i] != edge.row || col[i] != edge.col || r[i] != static_cast<T>(edge.r) || n[i] != edge.n ||
               p[i] != edge.p || q[i] != edge.q;
    }
    return count;
  }

  std::vector<Edge> edges;
  std::vector<Index> row, col;
  std::vector<T> r;
  std::vector<std::int32_t> n;
  std::vector<double> p, q;
};

}  // namespace corr::testing
