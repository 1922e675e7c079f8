#pragma once

#include <corr/batch.hpp>
#include <corr/data.hpp>
#include <corr/edges.hpp>
#include <corr/error.hpp>
#include <corr/export.hpp>
#include <corr/function.hpp>
#include <corr/heatmap.hpp>
#include <corr/options.hpp>
#include <corr/outputs.hpp>
#include <corr/preparation.hpp>
#include <corr/report.hpp>
#include <corr/sinks.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// Every struct here grows only at its end.
namespace corr {

/// What the result will be, once the inputs are read and prepared. Valid during the call that gets it.
struct ResultInfo {
  /// The variables of the result's rows and of its columns: the same if there is one input.
  const SourceInfo& rows;
  const SourceInfo& columns;
  Precision precision;
  /// Whether edges come with p.
  bool has_p_values;
  /// As RunPlan::description.
  const std::string& description;
  /// The length of the result's first axis, or 0 if it is one matrix. With windows, `rows` describes the whole series.
  Index members = 0;
  /// What a list of edges holds, in this order. Empty for a matrix or a summary.
  std::vector<EdgeField> fields{};
};

/// The files to write; an empty path is none, and "-" is standard output. The extension gives the format.
/// They get their names together once the run has succeeded, so a failed run leaves earlier files as they were.
struct Files {
  /// The matrix, the edges or the summary.
  std::string out{};
  std::string counts{};
  std::string p_values{};
  std::string labels_out{};
  std::string heatmap{};
  /// The names in the heatmap's order.
  std::string order_out{};
  /// The Report as JSON.
  std::string report{};
  /// Default yes, unless the input has none.
  std::optional<bool> bin_header{};
  HeatmapStyle heatmap_style{};
};

/// The results that stay in the process. The sinks must outlive the run, and must not call its engine.
struct InMemory {
  /// Called once by Engine::run, for the memory that the matrices go to. Its element type decides the precision.
  std::function<Outputs(const ResultInfo&)> matrices{};
  /// Gets the edges appended.
  EdgeList* edges = nullptr;
  std::vector<BlockSink*> block_sinks{};
  std::vector<BandSink*> band_sinks{};
  std::vector<EdgeSink*> edge_sinks{};
  /// Whether the sinks' blocks and bands carry n and p.
  bool counts = false;
  bool p_values = false;
  /// Is set to the result of Selection::summary: a row for each variable, and a column for each summary asked for.
  /// Band sinks get the same as one band.
  Matrix<double>* summary = nullptr;
  /// Instead of `edges`: is called on the caller's thread for GPU memory for the next `count` edges, once or more
  /// unless there are none. Edges that the GPU selects by top-k, threshold and distance alone then never cross the bus.
  std::function<EdgeArrays(Index count)> gpu_edges{};
  /// The same for host memory. Top-k lists then go straight to the arrays, without the 48 bytes of an Edge each.
  std::function<EdgeArrays(Index count)> host_edges{};
};

/// How a front hears from a run. All are called on the caller's thread.
struct Listener {
  /// For the options that warnings name.
  Spelling spelling = spell_plainly;
  /// After the last check, before the computing.
  std::function<void(const ResultInfo&)> starting{};
  /// Each warning as it arises. Report::warnings has them all.
  std::function<void(const std::string&)> warning{};
  /// Just before files get their names, from when the run should not be stopped.
  std::function<void()> committing{};
};

/// A sample is spread over the whole result and costs seconds at most. Of a small result it is everything.
enum class Coverage { sample, full };
template <>
inline constexpr std::array names_of<Coverage>{"sample"sv, "full"sv};

/// A whole job: read, prepare, compute the statistic, and deliver a matrix or edges.
struct Request {
  Data input{};
  /// A second input, whose variables become the result's columns.
  Data with{};
  /// For both inputs, except its shape. What `with_reading` sets takes its place for the second.
  Reading reading{};
  Reading with_reading{};
  Preparation preparation{};
  Options options{};
  /// Gives edges instead of a matrix, or with Selection::summary a few numbers for each variable.
  std::optional<Selection> selection{};
  /// Whether files hold only the pairs i < j, in the order of SciPy's squareform.
  bool upper = false;
  Files files{};
  InMemory memory{};
  /// Compares the result with the float64 reference, and throws ValidationFailed if they differ.
  std::optional<Coverage> validate{};
  /// Ends the run with Engine::release(), so that the report has the cost of freeing.
  bool release = false;
  Listener listener{};
  Batch batch{};
  MatrixFunction function{};
};

/// Throws UsageError if the request makes no sense, without reading any data. Engine::run does this first.
CORR_API void check(const Request& request);

}  // namespace corr
