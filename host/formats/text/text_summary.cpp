#include "formats/text/text_summary.hpp"

#include <corr/names.hpp>

#include "formats/text/fields.hpp"
#include "formats/text/text_format.hpp"

namespace corr {
namespace {

class TextSummary : public Output, BandSink {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& job, const WriterResources& resources) const override {
    constexpr double digits = 16;
    const TextOptions options = text_options(path(), resources);
    const auto numbers = static_cast<double>(job.rows() * (1 + std::ssize(job.selection.summary)));
    return {options.buffer_bytes + NameFields::bytes_needed(job.left->info(), options),
            size_of_text(numbers, digits, options.gzip)};
  }

  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    const TextOptions options = text_options(path(), resources);
    separator_ = options.separator;
    columns_ = job.selection.summary;
    names_ = std::make_unique<NameFields>(job.left->info(), options);
    stream_ = std::make_unique<TextStream>(file(), options, gzip::Content::digits, resources.pool);
    sinks.bands.push_back(this);
  }

  void finish(const Job& /*job*/) override { stream_->finish(); }

 private:
  void write(const Block& all_rows) override {
    std::string header = "variable";
    for (const Summary summary : columns_) header.append(1, separator_).append(name_of(summary));
    stream_->write(header + '\n');
    const auto values = std::get<MatrixView<const double>>(all_rows.r);
    stream_->write_each(
        values.rows, [&](Index row) { return names_->most_bytes(row) + values.columns * (number_bytes + 1) + 1; },
        [&](Index row, char* out) { return put(row, values.row(row), out); });
  }

  char* put(Index row, const double* values, char* out) const {
    out = names_->put(row, out);
    for (const Summary summary : columns_) {
      *out++ = separator_;
      // As a double, a degree of 100000 would be 1e+05.
      out = summary == Summary::degree ? put_number(static_cast<Index>(*values), out) : put_number(*values, out);
      ++values;
    }
    *out++ = '\n';
    return out;
  }

  char separator_ = '\t';
  std::vector<Summary> columns_;
  std::unique_ptr<NameFields> names_;
  std::unique_ptr<TextStream> stream_;
};

}  // namespace

std::unique_ptr<Output> create_text_summary(const std::string& path) { return std::make_unique<TextSummary>(path); }

}  // namespace corr
