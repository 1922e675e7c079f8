#include "formats/heatmap/collector.hpp"

#include <gtest/gtest.h>

#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/grouping.hpp"
#include "formats/heatmap/scene.hpp"
#include "formats/text/named_variables.hpp"

namespace corr::testing {
namespace {

using heatmap::Grid;
using heatmap::Order;

Grid grid_of(const Job& job, HeatmapOrder order, const CellValue& value) {
  ThreadPool pool(2);
  const auto collector =
      heatmap::needs_averaging(job) ? heatmap::collect_pixels(job, order, pool) : heatmap::collect_cells(job, order);
  send_tiles(*collector, job, value, job.rows() / 3 + 1, pool);
  return collector->take_grid();
}

/// How many runs of one group the order has: `groups` if each group lies together.
Index runs(std::span<const Index> order, Index groups) {
  Index count = 1;
  for (std::size_t i = 1; i < order.size(); ++i) count += order[i] % groups != order[i - 1] % groups ? 1 : 0;
  return count;
}

float same_group(Index row, Index column) { return row % 4 == column % 4 ? 0.8F : -0.1F; }

TEST(HeatmapCells, GroupSimilarVariablesAndPutEmptyOnesLast) {
  const MemorySource source = variables(41);
  const auto value = [](Index i, Index j) { return i == 7 || j == 7 ? NAN : same_group(i, j); };
  const Grid grid = grid_of(job_of(source, source), HeatmapOrder::grouped, value);
  EXPECT_EQ(grid.rows, grid.columns);
  EXPECT_EQ(grid.rows.back(), 7);
  EXPECT_EQ(runs(std::span(grid.rows).first(40), 4), 4);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j < 40; ++j) ASSERT_EQ(grid.values(i, j), value(grid.rows[i], grid.columns[j]));
    ASSERT_TRUE(std::isnan(grid.values(i, 40)));
  }
}

TEST(HeatmapCells, GroupBothSidesOfTwoInputsUnlessToldNotTo) {
  const MemorySource left = variables(30);
  const MemorySource right = variables(9);
  const Grid grid = grid_of(job_of(left, right), HeatmapOrder::grouped, same_group);
  EXPECT_EQ(runs(grid.rows, 4), 4);
  EXPECT_EQ(runs(grid.columns, 4), 4);
  EXPECT_EQ(grid_of(job_of(left, right), HeatmapOrder::input, same_group).rows, heatmap::input_order(30));
}

TEST(HeatmapCells, GroupCovariancesByCorrelationWhateverTheScales) {
  const MemorySource source = variables(24);
  Job job = job_of(source, source);
  job.method = Method::covariance;
  const auto deviation = [](Index i) { return i < 12 ? 1.0F : 30.0F; };
  const Grid grid = grid_of(job, HeatmapOrder::grouped, [&](Index i, Index j) {
    return (i == j ? 1 : same_group(i, j)) * deviation(i) * deviation(j);
  });
  EXPECT_EQ(runs(grid.rows, 4), 4);
  EXPECT_EQ(grid.scale.limit(), 800);
}

TEST(HeatmapCells, LeaveTheDiagonalOutOfTheScaleOfFisherZ) {
  const MemorySource source = variables(6);
  Job job = job_of(source, source);
  job.fisher_z = true;
  EXPECT_EQ(grid_of(job, HeatmapOrder::grouped, [](Index i, Index j) { return i == j ? 8.4F : -1.3F; }).scale.limit(),
            1.5);
}

TEST(HeatmapScale, EndsOnARoundValueDespiteOutliers) {
  std::vector<double> values(1000, -0.037);
  values[0] = 1e9;
  values[1] = NAN;
  EXPECT_DOUBLE_EQ(heatmap::limit_for(values), 0.04);
  EXPECT_EQ(heatmap::limit_for({0, NAN}), 1);
}

void expect_means(const Job& job, const CellValue& value) {
  const Grid grid = grid_of(job, HeatmapOrder::grouped, value);
  const Index width = grid.values.columns();
  std::vector<double> sums(grid.values.rows() * width);
  std::vector<double> counts(sums.size());
  for (Index i = 0, rows = job.rows(), columns = job.partners(); i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      const Index pixel = i * grid.values.rows() / rows * width + j * width / columns;
      const float cell = value(grid.rows[i], grid.columns[j]);
      sums[pixel] += std::isnan(cell) ? 0 : cell;
      counts[pixel] += std::isnan(cell) ? 0 : 1;
    }
  }
  for (std::size_t pixel = 0; pixel < sums.size(); ++pixel) {
    const double got = grid.values.data()[pixel];
    ASSERT_TRUE(counts[pixel] == 0 ? std::isnan(got) : std::abs(got - sums[pixel] / counts[pixel]) < 1e-4) << pixel;
  }
}

TEST(HeatmapPixels, AreMeansOfTheCellsThatAreNotNaN) {
  const Matrix<double> data = interleaved_groups(1300, 12, 4);
  const MemorySource all(data, "x");
  const MemorySource few(MatrixView<const double>{data.data(), 7, 12}, "y");
  const auto value = [](Index i, Index j) {
    return (i + j) % 5 == 0 ? NAN : static_cast<float>(i * j % 201 - 100) / 100;
  };
  expect_means(job_of(all, all), value);
  expect_means(job_of(all, few), value);
  expect_means(job_of(few, all), value);
}

TEST(HeatmapPixels, TakeTheScaleOfCovarianceFromTheInput) {
  Matrix<double> data = interleaved_groups(1001, 400, 4);
  std::for_each(data.data(), data.data() + 1001 * 400, [](double& value) { value = 1e6 + 100 * value; });
  const MemorySource source(data, "x");
  Job job = job_of(source, source);
  job.method = Method::covariance;
  const Grid grid = grid_of(job, HeatmapOrder::input, [](Index i, Index j) { return i + j == 1000 ? -1e30F : 5000; });
  EXPECT_NEAR(grid.scale.limit(), 1.25e4, 0.26e4);
  EXPECT_NEAR(grid.values(2, 3), 5000, 1);
  EXPECT_EQ(grid.values(499, 499), -grid.scale.limit());
}

TEST(HeatmapSketch, FindsGroupsDespiteScalesGapsAndOutliers) {
  for (const auto& [observations, method] :
       {std::pair{40, Method::pearson}, {600, Method::spearman}, {5000, Method::pearson}}) {
    Matrix<double> data = interleaved_groups(400, observations, 4);
    for (Index i = 0; i < data.rows(); ++i) {
      for (Index j = 0; j < observations; ++j)
        data(i, j) = i == 9 ? 0.1 : (data(i, j) + 50) * (i % 3 == 0 ? 1e200 : 1e-200);
      data(i, i % 37) = NAN;
      if (method == Method::spearman && i != 9) data(i, 50 + i % 7) *= 1e6;
    }
    const MemorySource source(data, "x");
    ThreadPool pool(3);
    const Order order = heatmap::order_by_sketch(source, source, method, pool);
    EXPECT_EQ(order.back(), 9);
    EXPECT_EQ(runs(std::span(order).first(399), 4), 4) << observations;
  }
}

}  // namespace
}  // namespace corr::testing
