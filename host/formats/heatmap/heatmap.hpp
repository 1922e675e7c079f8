#pragma once

#include <corr/names.hpp>
#include <memory>

#include "core/thread_pool.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

class OutputFile;
namespace heatmap {
class Collector;
}

enum class HeatmapOrder { grouped, input };
template <>
inline constexpr std::array names_of<HeatmapOrder>{"grouped"sv, "input"sv};

/// Draws the result as a PNG. The picture does not depend on the blocks' shapes, their order or the threads.
class Heatmap : public BlockSink {
 public:
  /// For a result with more cells than the picture has pixels, this reads the job's sources once, on the pool.
  /// The sources must outlive it.
  Heatmap(const Job& job, HeatmapOrder order, ThreadPool& pool);
  ~Heatmap() override;
  static Index bytes_needed(const Job& job);

  void write(const Block& block) override;
  /// Draws the picture. The caller then commits the file.
  void finish(OutputFile& file);

 private:
  Job job_;
  HeatmapOrder order_;
  std::unique_ptr<heatmap::Collector> collector_;
};

}  // namespace corr
