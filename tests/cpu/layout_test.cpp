#include <gtest/gtest.h>

#include <corr/names.hpp>
#include <utility>
#include <vector>

#include "cpu/block_grid.hpp"
#include "cpu/cpu_backend.hpp"
#include "source/memory_source.hpp"

namespace corr::cpu {
namespace {

/// A source with a shape, whose values are never read.
MemorySource shaped(Index rows, Index columns) {
  static const float value = 0;
  return {MatrixView<const float>{&value, rows, columns, 0, 0}, "x"};
}

TEST(BlockGrid, CoversEachPairOfADiagonalTileOnceWithinItsBounds) {
  for (const Index rows : {1, 17, 385, 1000}) {
    for (const int threads : {1, 16}) {
      const MemorySource source = shaped(rows, 5000);
      const Job job = make_job(source, nullptr, {});
      const BlockGrid grid(job, {.threads = threads, .panel_rows = rows, .tile_buffers = 1});
      const Panel panel{0, {0, rows}};
      Index pairs = 0;
      for (const BlockGrid::Cell& cell : grid.cells({panel, panel, true}, panel.rows, Neighbourhood(job))) {
        EXPECT_LE(cell.rows.size(), grid.most_rows());
        EXPECT_LE(cell.columns.size(), grid.most_columns());
        EXPECT_TRUE(cell.rows == cell.columns || cell.rows.end <= cell.columns.begin);
        pairs += cell.rows.size() * cell.columns.size() * (cell.rows == cell.columns ? 1 : 2);
      }
      EXPECT_EQ(pairs, rows * rows);
    }
  }
}

TEST(BlockGrid, KeepsItsCutsWhenOnlySomeRowsAreWanted) {
  const MemorySource source = shaped(2000, 100);
  const Job job = make_job(source, nullptr, {});
  const BlockGrid grid(job, {.panel_rows = 1000, .tile_buffers = 1});
  const Tile tile{{0, {0, 1000}}, {1, {1000, 2000}}};
  const std::vector<BlockGrid::Cell> all = grid.cells(tile, tile.left.rows, Neighbourhood(job));
  const std::vector<BlockGrid::Cell> last = grid.cells(tile, {998, 999}, Neighbourhood(job));
  ASSERT_FALSE(last.empty());
  EXPECT_LT(last.size(), all.size());
  EXPECT_EQ(last.back().rows, all.back().rows);
  EXPECT_EQ(last.back().columns, all.back().columns);
}

TEST(BlockGrid, SharesAFewLongRowsAmongTheThreads) {
  const MemorySource source = shaped(40, 1'000'000);
  const Job job = make_job(source, nullptr, {});
  const BlockGrid grid(job, {.threads = 8, .panel_rows = 40, .tile_buffers = 1});
  const Panel panel{0, {0, 40}};
  EXPECT_GE(grid.cells({panel, panel, true}, panel.rows, Neighbourhood(job)).size(), 8);
}

TEST(BackendBytes, NeverShrinkWhenThePlanGrows) {
  const MemorySource source = shaped(5000, 700);
  for (std::size_t method = 0; method < names_of<Method>.size(); ++method) {
    const Selection selection{.top_k = 5};
    const Job job = make_job(source, nullptr, {.method = static_cast<Method>(method)}, &selection);
    Index before = 0;
    for (Index rows = 1; rows <= 1100; ++rows) {
      Plan plan{.threads = 4, .panel_rows = rows, .panel_slots = 2, .tile_buffers = 1, .list_rows = rows};
      const Index bytes = backend_bytes(job, plan);
      ASSERT_GE(bytes, std::exchange(before, bytes)) << rows;
      ++plan.threads;
      ASSERT_GT(backend_bytes(job, plan), bytes) << rows;
    }
  }
}

}  // namespace
}  // namespace corr::cpu
