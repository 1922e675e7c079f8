#include "arguments/refusals.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <initializer_list>

#include "files/paths.hpp"
#include "source/memory_source.hpp"

namespace corr::app {
namespace {

struct Flag {
  std::string_view name;
  bool given;
};

/// Refuses the first of the flags that was given.
void refuse(std::initializer_list<Flag> flags, std::string_view reason) {
  for (const Flag& flag : flags) {
    if (flag.given) throw UsageError(fmt::format("{} {}", flag.name, reason));
  }
}

void check_inputs(const InputFlags& input) {
  if (input.path.empty()) throw UsageError("no input: give --input FILE, or see corr --help");
  if (input.path == "-" && input.with == "-") throw UsageError("--input and --with cannot both be standard input");
  const Format first = input_format(input.path, input.format);
  const bool has_second = !input.with.empty();
  const Format second = has_second ? input_format(input.with, input.format) : first;

  constexpr std::string_view only_bin = "describes a .bin file, and this is none; leave it out, or give --format bin";
  if (!has_second)
    refuse({{"--with-shape", input.with_shape.has_value()}}, "needs --with; the input's flag is --shape");
  if (first != Format::bin) refuse({{"--shape", input.shape.has_value()}}, only_bin);
  if (second != Format::bin) refuse({{"--with-shape", input.with_shape.has_value()}}, only_bin);
  if (first != Format::bin && second != Format::bin) {
    refuse({{"--dtype", input.dtype.has_value()}}, "describes a .bin file; the result's type is set with --precision");
    refuse({{"--skip-bytes", input.skip_bytes.has_value()}}, only_bin);
  }
  if (!input.shape && !input.with_shape) refuse({{"--skip-bytes", input.skip_bytes.has_value()}}, "needs --shape");
  if (first == Format::text || second == Format::text) return;
  const TableOptions& table = input.table;
  refuse({{"--header", table.header.has_value()},
          {"--row-labels", table.row_labels.has_value()},
          {"--delimiter", table.delimiter.has_value()},
          {"--decimal", table.decimal.has_value()},
          {"--skip-lines", table.skip_lines.has_value()},
          {"--drop", !table.drop.empty()},
          {"--keep", !table.keep.empty()},
          {"--na", !table.na.empty()}},
         "is for text tables, and the input is an array; leave it out");
}

void check_selection(const Request& request) {
  const OutputFlags& output = request.output;
  refuse({{"--counts", !output.counts.empty()}, {"--p-values", !output.p_values.empty()}},
         "writes a matrix, and a selection lists n and p with each edge; leave it out");
  refuse({{"--upper", output.upper},
          {"--fisher-z", request.options.fisher_z},
          {"--heatmap", !output.heatmap.empty()},
          {"--bin-header", output.bin_header.has_value()}},
         "is for a matrix, and --top-k, --threshold and --fdr give a list of edges; use two runs");
  if (output.out.empty()) return;
  const Format format = output_format(output.out).format;
  if (format == Format::bin) {
    throw UsageError(fmt::format("{}: a .bin file cannot hold edges; write .tsv, .csv or .npy", output.out));
  }
  if (format == Format::npy && is_stream(output.out) && !discards(output.out)) {
    throw UsageError(fmt::format("{}: edges as .npy cannot go down a pipe; write a file, or .tsv", output.out));
  }
}

void check_matrices(const Request& request) {
  const OutputFlags& output = request.output;
  refuse({{"--sign", request.sign_given}}, "needs --top-k, --threshold or --fdr");
  const auto writes = [&](Format format) {
    for (const std::string& path : {output.out, output.counts, output.p_values}) {
      if (!path.empty() && output_format(path).format == format) return true;
    }
    return false;
  };
  if (!writes(Format::bin)) refuse({{"--bin-header", output.bin_header.has_value()}}, "needs a .bin output");
  if (output.out.empty() && output.heatmap.empty() && !request.dry_run) {
    refuse({{"--fisher-z", request.options.fisher_z}}, "changes only r, so it needs --out");
  }
  if (!output.upper) return;
  refuse({{"--with", !request.input.with.empty()}}, "gives a result that has no triangle; leave out --upper");
  refuse({{"--bin-header yes", output.bin_header.value_or(false)}},
         "cannot describe a triangle; leave it or --upper out");
  if (writes(Format::text) || (!writes(Format::bin) && !writes(Format::npy))) {
    throw UsageError("--upper needs every matrix to be .npy or .bin; for pairs as text, give --threshold 0");
  }
}

void check_outputs(const Request& request) {
  const OutputFlags& output = request.output;
  if (output.heatmap.empty()) refuse({{"--heatmap-order", output.heatmap_order.has_value()}}, "needs --heatmap");
  if (!output.heatmap.empty() && !has_extension(output.heatmap, ".png") && !discards(output.heatmap)) {
    throw UsageError(fmt::format("{}: a heatmap is a PNG picture; end its name in .png", output.heatmap));
  }
  refuse({{"--labels-out", has_extension(output.labels, ".gz")}, {"--report", has_extension(output.report, ".gz")}},
         "is written as plain text; leave .gz out of its name");
  request.selects() ? check_selection(request) : check_matrices(request);
  if (output.out.empty() && output.counts.empty() && output.p_values.empty() && output.heatmap.empty() &&
      !request.dry_run) {
    throw UsageError("no output: give --out FILE, or --out - for standard output");
  }
}

}  // namespace

void refuse_nonsense(const Request& request) {
  check_inputs(request.input);
  check_outputs(request);
  // The library's refusals, such as p-values for cosine, should not wait for a large table to be read.
  const float value = 0;
  job_for(request, MemorySource(MatrixView<const float>{&value, 1, 1}, request.input.path), nullptr);
}

}  // namespace corr::app
