#pragma once

#include <corr/data.hpp>
#include <corr/formats.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/timeline.hpp"
#include "formats/output.hpp"
#include "formats/quantity.hpp"

namespace corr {

/// A file to open, and what its reader may use.
struct Opening {
  const std::string& path;
  const Reading& reading;
  int threads;
  /// The most that it may hold.
  Index host_memory;
  /// Asked now and then on the calling thread. True ends the reading with Interrupted.
  std::function<bool()> interrupted;
  Timeline& timeline;
  /// Whether one row or one column of values, or a 1-D array, may stand for one variable.
  bool vector_allowed = false;
  /// Where the options serve two inputs: takes the entries of `drop` and `keep` that match nothing in this one.
  std::vector<std::string>* unmatched = nullptr;
  /// Whether the job needs the oldest observation first, and so has to know the dates.
  bool order_matters = false;
};

/// A matrix of the result, to be written.
struct MatrixFile {
  const std::string& path;
  Quantity quantity;
  bool bin_header;
};

/// A source's own values, to be written.
struct Saving {
  const std::string& path;
  const Source& source;
  const WriterResources& resources;
  /// Takes the share that is done, and throws to stop.
  std::function<void(double)> progress;
};

/// A row of the table of formats. What a format cannot do is null.
struct FormatHandler {
  Format about;
  /// Tells a file by more than its extension, as for a folder. It is asked before any extension is.
  bool (*recognizes)(const std::string& path) = nullptr;
  std::unique_ptr<Source> (*open)(const Opening& opening) = nullptr;
  /// Whether opening parses the whole file, so that the GPU should start meanwhile.
  bool parses_at_once = false;
  /// The other files that opening this one reads.
  std::vector<std::string> (*companions)(const std::string& path) = nullptr;
  /// Whether Reading::by is genes or cells for it, instead of rows or columns.
  bool holds_cells = false;

  std::unique_ptr<Output> (*create_matrix)(const MatrixFile& matrix) = nullptr;
  /// Whether a matrix can be just its upper triangle.
  bool holds_triangle = false;
  std::unique_ptr<Output> (*create_edges)(const std::string& path) = nullptr;
  /// Whether edges can go down a pipe, which they cannot if a header counts them.
  bool streams_edges = false;
  /// Whether an edge has only one field beside its row and column.
  bool holds_one_value = false;
  /// Its writer is a band sink; see run_summary().
  std::unique_ptr<Output> (*create_summary)(const std::string& path) = nullptr;

  /// For the search of a soft threshold.
  std::unique_ptr<Output> (*create_power_fits)(const std::string& path) = nullptr;

  FileSize (*saved_size)(const Saving& saving) = nullptr;
  void (*save)(const Saving& saving, OutputFile& file) = nullptr;
};

}  // namespace corr
