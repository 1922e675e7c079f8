#pragma once

#include <vector>

#include "model/backend.hpp"
#include "model/neighbourhood.hpp"
#include "model/plan.hpp"

namespace corr::cpu {

/// Cuts tiles into blocks, one for each task. The cuts depend only on the job and the plan, so a pair's bits do too.
class BlockGrid {
 public:
  struct Cell {
    Range rows;
    Range columns;
  };

  BlockGrid(const Job& job, const Plan& plan);

  /// Bounds on every block, which do not depend on the number of threads.
  [[nodiscard]] Index most_rows() const { return most_rows_; }
  [[nodiscard]] Index most_columns() const { return most_columns_; }

  /// The tile's blocks that hold any of `rows` and may hold neighbours; of a diagonal tile, none left of the diagonal.
  [[nodiscard]] std::vector<Cell> cells(const Tile& tile, Range rows, const Neighbourhood& near) const;

 private:
  Index side_;
  Index most_rows_;
  Index most_columns_;
};

}  // namespace corr::cpu
