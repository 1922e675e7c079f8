#include "files/output_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "files/paths.hpp"

namespace corr::app {
namespace {

std::string or_stream(const std::string& path, const char* stream) { return path == "-" ? stream : path; }

}  // namespace

OutputSet::OutputSet(const Request& request) {
  const OutputFlags& flags = request.output;
  const bool header = flags.bin_header.value_or(!request.input.shape);
  if (!flags.out.empty()) {
    main_ = add(request.selects() ? edges_output(flags.out) : matrix_output(flags.out, Quantity::r, header));
  }
  if (!flags.counts.empty()) counts_ = add(matrix_output(flags.counts, Quantity::n, header));
  if (!flags.p_values.empty()) p_values_ = add(matrix_output(flags.p_values, Quantity::p, header));
  if (!flags.heatmap.empty()) add(heatmap_output(flags.heatmap, flags.heatmap_order.value_or(HeatmapOrder::grouped)));
  if (!flags.labels.empty()) add(labels_output(flags.labels));
  if (!flags.report.empty()) report_ = add(std::make_unique<Output>(flags.report));
  refuse_overlaps(request.input);
  for (const auto& output : outputs_) {
    // Opening a pipe waits for its reader, and closing it tells the reader that the result is complete.
    if (!request.dry_run || !is_stream(output->path())) output->open();
  }
}

Output* OutputSet::add(std::unique_ptr<Output> output) { return outputs_.emplace_back(std::move(output)).get(); }

void OutputSet::refuse_overlaps(const InputFlags& input) const {
  for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
    const std::string& path = (*output)->path();
    const std::string file = or_stream(path, "/dev/stdout");
    for (const std::string& read : {or_stream(input.path, "/dev/stdin"), or_stream(input.with, "/dev/stdin")}) {
      std::error_code ignored;
      if (std::filesystem::is_regular_file(read, ignored) && same_file(file, read)) {
        throw UsageError(fmt::format("{}: this output would overwrite the input {}; choose another name", path, read));
      }
    }
    for (auto earlier = outputs_.begin(); earlier != output; ++earlier) {
      const std::string& other = (*earlier)->path();
      if ((path == "-" && other == "-") || same_file(file, or_stream(other, "/dev/stdout"))) {
        throw UsageError(fmt::format("{} and {} are the same file; give each output its own", other, path));
      }
    }
  }
}

Index OutputSet::buffer_bytes(const Job& job, const Workshop& workshop) const {
  Index total = 0;
  for (const auto& output : outputs_) total += output->needs(job, workshop).buffer_bytes;
  return total;
}

std::vector<PlannedFile> OutputSet::planned_files(const Job& job, const Workshop& workshop) const {
  std::vector<PlannedFile> files;
  files.reserve(outputs_.size());
  for (const auto& output : outputs_) files.push_back({output->path(), output->needs(job, workshop).size});
  return files;
}

void OutputSet::claim_disk_space(const Job& job, const Workshop& workshop) {
  for (const auto& output : outputs_) {
    const FileSize size = output->needs(job, workshop).size;
    if (size.is_exact()) output->file().reserve(static_cast<Index>(size.least));
  }
}

Sinks OutputSet::connect(const Job& job, const Workshop& workshop) {
  Sinks sinks;
  for (const auto& output : outputs_) output->connect(job, workshop, sinks);
  return sinks;
}

void OutputSet::finish(const Job& job) {
  for (const auto& output : outputs_) output->finish(job);
}

Index OutputSet::bytes_written() const {
  Index total = 0;
  for (const auto& output : outputs_) total += output->file().size();
  return total;
}

std::string OutputSet::names() const {
  std::string list;
  for (const auto& output : outputs_) list += (list.empty() ? "" : ", ") + output->file().name();
  return list;
}

bool OutputSet::has_files() const {
  return std::any_of(outputs_.begin(), outputs_.end(), [](const auto& output) { return !output->file().is_stream(); });
}

void OutputSet::commit() {
  std::vector<OutputFile*> files;
  files.reserve(outputs_.size());
  for (const auto& output : outputs_) files.push_back(&output->file());
  OutputFile::commit_together(files);
}

}  // namespace corr::app
