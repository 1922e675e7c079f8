#include <cmath>

#include "formats/heatmap/collector.hpp"
#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/grouping.hpp"

namespace corr::heatmap {
namespace {

using Cells = MatrixView<const double>;

float bounded(double shade) { return std::isnan(shade) ? 0.0F : static_cast<float>(std::clamp(shade, -1.0, 1.0)); }

/// Rows of nothing but NaN go last, and `arrange` orders the others.
template <class Arrange>
Order order_rows(const Cells& cells, Arrange arrange) {
  Order rows = input_order(cells.rows);
  const auto vacant = std::stable_partition(rows.begin(), rows.end(), [&](Index row) {
    for (Index column = 0; column < cells.columns; ++column) {
      if (!std::isnan(cells(row, column))) return true;
    }
    return false;
  });
  const Order present(rows.begin(), vacant);
  if (present.empty()) return rows;
  const Order places = arrange(present);
  std::transform(places.begin(), places.end(), rows.begin(), [&](Index place) { return present[place]; });
  return rows;
}

Order order_by_own_row(const Cells& cells, double limit) {
  return order_rows(cells, [&](const Order& rows) {
    Matrix<float> profiles(std::ssize(rows), cells.columns);
    for (Index i = 0; i < profiles.rows(); ++i) {
      for (Index j = 0; j < cells.columns; ++j) profiles(i, j) = bounded(cells(rows[i], j) / limit);
    }
    return order_by_profile(std::move(profiles));
  });
}

class CellCollector : public Collector {
 public:
  CellCollector(const Job& job, HeatmapOrder order, std::optional<HeatmapRange> range)
      : job_(job), order_(order), range_(range), cells_(job.rows(), job.partners()) {}

  void write(const Block& block) override {
    std::visit(
        [&](const auto& r) {
          for (Index i = block.rows.begin; i < block.rows.end; ++i) {
            for (Index j = block.columns.begin; j < block.columns.end; ++j) {
              cells_(i, j) = r(i - block.rows.begin, j - block.columns.begin);
              if (block.mirrored) cells_(j, i) = cells_(i, j);
            }
          }
        },
        block.r);
  }

  Grid take_grid() override {
    Grid grid{{}, input_order(cells_.rows()), input_order(cells_.columns()), scale_for(job_, range_, [this] {
                return off_diagonal();
              })};
    // The order must not depend on the range that the user chose for the colours.
    const double limit = scale_for(job_, {}, [this] { return off_diagonal(); }).limit();
    const Cells cells = cells_.view();
    if (order_ == HeatmapOrder::grouped) {
      grid.rows = job_.symmetric ? order_by_correlation() : order_by_own_row(cells, limit);
      grid.columns = job_.symmetric ? grid.rows : order_by_own_row(cells.transposed(), limit);
    }
    grid.values = Matrix<double>(cells.rows, cells.columns);
    for (Index i = 0; i < cells.rows; ++i) {
      for (Index j = 0; j < cells.columns; ++j) grid.values(i, j) = cells(grid.rows[i], grid.columns[j]);
    }
    return grid;
  }

 private:
  [[nodiscard]] std::vector<double> off_diagonal() const {
    std::vector<double> values(cells_.data(), cells_.data() + cells_.rows() * cells_.columns());
    if (job_.symmetric) {
      for (Index i = 0; i < cells_.rows(); ++i) values[i * cells_.columns() + i] = NAN;
    }
    return values;
  }

  [[nodiscard]] double correlation(Index i, Index j) const {
    if (job_.fisher_z) return std::tanh(cells_(i, j));
    if (job_.function.distance) return 1 - cells_(i, j);
    return is_bounded(job_) ? cells_(i, j) : cells_(i, j) / (std::sqrt(cells_(i, i)) * std::sqrt(cells_(j, j)));
  }

  [[nodiscard]] Order order_by_correlation() const {
    return order_rows(cells_.view(), [&](const Order& rows) {
      Matrix<float> distances(std::ssize(rows), std::ssize(rows));
      for (Index i = 0; i < distances.rows(); ++i) {
        for (Index j = 0; j <= i; ++j) distances(i, j) = distances(j, i) = 1 - bounded(correlation(rows[i], rows[j]));
      }
      return order_by_distance(distances);
    });
  }

  Job job_;
  HeatmapOrder order_;
  std::optional<HeatmapRange> range_;
  Matrix<double> cells_;
};

}  // namespace

std::unique_ptr<Collector> collect_cells(const Job& job, HeatmapOrder order, std::optional<HeatmapRange> range) {
  return std::make_unique<CellCollector>(job, order, range);
}

}  // namespace corr::heatmap
