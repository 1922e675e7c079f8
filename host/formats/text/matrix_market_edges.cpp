#include "formats/text/matrix_market_edges.hpp"

#include <fmt/core.h>

#include <optional>

#include "formats/edge_values.hpp"
#include "formats/text/fields.hpp"
#include "formats/text/text_format.hpp"
#include "model/selection.hpp"

namespace corr {
namespace {

std::optional<EdgeField> value_field(const Job& job) {
  std::vector<EdgeField> values = edge_fields(job);
  std::erase_if(values, [](EdgeField field) { return field == EdgeField::row || field == EdgeField::col; });
  return values.empty() ? std::nullopt : std::optional(values.front());
}

class MatrixMarketEdges : public Output, EdgeSink {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& resources) const override {
    constexpr double digits = 8;
    const TextOptions options = text_options(path(), resources);
    const double line_bytes = size_of_text(value_field(job) ? 3 : 2, digits, options.gzip).likely;
    return {options.buffer_bytes, size_of_edges(job, line_bytes)};
  }

  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    field_ = value_field(job);
    precision_ = job.precision;
    symmetric_ = job.symmetric && !job.selection.top_k;
    stream_.emplace(file(), text_options(path(), resources), gzip::Content::phrases, resources.pool);
    stream_->reserve_head(std::ssize(header(job)));
    sinks.edges.push_back(this);
  }

  void finish(const Job& job) override { stream_->finish(header(job)); }

 private:
  /// The count is padded, so that the length does not depend on it.
  [[nodiscard]] std::string header(const Job& job) const {
    const char* type = !field_ ? "pattern" : field_ == EdgeField::n ? "integer" : "real";
    return fmt::format("%%MatrixMarket matrix coordinate {} {}\n{} {} {:19}\n", type,
                       symmetric_ ? "symmetric" : "general", job.rows(), job.partners(), count_);
  }

  void write(std::span<const Edge> edges) override {
    stream_->write_each(
        std::ssize(edges), [](Index) { return 3 * (number_bytes + 1); },
        [&](Index index, char* out) { return put(edges[index], out); });
    count_ += std::ssize(edges);
  }

  /// Indices count from 1, and a symmetric matrix stores its lower triangle.
  char* put(const Edge& edge, char* out) const {
    out = put_number((symmetric_ ? edge.col : edge.row) + 1, out);
    *out++ = ' ';
    out = put_number((symmetric_ ? edge.row : edge.col) + 1, out);
    if (field_) {
      *out++ = ' ';
      out = with_field(*field_, precision_, [&](auto value_of) { return put_number(value_of(edge), out); });
    }
    *out++ = '\n';
    return out;
  }

  std::optional<EdgeField> field_;
  Precision precision_ = Precision::f32;
  bool symmetric_ = false;
  std::optional<TextStream> stream_;
  Index count_ = 0;
};

}  // namespace

std::unique_ptr<Output> create_matrix_market_edges(const std::string& path) {
  return std::make_unique<MatrixMarketEdges>(path);
}

}  // namespace corr
