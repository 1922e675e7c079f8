#include "formats/text/text_format.hpp"

#include <fmt/core.h>

#include "files/paths.hpp"
#include "formats/table/read_table.hpp"
#include "formats/text/text_edges.hpp"
#include "formats/text/text_matrix.hpp"
#include "formats/text/text_power_fits.hpp"
#include "formats/text/text_summary.hpp"

namespace corr {
namespace {

/// About how many characters a number of the type takes.
constexpr double digits_of(Precision precision) { return precision == Precision::f32 ? 11 : 20; }

std::unique_ptr<Source> open_table(const Opening& opening) {
  const Reading& reading = opening.reading;
  TableOptions options{reading.by,         reading.header, reading.row_labels, reading.delimiter, reading.decimal,
                       reading.skip_lines, reading.drop,   reading.keep,       reading.na};
  options.allow_unmatched = opening.unmatched != nullptr;
  options.vector_allowed = opening.vector_allowed;
  options.order_matters = opening.order_matters;
  options.host_memory = opening.host_memory;
  options.threads = opening.threads;
  options.interrupted = opening.interrupted;
  const auto timer = opening.timeline.measure(Phase::read, file_bytes(opening.path));
  std::unique_ptr<Table> table = read_table(opening.path, options);
  if (opening.unmatched != nullptr) *opening.unmatched = table->unmatched();
  return table;
}

class TextMatrixOutput : public Output {
 public:
  explicit TextMatrixOutput(const MatrixFile& matrix) : Output(matrix.path), quantity_(matrix.quantity) {}

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& resources) const override {
    const TextOptions options = text_options(path(), resources);
    const double cells = static_cast<double>(job.rows()) * static_cast<double>(job.partners());
    const double digits = quantity_ == Quantity::n   ? 3
                          : quantity_ == Quantity::p ? digits_of(Precision::f64)
                                                     : digits_of(job.precision);
    return {TextMatrixWriter::bytes_needed(job, options), size_of_text(cells, digits, options.gzip)};
  }
  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    writer_ =
        std::make_unique<TextMatrixWriter>(file(), job, quantity_, text_options(path(), resources), resources.pool);
    sinks.bands.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }

 private:
  Quantity quantity_;
  std::unique_ptr<TextMatrixWriter> writer_;
};

class TextEdgeOutput : public Output {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& resources) const override {
    constexpr double fields = 5;
    const TextOptions options = text_options(path(), resources);
    const double line_bytes = size_of_text(fields, digits_of(Precision::f32), options.gzip).likely;
    return {TextEdgeWriter::bytes_needed(job, options), size_of_edges(job, line_bytes)};
  }
  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    writer_ = std::make_unique<TextEdgeWriter>(file(), job, text_options(path(), resources), resources.pool);
    sinks.edges.push_back(writer_.get());
  }
  void finish(const Job& /*job*/) override { writer_->finish(); }

 private:
  std::unique_ptr<TextEdgeWriter> writer_;
};

std::unique_ptr<Output> create_text(const MatrixFile& matrix) { return std::make_unique<TextMatrixOutput>(matrix); }

std::unique_ptr<Output> create_text_edges(const std::string& path) { return std::make_unique<TextEdgeOutput>(path); }

FileSize saved_text_size(const Saving& saving) {
  const SourceInfo& info = saving.source.info();
  return size_of_text(static_cast<double>(info.rows) * static_cast<double>(info.columns), digits_of(info.type),
                      has_extension(saving.path, ".gz"));
}

/// A name as a field. Numbers for names would read back as values, so they get a word in front.
std::string saved_name(const std::vector<std::string>& names, Index index, std::string_view word,
                       const TextOptions& options) {
  return names.empty() ? fmt::format("{}{}", word, index) : name_field(names[index], options);
}

template <class T>
void save_text_as(const Saving& saving, OutputFile& file) {
  const SourceInfo& info = saving.source.info();
  const TextOptions options = text_options(saving.path, saving.resources);
  const auto observation = [&](Index column) {
    return options.separator + saved_name(info.observation_names, column, "obs", options);
  };
  const auto variable = [&](Index row) { return '\n' + saved_name(info.variable_names, row, "var", options); };
  const auto put = [](const std::string& text, char* out) { return std::copy(text.begin(), text.end(), out); };

  TextStream stream(file, options, gzip::Content::digits, saving.resources.pool);
  stream.write("variable");
  stream.write_each(
      info.columns, [&](Index column) { return std::ssize(observation(column)); },
      [&](Index column, char* out) { return put(observation(column), out); });
  const auto cut = [&](Range cells, Index bytes) {
    constexpr Index cell_bytes = number_bytes + 1;
    const Index count = std::clamp<Index>(bytes / 2 / cell_bytes, 1, cells.size());
    TextStream::Cut taken{count, count * cell_bytes};
    for (Index row = ceil_div(cells.begin, info.columns); row * info.columns < cells.begin + count; ++row) {
      taken.most_bytes += std::ssize(variable(row));
    }
    saving.progress(static_cast<double>(cells.begin) / static_cast<double>(cells.end));
    return taken;
  };
  stream.write(info.rows * info.columns, cut, [&](Range cells, char* out) {
    std::vector<T> values(cells.size());
    read_cells(saving.source, cells, values.data());
    Index column = cells.begin % info.columns;
    for (Index i = 0; i < cells.size(); ++i, ++column) {
      if (column == info.columns) column = 0;
      if (column == 0) out = put(variable((cells.begin + i) / info.columns), out);
      *out++ = options.separator;
      out = put_number(values[i], out);
    }
    return out;
  });
  stream.write("\n");
  stream.finish();
}

void save_text(const Saving& saving, OutputFile& file) {
  with_type(saving.source.info().type, [&]<class T>(T) { save_text_as<T>(saving, file); });
}

}  // namespace

TextOptions text_options(const std::string& path, const WriterResources& resources) {
  return {.separator = has_extension(path, ".csv") || has_extension(path, ".csv.gz") ? ',' : '\t',
          .gzip = has_extension(path, ".gz"),
          .terminal = is_stream(path),
          .buffer_bytes = text_buffer_bytes(resources.pool.workers(), resources.host_budget)};
}

FileSize size_of_text(double numbers, double digits, bool gzip) {
  // A number is at least a digit and a separator, and the writers' gzip spends at least a bit on a character.
  const double least = 2 * numbers;
  const double likely = (digits + 1) * numbers;
  return gzip ? FileSize{least / 8, likely / 2} : FileSize{least, likely};
}

FormatHandler text_handler() {
  return {
      .about = {.name = "text",
                .description = "a text table",
                .reads = {".csv", ".tsv", ".txt", ".tab", ".gct", ".pcl", ".cdt", ".1d", ".soft", ".traw", ".raw",
                          ".bed"},
                .writes = {".tsv", ".csv", ".txt", ".tab"},
                .options = {"by", "header", "row_labels", "delimiter", "decimal", "skip_lines", "drop", "keep", "na"},
                .gzip = true},
      .open = open_table,
      .parses_at_once = true,
      .create_matrix = create_text,
      .create_edges = create_text_edges,
      .streams_edges = true,
      .create_summary = create_text_summary,
      .create_power_fits = create_power_fits,
      .saved_size = saved_text_size,
      .save = save_text};
}

}  // namespace corr
