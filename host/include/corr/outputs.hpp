#pragma once

#include <corr/matrix.hpp>
#include <cstdint>
#include <variant>

namespace corr {

/// Where the matrices go: all in host memory, or all on the engine's GPU. Views without data are not computed.
struct Outputs {
  std::variant<MatrixView<float>, MatrixView<double>> r;
  MatrixView<std::int32_t> n;
  MatrixView<double> p;
  /// Each view is one row of the M(M-1)/2 pairs i < j, in the order of SciPy's squareform.
  bool upper = false;

  template <class T>
  Outputs(MatrixView<T> correlations, MatrixView<std::int32_t> counts = {}, MatrixView<double> p_values = {})
      : r(correlations), n(counts), p(p_values) {}
};

}  // namespace corr
