#pragma once

#include <vector>

#include "formats/text/fields.hpp"
#include "formats/text/text_stream.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// Edges as a table of the job's edge_fields(). Nothing is written before the first edges.
class TextEdgeWriter : public EdgeSink {
 public:
  /// The file and the pool must outlive it.
  TextEdgeWriter(OutputFile& file, const Job& job, const TextOptions& options, ThreadPool& pool);
  static Index bytes_needed(const Job& job, const TextOptions& options) { return text_writer_bytes(job, options); }

  void write(std::span<const Edge> edges) override;
  /// Ends the text. The caller then commits the file.
  void finish();

 private:
  void write_header_once();
  char* put(const Edge& edge, EdgeField field, char* out) const;

  char separator_;
  Precision precision_;
  std::vector<EdgeField> fields_;
  bool started_ = false;
  NameFields row_names_;
  NameFields column_names_;
  TextStream stream_;
};

}  // namespace corr
