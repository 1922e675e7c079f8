#pragma once

#include <span>
#include <vector>

#include "source/source.hpp"

namespace corr::heatmap {

/// Shortens variables to unit vectors whose products are close to their correlations (a count sketch).
/// Sources with equally many observations get sketches that can be multiplied with each other.
class Sketcher {
 public:
  Sketcher(const Source& source, Method method);

  [[nodiscard]] Index width() const { return std::min<Index>(observations_, 256); }
  /// How many rows make about 1 MiB of work space.
  [[nodiscard]] Index batch_rows() const;

  /// Writes width() numbers a row, all 0 for one that does not vary, and returns the rows' standard deviations.
  std::vector<double> sketch(Range rows, float* out) const;

 private:
  double sketch_row(std::span<double> values, float* out) const;

  const Source& source_;
  Method method_;
  /// The observations that are read: all, or evenly spread runs of a long row.
  std::vector<Range> windows_;
  Index observations_;
  std::vector<float> signs_;
};

}  // namespace corr::heatmap
