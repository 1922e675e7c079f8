#pragma once

#include <corr/options.hpp>
#include <string>
#include <vector>

namespace corr {

/// How large a file will be. Text and selections are known only roughly, or not at all: then both are 0.
struct FileSize {
  double least = 0;
  double likely = 0;

  [[nodiscard]] bool is_exact() const { return least > 0 && least == likely; }
};

struct PlannedFile {
  std::string path;
  FileSize size;
};

/// What one option of the preparation left out.
struct Dropped {
  std::string option;
  Index variables = 0;
  Index observations = 0;
};

/// What a request comes to with every default settled, and how it runs.
struct RunPlan {
  /// One line: what was read, and what each step of the preparation did.
  std::string description;
  Method method = Method::pearson;
  Precision precision = Precision::f32;
  /// The result's rows and columns.
  Index rows = 0;
  Index partners = 0;
  Index observations = 0;
  /// Whether the result is a list of edges.
  bool selects = false;

  Device device = Device::cpu;
  /// As Report::math.
  std::string math;
  int threads = 1;
  /// Rows are cut into panels, and a tile is one panel against another.
  Index panel_rows = 0;
  Index tiles = 0;
  /// How many panels, tiles and bands of the result are held at once.
  Index panel_slots = 0;
  Index tile_buffers = 0;
  Index band_buffers = 0;
  Index host_bytes = 0;
  Index pinned_bytes = 0;
  Index gpu_bytes = 0;
  /// The backend's further choices, as phrases for people.
  std::vector<std::string> choices{};

  std::vector<PlannedFile> files{};
  /// How many matrices a batch computes, or 0 for one job; and whether the result is their mean.
  Index members = 0;
  bool averages = false;
  /// In the order of the steps.
  std::vector<Dropped> dropped{};
  /// The rank of what was regressed out, beyond the constant.
  Index regressors = 0;
  /// How many summaries each row gets, if that is the result.
  Index summaries = 0;
};

}  // namespace corr
