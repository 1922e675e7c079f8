#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "core/thread_pool.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr::testing {

using CellValue = std::function<float(Index row, Index column)>;

/// Sends a result as an executor would: in square tiles, from the pool's threads, and mirrored where it can be.
inline void send_tiles(BlockSink& sink, const Job& job, const CellValue& value, Index side, ThreadPool& pool) {
  const Range all_rows{0, job.rows()};
  const Range all_columns{0, job.partners()};
  const Index across = all_columns.pieces(side);
  pool.for_each(all_rows.pieces(side) * across, [&](Index tile, int) {
    const Range rows = all_rows.piece(tile / across, side);
    const Range columns = all_columns.piece(tile % across, side);
    if (job.symmetric && columns.begin < rows.begin) return;
    std::vector<float> r(rows.size() * side);
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < columns.size(); ++j) r[i * side + j] = value(rows.begin + i, columns.begin + j);
    }
    const MatrixView<const float> view{r.data(), rows.size(), columns.size(), side};
    sink.write({rows, columns, job.symmetric && rows != columns, view});
  });
}

/// Row i follows factor i % groups. The factors depend only on the number of observations.
inline Matrix<double> interleaved_groups(Index rows, Index observations, Index groups) {
  std::mt19937 random(observations);
  std::normal_distribution<double> normal;
  std::vector<double> factors(groups * observations);
  for (double& value : factors) value = normal(random);
  Matrix<double> data(rows, observations);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < observations; ++j) data(i, j) = factors[i % groups * observations + j] + 0.3 * normal(random);
  }
  return data;
}

}  // namespace corr::testing
