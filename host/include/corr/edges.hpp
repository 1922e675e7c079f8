#pragma once

#include <corr/matrix.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

namespace corr {

/// A selected pair. `p` is NaN for cosine and covariance, and `q` without Selection::fdr.
struct Edge {
  Index row;
  Index col;
  double r;
  Index n;
  double p;
  double q;
};

/// Edges in host memory. Unlike a vector it grows without copying.
class CORR_API EdgeList {
 public:
  [[nodiscard]] const Edge* data() const { return edges_.get(); }
  [[nodiscard]] std::size_t size() const { return edges_ ? size_ : 0; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] const Edge* begin() const { return data(); }
  [[nodiscard]] const Edge* end() const { return data() + size(); }
  const Edge& operator[](std::size_t index) const { return data()[index]; }

  /// Adds `count` uninitialized edges and returns them. Earlier pointers become invalid.
  std::span<Edge> extend(std::size_t count);

 private:
  struct Unmap {
    std::size_t bytes;
    CORR_API void operator()(Edge* edges) const;
  };
  std::unique_ptr<Edge, Unmap> edges_;
  std::size_t size_ = 0;
};

/// An array for each field: all in host memory, or all on the engine's GPU. Each view is one row of adjacent elements,
/// one for each edge. Views without data are left out.
struct EdgeArrays {
  MatrixView<Index> row{};
  MatrixView<Index> col{};
  std::variant<MatrixView<float>, MatrixView<double>> r{};
  MatrixView<std::int32_t> n{};
  MatrixView<double> p{};
  MatrixView<double> q{};
};

}  // namespace corr
