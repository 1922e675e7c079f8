#include <cmath>
#include <limits>
#include <mutex>

#include "formats/heatmap/collector.hpp"
#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/grouping.hpp"

namespace corr::heatmap {
namespace {

/// Which of at most `resolution` runs of neighbours each variable falls in.
struct Bins {
  explicit Bins(const Order& order) : of(order.size()), sizes(std::min(std::ssize(order), resolution)) {
    for (Index place = 0; place < std::ssize(order); ++place) {
      of[order[place]] = place * std::ssize(sizes) / std::ssize(order);
      ++sizes[of[order[place]]];
    }
  }

  std::vector<std::uint16_t> of;
  std::vector<Index> sizes;
};

Grid lay_out(const Job& job, HeatmapOrder order, ThreadPool& pool, std::optional<HeatmapRange> range) {
  const bool grouped = order == HeatmapOrder::grouped;
  Grid grid;
  grid.scale = scale_for(job, range, [&] { return estimate_values(job); });
  grid.rows = grouped ? order_by_sketch(*job.left, *job.right, job.method, pool) : input_order(job.rows());
  if (job.symmetric) {
    grid.columns = grid.rows;
  } else {
    grid.columns = grouped ? order_by_sketch(*job.right, *job.left, job.method, pool) : input_order(job.partners());
  }
  return grid;
}

/// Sums are integers, so that the order of the blocks cannot change them.
/// A mirrored block is added twice where it lies; the grid and its transpose are averaged at the end.
class PixelCollector : public Collector {
 public:
  PixelCollector(Grid grid, bool symmetric)
      : grid_(std::move(grid)),
        symmetric_(symmetric),
        rows_(grid_.rows),
        columns_(grid_.columns),
        width_(std::ssize(columns_.sizes)),
        sums_(rows_.sizes.size() * width_),
        gaps_(sums_.size()),
        row_locks_(rows_.sizes.size()) {}

  void write(const Block& block) override {
    std::visit(
        [&](const auto& r) {
          for (Index i = 0; i < block.rows.size(); ++i) add_row(block, rows_.of[block.rows.begin + i], r.row(i));
        },
        block.r);
  }

  Grid take_grid() override {
    grid_.values = Matrix<double>(std::ssize(rows_.sizes), width_);
    for (Index i = 0; i < grid_.values.rows(); ++i) {
      for (Index j = 0; j < width_; ++j) {
        const Index pixel = i * width_ + j;
        const Index mirror = symmetric_ ? j * width_ + i : pixel;
        const Index count = 2 * rows_.sizes[i] * columns_.sizes[j] - gaps_[pixel] - gaps_[mirror];
        const auto sum = static_cast<double>(sums_[pixel] + sums_[mirror]);
        grid_.values(i, j) = count == 0 ? NAN : grid_.scale.value_at(sum / static_cast<double>(count * steps));
      }
    }
    return std::move(grid_);
  }

 private:
  static constexpr Index steps = 1 << 16;

  template <class T>
  void add_row(const Block& block, Index bin, const T* values) {
    const int weight = block.mirrored ? 2 : 1;
    const auto middle = static_cast<T>(grid_.scale.value_at(0));
    const double half_width = grid_.scale.high - grid_.scale.value_at(0);
    const auto scale = static_cast<T>(std::min<double>(1 / half_width, std::numeric_limits<T>::max()));
    const std::uint16_t* targets = &columns_.of[block.columns.begin];
    std::int64_t* sums = &sums_[bin * width_];
    const Range all{0, block.columns.size()};
    std::array<std::int32_t, 1024> shades;
    for (Index piece = 0; piece < all.pieces(shades.size()); ++piece) {
      const Range part = all.piece(piece, shades.size());
      const bool any_gap = quantize(values + part.begin, part.size(), middle, scale, shades.data());
      const std::lock_guard lock(row_locks_[bin]);
      for (Index j = part.begin; j < part.end; ++j) sums[targets[j]] += weight * shades[j - part.begin];
      if (!any_gap) continue;
      for (Index j = part.begin; j < part.end; ++j) {
        gaps_[bin * width_ + targets[j]] += std::isnan((values[j] - middle) * scale) ? weight : 0;
      }
    }
  }

  /// Gives 0 for NaN, and says whether there was one. Without branches, it compiles to vector code.
  template <class T>
  static bool quantize(const T* values, Index count, T middle, T scale, std::int32_t* shades) {
    int gaps = 0;
    for (Index i = 0; i < count; ++i) {
      const T shade = (values[i] - middle) * scale * T{steps};
      const int gap = std::isnan(shade);
      gaps += gap;
      shades[i] = static_cast<std::int32_t>(std::max<T>(-steps, std::min<T>(steps, shade))) & (gap - 1);
    }
    return gaps > 0;
  }

  Grid grid_;
  bool symmetric_;
  Bins rows_;
  Bins columns_;
  Index width_;
  std::vector<std::int64_t> sums_;
  std::vector<std::uint32_t> gaps_;
  std::vector<std::mutex> row_locks_;
};

}  // namespace

std::unique_ptr<Collector> collect_pixels(const Job& job, HeatmapOrder order, ThreadPool& pool,
                                          std::optional<HeatmapRange> range) {
  return std::make_unique<PixelCollector>(lay_out(job, order, pool, range), job.symmetric);
}

}  // namespace corr::heatmap
