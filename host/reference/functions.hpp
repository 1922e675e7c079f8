#pragma once

#include <memory>

#include "reference/recomputer.hpp"

namespace corr::reference {

/// Recomputes a function of the matrix from the statistic's exact values, up to the distance. A pair's scale says how
/// much the function magnifies an error of the statistic.
class FunctionRecomputer {
 public:
  FunctionRecomputer(const Job& job, int threads, Index memory_bytes);
  ~FunctionRecomputer();

  /// What it holds beyond `memory_bytes`: the whole matrix, where the function needs that.
  static Index whole_matrix_bytes(const Job& job);

  /// As Recomputer's.
  void for_each_block(Indices rows, Indices columns, Recomputer::Skip skip,
                      const std::function<void(const PairBlock&)>& visit);
  [[nodiscard]] Index pairs_per_second() const;
  /// Whether one row's values need all of the statistic, and that costs more than a sample may.
  [[nodiscard]] bool rows_are_costly() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace corr::reference
