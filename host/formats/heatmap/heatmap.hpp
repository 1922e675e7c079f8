#pragma once

#include <corr/heatmap.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "core/thread_pool.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

class OutputFile;
namespace heatmap {
class Collector;
}

/// Draws the result as a PNG. The picture does not depend on the blocks' shapes, their order or the threads.
class Heatmap : public BlockSink {
 public:
  /// For a result with more cells than the picture has pixels, this reads the job's sources once, on the pool.
  /// The sources must outlive it.
  Heatmap(const Job& job, HeatmapOrder order, ThreadPool& pool, std::optional<HeatmapRange> range = {});
  ~Heatmap() override;
  static Index bytes_needed(const Job& job);

  void write(const Block& block) override;
  /// Draws the picture. The caller then commits the file.
  void finish(OutputFile& file);
  /// After finish(): the variables from top to bottom, and from left to right.
  [[nodiscard]] const std::vector<Index>& row_order() const { return rows_; }
  [[nodiscard]] const std::vector<Index>& column_order() const { return columns_; }

 private:
  Job job_;
  HeatmapOrder order_;
  std::unique_ptr<heatmap::Collector> collector_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
};

}  // namespace corr
