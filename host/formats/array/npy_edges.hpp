#pragma once

#include <string>

#include "core/bytes.hpp"
#include "files/output_file.hpp"
#include "model/job.hpp"
#include "model/sinks.hpp"

namespace corr {

/// Edges as a structured array of row, col, r and n, with p where the method has one and q where the job controls the
/// FDR. The header gets their number last, so the file cannot be a pipe.
class NpyEdgeWriter : public EdgeSink {
 public:
  static constexpr Index bytes_needed = 512 * kib;

  /// The file must outlive it.
  NpyEdgeWriter(OutputFile& file, const Job& job);
  static Index edge_bytes(const Job& job);

  void write(std::span<const Edge> edges) override;
  /// Completes the header. The caller then commits the file.
  void finish();
  /// After finish(): hands the file's edges to `sink`. Throws InputError if its size or header is wrong.
  void read_back(EdgeSink& sink) const;

 private:
  struct Fields {
    explicit Fields(const Job& job);
    /// Calls `visit(name, stored, value)` in the file's order, with a `stored` of the type in the file.
    template <class AnyEdge, class Visit>
    void for_each(AnyEdge& edge, Visit visit) const;
    [[nodiscard]] Index bytes() const;

    Precision precision;
    bool has_p;
    bool has_q;
  };

  [[nodiscard]] std::string header() const;

  OutputFile& file_;
  Fields fields_;
  Index count_ = 0;
};

}  // namespace corr
