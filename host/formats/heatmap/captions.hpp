#pragma once

#include <string>

#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/heatmap.hpp"

// The words and numbers around a picture.
namespace corr::heatmap {

std::string title_of(const Job& job);
std::string subtitle_of(const Job& job, HeatmapOrder order);
/// Stands for an axis's names where they do not fit.
std::string axis_caption(const SourceInfo& info, bool with_source);
/// What the colours measure.
std::string symbol_of(const Job& job);

/// The value at `shade` of the scale.
/// An end that values can pass is marked so.
std::string tick_text(const Job& job, double shade, const Scale& scale);
std::string cell_text(double value, double limit);

}  // namespace corr::heatmap
