#pragma once

#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "files/output_file.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// Edges as a structured array of the job's edge_fields(). The header gets their number last, so the file cannot be a
/// pipe.
class NpyEdgeWriter : public EdgeSink {
 public:
  static constexpr Index bytes_needed = 512 * kib;

  /// The file must outlive it.
  NpyEdgeWriter(OutputFile& file, const Job& job);
  static Index edge_bytes(const Job& job);

  void write(std::span<const Edge> edges) override;
  /// Completes the header. The caller then commits the file.
  void finish();
  /// After finish(): hands the file's edges to `sink`, with NaN or 0 for the fields that it lacks. Throws InputError if
  /// its size or header is wrong.
  void read_back(EdgeSink& sink) const;

 private:
  [[nodiscard]] std::string header() const;
  [[nodiscard]] Index edges_at_once() const { return bytes_needed / edge_bytes_; }

  OutputFile& file_;
  std::vector<EdgeField> fields_;
  Precision precision_;
  Index edge_bytes_;
  Index count_ = 0;
};

}  // namespace corr
