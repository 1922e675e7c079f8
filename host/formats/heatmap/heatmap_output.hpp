#pragma once

#include <memory>

#include "formats/heatmap/heatmap.hpp"
#include "formats/output.hpp"
#include "formats/text/labels.hpp"

namespace corr {

class HeatmapOutput : public Output {
 public:
  HeatmapOutput(const std::string& path, const HeatmapStyle& style) : Output(path), style_(style) {}

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& /*resources*/) const override {
    return {Heatmap::bytes_needed(job)};
  }
  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    heatmap_ =
        std::make_unique<Heatmap>(job, style_.order.value_or(HeatmapOrder::grouped), resources.pool, style_.range);
    sinks.blocks.push_back(heatmap_.get());
  }
  void finish(const Job& /*job*/) override { heatmap_->finish(file()); }

  [[nodiscard]] const Heatmap& heatmap() const { return *heatmap_; }

 private:
  HeatmapStyle style_;
  std::unique_ptr<Heatmap> heatmap_;
};

/// The names in a picture's order: its rows', and its columns' unless they are the same. It finishes after the picture.
class HeatmapOrderOutput : public Output {
 public:
  HeatmapOrderOutput(const std::string& path, const HeatmapOutput& picture) : Output(path), picture_(picture) {}

  void finish(const Job& job) override {
    write_names(file(), job.left->info(), picture_.heatmap().row_order());
    if (!job.symmetric) write_names(file(), job.right->info(), picture_.heatmap().column_order());
  }

 private:
  const HeatmapOutput& picture_;
};

}  // namespace corr
