#pragma once

#include "formats/quantity.hpp"
#include "formats/text/fields.hpp"
#include "formats/text/text_stream.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// A matrix as a table whose first row and first column hold the names. Nothing is written before the first band.
class TextMatrixWriter : public BandSink {
 public:
  /// The file and the pool must outlive it.
  TextMatrixWriter(OutputFile& file, const Job& job, Quantity quantity, const TextOptions& options, ThreadPool& pool);
  static Index bytes_needed(const Job& job, const TextOptions& options) { return text_writer_bytes(job, options); }

  void write(const Block& band) override;
  /// Ends the text. The caller then commits the file.
  void finish();

 private:
  void write_header(Index columns);
  [[nodiscard]] TextStream::Cut cut(Range cells, Index columns, Index first_row, Index bytes) const;
  template <class T>
  void write_rows(const Block& band, const MatrixView<const T>& values);

  Quantity quantity_;
  char separator_;
  NameFields row_names_;
  NameFields column_names_;
  TextStream stream_;
};

}  // namespace corr
