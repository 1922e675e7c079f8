#include "formats/array/array_formats.hpp"

#include <fmt/core.h>

#include "files/paths.hpp"
#include "formats/array/array_file.hpp"
#include "formats/array/array_stack.hpp"
#include "formats/array/array_writer.hpp"
#include "formats/array/npy.hpp"
#include "formats/array/npy_edges.hpp"

namespace corr {
namespace {

std::unique_ptr<Source> open_array(InputFile file, const ArrayLayout& layout, const Reading& reading) {
  std::vector<std::string> skipped;
  if (reading.shape && layout.offset > 0) skipped.push_back("the first " + counted(layout.offset, "byte"));
  const Index rest = file.size() - layout.offset - static_cast<Index>(layout.bytes());
  if (rest > 0) skipped.push_back(counted(rest, "byte") + " after the array");
  return std::make_unique<ArrayFile>(std::move(file), reading.by == VariablesIn::columns ? layout.transposed() : layout,
                                     std::move(skipped));
}

std::unique_ptr<Source> open_bin(const Opening& opening) {
  const Reading& reading = opening.reading;
  InputFile file(opening.path);
  const ArrayLayout layout = read_bin_layout(file, {reading.shape, reading.dtype, reading.skip_bytes.value_or(0)});
  return open_array(std::move(file), layout, reading);
}

std::unique_ptr<Source> open_npy(const Opening& opening) {
  InputFile file(opening.path);
  const ArrayLayout layout = read_npy_layout(file, opening.vector_allowed);
  if (layout.members > 0) {
    return open_array_stack(std::move(file), layout, opening.reading.by == VariablesIn::columns, opening.host_memory);
  }
  return open_array(std::move(file), layout, opening.reading);
}

class ArrayOutput : public Output {
 public:
  using Describe = std::function<ArrayFormat(const Job&)>;

  ArrayOutput(const std::string& path, Describe describe) : Output(path), describe_(std::move(describe)) {}

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& /*resources*/) const override {
    const double bytes = describe_(job).bytes();
    return {ArrayWriter::bytes_needed, {bytes, bytes}};
  }
  void connect(const Job& job, const WriterResources& /*resources*/, Sinks& sinks) override {
    writer_ = std::make_unique<ArrayWriter>(file(), describe_(job));
    sinks.bands.push_back(writer_.get());
  }
  [[nodiscard]] bool can_read_back() const override { return !is_stream(path()); }
  [[nodiscard]] std::unique_ptr<Source> read_back_matrix() const override { return writer_->read_back(); }

 private:
  Describe describe_;
  std::unique_ptr<ArrayWriter> writer_;
};

std::unique_ptr<Output> create_bin(const MatrixFile& matrix) {
  const auto describe = [quantity = matrix.quantity, header = matrix.bin_header](const Job& job) {
    return bin_format(job, quantity, header);
  };
  return std::make_unique<ArrayOutput>(matrix.path, describe);
}

std::unique_ptr<Output> create_npy(const MatrixFile& matrix) {
  const auto describe = [quantity = matrix.quantity](const Job& job) { return npy_format(job, quantity); };
  return std::make_unique<ArrayOutput>(matrix.path, describe);
}

std::unique_ptr<Output> create_npy_summary(const std::string& path) {
  return std::make_unique<ArrayOutput>(path, [](const Job& job) {
    const Index columns = std::ssize(job.selection.summary);
    const std::string header =
        make_npy_header(npy_descr(ElementType::f64), fmt::format("({}, {})", job.rows(), columns));
    return ArrayFormat{Quantity::r, header, {ElementType::f64, job.rows(), columns, std::ssize(header)}, false};
  });
}

class NpyEdgeOutput : public Output {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& /*resources*/) const override {
    return {NpyEdgeWriter::bytes_needed, size_of_edges(job, static_cast<double>(NpyEdgeWriter::edge_bytes(job)))};
  }
  void connect(const Job& job, const WriterResources& /*resources*/, Sinks& sinks) override {
    writer_ = std::make_unique<NpyEdgeWriter>(file(), job);
    sinks.edges.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }
  [[nodiscard]] bool can_read_back() const override { return !is_stream(path()); }
  void read_back_edges(EdgeSink& sink) const override { writer_->read_back(sink); }

 private:
  std::unique_ptr<NpyEdgeWriter> writer_;
};

std::unique_ptr<Output> create_npy_edges(const std::string& path) { return std::make_unique<NpyEdgeOutput>(path); }

using HeaderOf = std::string (*)(const SourceInfo& info);

std::string bin_header_of(const SourceInfo& info) { return make_bin_header({info.rows, info.columns}); }

std::string npy_header_of(const SourceInfo& info) {
  return make_npy_header(npy_descr(element_type_of(info.type)), fmt::format("({}, {})", info.rows, info.columns));
}

template <HeaderOf Header>
FileSize saved_array_size(const Saving& saving) {
  const SourceInfo& info = saving.source.info();
  const double bytes = static_cast<double>(Header(info).size()) +
                       ArrayLayout{element_type_of(info.type), info.rows, info.columns}.bytes();
  return {bytes, bytes};
}

/// One buffer is filled while the other is written.
template <HeaderOf Header>
void save_array(const Saving& saving, OutputFile& file) {
  constexpr Index chunk_cells = 1 << 20;
  constexpr Index task_cells = 1 << 15;
  const SourceInfo& info = saving.source.info();
  const Range cells{0, info.rows * info.columns};
  const Index cell_bytes = bytes_of(info.type);
  Matrix<char> buffers(2, std::min(chunk_cells, cells.size()) * cell_bytes);
  const auto write = [&](Index chunk) {
    file.write({&buffers(chunk % 2, 0), static_cast<std::size_t>(cells.piece(chunk, chunk_cells).size() * cell_bytes)});
  };
  file.write(Header(info));
  const Index chunks = cells.pieces(chunk_cells);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const Range some = cells.piece(chunk, chunk_cells);
    // Task 0 is the write, so that one wait covers it and the filling.
    saving.resources.pool.for_each(1 + some.pieces(task_cells), [&](Index task, int) {
      if (task == 0) return chunk > 0 ? write(chunk - 1) : void();
      const Range part = some.piece(task - 1, task_cells);
      read_cells(saving.source, part, &buffers(chunk % 2, (part.begin - some.begin) * cell_bytes));
    });
    saving.progress(static_cast<double>(chunk) / static_cast<double>(chunks));
  }
  write(chunks - 1);
}

}  // namespace

std::unique_ptr<Output> create_array_output(const std::string& path, std::function<ArrayFormat(const Job&)> describe) {
  return std::make_unique<ArrayOutput>(path, std::move(describe));
}

FormatHandler bin_handler() {
  return {.about = {.name = "bin",
                    .description = "a .bin file",
                    .reads = {".bin", ".fbin"},
                    .writes = {".bin", ".fbin"},
                    .options = {"by", "shape", "dtype", "skip_bytes"}},
          .open = open_bin,
          .create_matrix = create_bin,
          .holds_triangle = true,
          .saved_size = saved_array_size<bin_header_of>,
          .save = save_array<bin_header_of>};
}

FormatHandler npy_handler() {
  return {
      .about = {.name = "npy", .description = "an .npy file", .reads = {".npy"}, .writes = {".npy"}, .options = {"by"}},
      .open = open_npy,
      .create_matrix = create_npy,
      .holds_triangle = true,
      .create_edges = create_npy_edges,
      .create_summary = create_npy_summary,
      .saved_size = saved_array_size<npy_header_of>,
      .save = save_array<npy_header_of>};
}

}  // namespace corr
