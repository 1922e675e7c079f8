#include "request/file_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "files/paths.hpp"
#include "formats/formats.hpp"
#include "formats/heatmap/heatmap_output.hpp"
#include "formats/text/labels.hpp"
#include "request/name_list.hpp"
#include "request/reading_options.hpp"

namespace corr {
namespace {

std::string or_stream(const std::string& path, const char* stream) { return path == "-" ? stream : path; }

class LabelsOutput : public Output {
 public:
  using Output::Output;

  void finish(const Job& job) override { write_labels(file(), job); }
};

}  // namespace

template <class Kind>
Kind* FileSet::add(std::unique_ptr<Kind> output) {
  Kind* added = output.get();
  outputs_.push_back(std::move(output));
  return added;
}

FileSet::FileSet(const Request& request, bool will_write) {
  const Files& files = request.files;
  const auto add_matrix = [&](const std::string& path, Quantity quantity) {
    const bool header = files.bin_header.value_or(!request.reading.shape);
    return path.empty() ? nullptr : add(output_format(path).create_matrix({path, quantity, header}));
  };
  if (request.function.soft_threshold && !files.out.empty()) {
    main_ = add(output_format(files.out).create_power_fits(files.out));
  } else if (request.selection && !files.out.empty()) {
    const FormatHandler& format = output_format(files.out);
    main_ = add((request.selection->summary.empty() ? format.create_edges : format.create_summary)(files.out));
  } else {
    main_ = add_matrix(files.out, Quantity::r);
  }
  counts_ = add_matrix(files.counts, Quantity::n);
  p_values_ = add_matrix(files.p_values, Quantity::p);
  if (!files.heatmap.empty()) {
    const HeatmapOutput* picture = add(std::make_unique<HeatmapOutput>(files.heatmap, files.heatmap_style));
    if (!files.order_out.empty()) add(std::make_unique<HeatmapOrderOutput>(files.order_out, *picture));
  }
  if (!files.labels_out.empty()) add(std::make_unique<LabelsOutput>(files.labels_out));
  if (!files.report.empty()) report_ = add(std::make_unique<Output>(files.report));
  refuse_overlaps(request);
  for (const auto& output : outputs_) {
    // Opening a pipe waits for its reader, and closing it tells the reader that the result is complete.
    if (will_write || !is_stream(output->path())) output->open();
  }
}

void FileSet::refuse_overlaps(const Request& request) const {
  std::vector<std::string> inputs = files_read(request.input, request.reading);
  for (std::string& file : files_read(request.with, second_reading(request))) inputs.push_back(std::move(file));
  for (const Data& data : request.batch.more_inputs) {
    for (std::string& file : files_read(data, request.reading)) inputs.push_back(std::move(file));
  }
  const Preparation& steps = request.preparation;
  for (const Data* data : {&steps.weights, &steps.regress}) {
    if (const auto* path = std::get_if<std::string>(data)) inputs.push_back(*path);
  }
  for (const NameList* list :
       {&steps.observations, &steps.variables, &steps.with_variables, &steps.regress_columns, &steps.query}) {
    for (std::string& file : files_listed_in(*list)) inputs.push_back(std::move(file));
  }
  for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
    const std::string& path = (*output)->path();
    const std::string file = or_stream(path, "/dev/stdout");
    for (const std::string& read : inputs) {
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

Index FileSet::buffer_bytes(const Job& job, const WriterResources& resources) const {
  Index total = 0;
  for (const auto& output : outputs_) total += output->needs(job, resources).buffer_bytes;
  return total;
}

std::vector<PlannedFile> FileSet::planned(const Job& job, const WriterResources& resources) const {
  std::vector<PlannedFile> files;
  files.reserve(outputs_.size());
  for (const auto& output : outputs_) files.push_back({output->path(), output->needs(job, resources).size});
  return files;
}

void FileSet::claim_disk_space(const Job& job, const WriterResources& resources) {
  for (const auto& output : outputs_) {
    const FileSize size = output->needs(job, resources).size;
    if (size.is_exact()) output->file().reserve(static_cast<Index>(size.least));
  }
}

void FileSet::connect(const Job& job, const WriterResources& resources, Sinks& sinks) {
  for (const auto& output : outputs_) output->connect(job, resources, sinks);
}

void FileSet::finish(const Job& job) {
  for (const auto& output : outputs_) output->finish(job);
}

bool FileSet::has_files() const {
  return std::any_of(outputs_.begin(), outputs_.end(), [](const auto& output) { return !output->file().is_stream(); });
}

void FileSet::commit(Report& report) {
  std::vector<OutputFile*> files;
  files.reserve(outputs_.size());
  for (const auto& output : outputs_) files.push_back(&output->file());
  OutputFile::commit_together(files);
  for (const OutputFile* file : files) {
    report.files.push_back(file->name());
    report.bytes_written += file->size();
  }
}

}  // namespace corr
