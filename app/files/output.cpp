#include "files/output.hpp"

#include "files/text_options.hpp"
#include "formats/array/npy_edges.hpp"
#include "formats/text/labels.hpp"
#include "formats/text/text_edges.hpp"
#include "formats/text/text_matrix.hpp"

namespace corr::app {
namespace {

class BinaryMatrix : public Output {
 public:
  BinaryMatrix(const std::string& path, Quantity quantity, bool bin_header)
      : Output(path), quantity_(quantity), bin_header_(bin_header) {}

  [[nodiscard]] Needs needs(const Job& job, const Workshop& /*workshop*/) const override {
    return {ArrayWriter::bytes_needed, FileSize::exactly(format(job).bytes())};
  }
  void connect(const Job& job, const Workshop& /*workshop*/, Sinks& sinks) override {
    writer_ = std::make_unique<ArrayWriter>(file(), format(job));
    sinks.bands.push_back(writer_.get());
  }
  [[nodiscard]] bool can_read_back() const override { return !is_stream(path()); }
  [[nodiscard]] std::unique_ptr<Source> read_back_matrix() const override { return writer_->read_back(); }

 private:
  [[nodiscard]] ArrayFormat format(const Job& job) const {
    return output_format(path()).format == Format::npy ? npy_format(job, quantity_)
                                                       : bin_format(job, quantity_, bin_header_);
  }

  Quantity quantity_;
  bool bin_header_;
  std::unique_ptr<ArrayWriter> writer_;
};

class TextMatrix : public Output {
 public:
  TextMatrix(const std::string& path, Quantity quantity) : Output(path), quantity_(quantity) {}

  [[nodiscard]] Needs needs(const Job& job, const Workshop& workshop) const override {
    const TextOptions options = text_options(path(), workshop);
    const double cells = static_cast<double>(job.rows()) * static_cast<double>(job.partners());
    const double digits = quantity_ == Quantity::n   ? 3
                          : quantity_ == Quantity::p ? digits_of(Precision::f64)
                                                     : digits_of(job.precision);
    return {TextMatrixWriter::bytes_needed(job, options), FileSize::of_text(cells, digits, options.gzip)};
  }
  void connect(const Job& job, const Workshop& workshop, Sinks& sinks) override {
    writer_ = std::make_unique<TextMatrixWriter>(file(), job, quantity_, text_options(path(), workshop), workshop.pool);
    sinks.bands.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }

 private:
  Quantity quantity_;
  std::unique_ptr<TextMatrixWriter> writer_;
};

/// Any of a top-k list's pairs may be NaN or fail another selection, so no size is certain.
FileSize size_of_edges(const Job& job, double edge_bytes) {
  const bool only_top_k = !job.selection.threshold && !job.selection.fdr;
  return {0, only_top_k ? static_cast<double>(job.rows()) * static_cast<double>(job.list_size()) * edge_bytes : 0};
}

class BinaryEdges : public Output {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const Workshop& /*workshop*/) const override {
    return {NpyEdgeWriter::bytes_needed, size_of_edges(job, static_cast<double>(NpyEdgeWriter::edge_bytes(job)))};
  }
  void connect(const Job& job, const Workshop& /*workshop*/, Sinks& sinks) override {
    writer_ = std::make_unique<NpyEdgeWriter>(file(), job);
    sinks.edges.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }
  [[nodiscard]] bool can_read_back() const override { return !is_stream(path()); }
  void read_back_edges(EdgeSink& sink) const override { writer_->read_back(sink); }

 private:
  std::unique_ptr<NpyEdgeWriter> writer_;
};

class TextEdges : public Output {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const Workshop& workshop) const override {
    constexpr double fields = 5;
    const TextOptions options = text_options(path(), workshop);
    const double line_bytes = FileSize::of_text(fields, digits_of(Precision::f32), options.gzip).likely;
    return {TextEdgeWriter::bytes_needed(job, options), size_of_edges(job, line_bytes)};
  }
  void connect(const Job& job, const Workshop& workshop, Sinks& sinks) override {
    writer_ = std::make_unique<TextEdgeWriter>(file(), job, text_options(path(), workshop), workshop.pool);
    sinks.edges.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }

 private:
  std::unique_ptr<TextEdgeWriter> writer_;
};

class Picture : public Output {
 public:
  Picture(const std::string& path, HeatmapOrder order) : Output(path), order_(order) {}

  [[nodiscard]] Needs needs(const Job& job, const Workshop& /*workshop*/) const override {
    return {Heatmap::bytes_needed(job)};
  }
  void connect(const Job& job, const Workshop& workshop, Sinks& sinks) override {
    heatmap_ = std::make_unique<Heatmap>(job, order_, workshop.pool);
    sinks.blocks.push_back(heatmap_.get());
  }
  void finish(const Job& /*job*/) override { heatmap_->finish(file()); }

 private:
  HeatmapOrder order_;
  std::unique_ptr<Heatmap> heatmap_;
};

class Labels : public Output {
 public:
  using Output::Output;

  void finish(const Job& job) override { write_labels(file(), job); }
};

}  // namespace

std::unique_ptr<Output> matrix_output(const std::string& path, Quantity quantity, bool bin_header) {
  if (output_format(path).format == Format::text) return std::make_unique<TextMatrix>(path, quantity);
  return std::make_unique<BinaryMatrix>(path, quantity, bin_header);
}

std::unique_ptr<Output> edges_output(const std::string& path) {
  if (output_format(path).format == Format::text) return std::make_unique<TextEdges>(path);
  return std::make_unique<BinaryEdges>(path);
}

std::unique_ptr<Output> heatmap_output(const std::string& path, HeatmapOrder order) {
  return std::make_unique<Picture>(path, order);
}

std::unique_ptr<Output> labels_output(const std::string& path) { return std::make_unique<Labels>(path); }

}  // namespace corr::app
