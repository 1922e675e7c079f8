#include "request/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "files/paths.hpp"
#include "formats/formats.hpp"
#include "request/check_batch.hpp"
#include "request/check_preparation.hpp"
#include "request/reading_options.hpp"
#include "request/settle_job.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

struct Given {
  std::string_view option;
  bool given;
};

/// Refuses the first of the options that was given. The reason has a {} for each of `others`.
template <class... Options>
void refuse(std::initializer_list<Given> options, std::string_view reason, Options... others) {
  for (const Given& candidate : options) {
    if (!candidate.given) continue;
    throw UsageError(mention(candidate.option) + " " + fmt::format(fmt::runtime(reason), mention(others)...));
  }
}

bool takes(const Format& format, std::string_view option) {
  return option == "format" || std::find(format.options.begin(), format.options.end(), option) != format.options.end();
}

bool applies(std::string_view option, const Data& data, const Reading& reading) {
  if (option == "by" && !takes_by(data, reading)) return false;
  if (const auto* path = std::get_if<std::string>(&data))
    return takes(input_format(*path, reading.format).about, option);
  return option == "by" && std::holds_alternative<Input>(data);
}

[[noreturn]] void refuse_reading_option(std::string_view prefix, std::string_view option) {
  if (option == "by") {
    throw UsageError(
        fmt::format("{} is genes or cells for 10x and .h5ad files, and rows or columns for tables and "
                    "arrays; images and genotypes take neither",
                    mention(fmt::format("{}by", prefix))));
  }
  const std::vector<Format> all = formats();
  const Format& owner =
      *std::find_if(all.begin(), all.end(), [&](const Format& format) { return takes(format, option); });
  const std::string advice =
      option == "dtype" ? "the result's type is set with " + mention("precision") : "leave it out";
  throw UsageError(fmt::format("{} describes {}, and this is none; {}", mention(fmt::format("{}{}", prefix, option)),
                               option == "format" ? "a file" : owner.description, advice));
}

void check_reading_options(const Request& request) {
  const Reading second = second_reading(request);
  for (const std::string_view option : given_options(request.reading)) {
    const bool serves_second = option != "shape" && applies(option, request.with, second);
    const auto serves = [&](const Data& data) { return applies(option, data, request.reading); };
    if (serves(request.input) || serves_second || std::ranges::any_of(request.batch.more_inputs, serves)) continue;
    refuse_reading_option("", option);
  }
  for (const std::string_view option : given_options(request.with_reading)) {
    if (!is_given(request.with)) {
      throw UsageError(fmt::format("{} needs {}; the input's own is {}", mention(fmt::format("with_{}", option)),
                                   mention("with"), mention(option)));
    }
    if (!applies(option, request.with, second)) refuse_reading_option("with_", option);
  }
  refuse({{"skip_bytes", request.reading.skip_bytes && !request.reading.shape && !second.shape}}, "needs {}", "shape");
  refuse({{"with_skip_bytes", request.with_reading.skip_bytes && !second.shape}}, "needs {}", "with_shape");
}

void check_edge_outputs(const Request& request) {
  const Files& files = request.files;
  const InMemory& memory = request.memory;
  refuse({{"counts", !files.counts.empty()}, {"p_values", !files.p_values.empty()}},
         "writes a matrix, and a selection lists n and p with each edge; leave it out");
  refuse({{"upper", request.upper},
          {"fisher_z", request.options.fisher_z},
          {"heatmap", !files.heatmap.empty()},
          {"bin_header", files.bin_header.has_value()}},
         "is for a matrix, and a selection such as {} or {} gives a list of edges; use two runs", "top_k", "threshold");
  if (memory.matrices || !memory.block_sinks.empty() || !memory.band_sinks.empty()) {
    throw UsageError("a selection gives edges, so it cannot fill a matrix or its sinks");
  }
  if (files.out.empty()) return;
  const FormatHandler& format = output_format(files.out);
  if (format.create_edges == nullptr) {
    throw UsageError(
        fmt::format("{}: {} cannot hold edges; write {}", files.out, format.about.description,
                    extensions_written([](const FormatHandler& other) { return other.create_edges != nullptr; })));
  }
  if (!format.streams_edges && is_stream(files.out) && !discards(files.out)) {
    throw UsageError(fmt::format("{}: edges as {} cannot go down a pipe; write a file, or .tsv", files.out,
                                 format.about.writes.front()));
  }
}

void check_summary_outputs(const Request& request) {
  const Files& files = request.files;
  refuse({{"counts", !files.counts.empty()},
          {"p_values", !files.p_values.empty()},
          {"upper", request.upper},
          {"heatmap", !files.heatmap.empty()},
          {"bin_header", files.bin_header.has_value()}},
         "is for a matrix, and {} gives a few numbers for each variable; use two runs", "summary");
  if (request.memory.matrices || !request.memory.block_sinks.empty() || keeps_edges(request.memory)) {
    throw UsageError(fmt::format("{} gives neither a matrix nor edges", mention("summary")));
  }
  if (files.out.empty() || output_format(files.out).create_summary != nullptr) return;
  throw UsageError(fmt::format("{}: {} cannot hold a summary; write .npy or .tsv, or maps as .nii or .dscalar.nii",
                               files.out, output_format(files.out).about.description));
}

void check_power_search_outputs(const Request& request) {
  const Files& files = request.files;
  refuse({{"counts", !files.counts.empty()},
          {"p_values", !files.p_values.empty()},
          {"upper", request.upper},
          {"heatmap", !files.heatmap.empty()},
          {"bin_header", files.bin_header.has_value()}},
         "is for a matrix, and the search of a soft threshold gives a table; use two runs");
  if (request.selection || request.memory.matrices || !request.memory.block_sinks.empty() ||
      keeps_edges(request.memory)) {
    throw UsageError("the search of a soft threshold takes all pairs, and gives no matrix, edges or summary");
  }
  if (files.out.empty() || output_format(files.out).create_power_fits != nullptr) return;
  throw UsageError(fmt::format(
      "{}: {} cannot hold a table of powers; write {}", files.out, output_format(files.out).about.description,
      extensions_written([](const FormatHandler& other) { return other.create_power_fits != nullptr; })));
}

void check_matrix_outputs(const Request& request) {
  const Files& files = request.files;
  if (keeps_edges(request.memory)) {
    throw UsageError(fmt::format("edges need {}, {} or {}", mention("top_k"), mention("threshold"), mention("fdr")));
  }
  bool writes_bin = false;
  bool holds_triangle = writes_values(files) || !request.memory.band_sinks.empty();
  for (const std::string* path : {&files.out, &files.counts, &files.p_values}) {
    if (path->empty()) continue;
    const FormatHandler& format = output_format(*path);
    if (format.create_matrix == nullptr) {
      throw UsageError(
          fmt::format("{}: {} cannot hold a matrix; write {}", *path, format.about.description,
                      extensions_written([](const FormatHandler& other) { return other.create_matrix != nullptr; })));
    }
    writes_bin |= format.about.name == "bin";
    holds_triangle &= format.holds_triangle;
  }
  refuse({{"bin_header", files.bin_header && !writes_bin}}, "needs a .bin output");
  const bool writes_only_tests = writes_values(files) && files.out.empty() && files.heatmap.empty();
  refuse({{"fisher_z", request.options.fisher_z && writes_only_tests && !request.memory.matrices}},
         "changes only r, so it needs {}", "out");
  if (!request.upper) return;
  refuse({{"with", is_given(request.with)}}, "gives a result that has no triangle; leave out {}", "upper");
  refuse({{"bin_header", files.bin_header.value_or(false)}}, "cannot describe a triangle; leave it or {} out", "upper");
  if (holds_triangle) return;
  throw UsageError(fmt::format("{} needs every matrix to be {}; for pairs as text, give {}", mention("upper"),
                               extensions_written([](const FormatHandler& format) { return format.holds_triangle; }),
                               mention("threshold", "0")));
}

void check_other_files(const Files& files) {
  if (files.heatmap.empty()) {
    refuse({{"heatmap_order", files.heatmap_style.order.has_value()},
            {"heatmap_range", files.heatmap_style.range.has_value()},
            {"order_out", !files.order_out.empty()}},
           "needs {}", "heatmap");
  } else if (!has_extension(files.heatmap, ".png") && !discards(files.heatmap)) {
    throw UsageError(fmt::format("{}: a heatmap is a PNG picture; end its name in .png", files.heatmap));
  }
  const std::optional<HeatmapRange>& range = files.heatmap_style.range;
  refuse({{"heatmap_range", range && !(range->low < range->high)}}, "needs its low end first, and below its high end");
  refuse({{"labels_out", has_extension(files.labels_out, ".gz")},
          {"order_out", has_extension(files.order_out, ".gz")},
          {"report", has_extension(files.report, ".gz")}},
         "is written as plain text; leave .gz out of its name");
}

}  // namespace

void check_inputs(const Request& request) {
  if (!is_given(request.input)) throw UsageError("no input: give " + mention("input", "FILE"));
  const auto* path = std::get_if<std::string>(&request.input);
  const auto* with_path = std::get_if<std::string>(&request.with);
  if (path != nullptr && with_path != nullptr && *path == "-" && *with_path == "-") {
    throw UsageError(fmt::format("{} and {} cannot both be standard input", mention("input"), mention("with")));
  }
  if (path != nullptr) input_format(*path, request.reading.format);
  bool reads_stdin = (path != nullptr && *path == "-") || (with_path != nullptr && *with_path == "-");
  for (const Data& data : request.batch.more_inputs) {
    if (!is_given(data)) throw UsageError("one of the further inputs is empty");
    const auto* more = std::get_if<std::string>(&data);
    if (more == nullptr) continue;
    input_format(*more, request.reading.format);
    if (*more == "-" && std::exchange(reads_stdin, true)) throw UsageError("only one input can be standard input");
  }
  if (with_path != nullptr) input_format(*with_path, second_reading(request).format);
  check_reading_options(request);
}

void check_for_planning(const Request& request) {
  check_inputs(request);
  check_batch(request);
  check_preparation(request);
  check_other_files(request.files);
  if (request.function.soft_threshold) {
    check_power_search_outputs(request);
  } else if (request.selection && !request.selection->summary.empty()) {
    check_summary_outputs(request);
  } else {
    if (request.memory.summary != nullptr) throw UsageError("a summary needs " + mention("summary", "degree"));
    request.selection ? check_edge_outputs(request) : check_matrix_outputs(request);
  }
  // The job's own refusals, such as p-values for cosine, should not wait for a large table to be read.
  const float value = 0;
  settle_job(request, MemorySource(MatrixView<const float>{&value, 1, 1}, "x"), nullptr);
}

void check(const Request& request) {
  check_for_planning(request);
  if (has_result(request)) return;
  throw UsageError(
      fmt::format("no output: give {}, or {} for standard output", mention("out", "FILE"), mention("out", "-")));
}

}  // namespace corr
