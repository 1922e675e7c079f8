#pragma once

#include <corr/options.hpp>
#include <cstdint>
#include <optional>
#include <string>

#include "files/formats.hpp"
#include "formats/array/bin.hpp"
#include "formats/heatmap/heatmap.hpp"
#include "formats/table/table_options.hpp"
#include "model/job.hpp"
#include "reference/validate.hpp"
#include "source/transform.hpp"

// The command line as data. An empty path or optional is a flag that was not given.
namespace corr::app {

struct InputFlags {
  std::string path;
  std::string with;
  std::optional<Format> format;
  std::optional<Shape> shape;
  std::optional<Shape> with_shape;
  std::optional<Precision> dtype;
  std::optional<Index> skip_bytes;
  /// Its `by` serves arrays too.
  TableOptions table;
  std::optional<Transform> transform;
};

struct OutputFlags {
  std::string out;
  std::string counts;
  std::string p_values;
  std::string labels;
  std::string heatmap;
  std::string report;
  std::optional<bool> bin_header;
  bool upper = false;
  std::optional<HeatmapOrder> heatmap_order;
};

struct Request {
  InputFlags input;
  OutputFlags output;
  Options options;
  Selection selection;
  bool sign_given = false;
  Resources resources;
  std::optional<reference::Coverage> validate;
  bool dry_run = false;
  bool quiet = false;

  [[nodiscard]] bool selects() const { return selection.top_k || selection.threshold || selection.fdr; }
};

/// The job that the flags ask of these sources, checked. `right` is null without --with.
Job job_for(const Request& request, const Source& left, const Source* right);

struct GenerateRequest {
  Shape shape;
  std::string out;
  std::uint64_t seed = 0;
  Precision dtype = Precision::f32;
  Resources resources;
  bool quiet = false;
};

}  // namespace corr::app
