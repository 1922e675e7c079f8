#pragma once

#include <corr/outputs.hpp>

#include "model/sinks.hpp"

namespace corr {

/// Copies a block's r, n and p into host matrices, with its corner at (row, column).
void place(const Block& block, const Outputs& out, Index row, Index column);
/// The same for the block's transpose.
void place_mirror(const Block& block, const Outputs& out, Index row, Index column);

/// Fills the caller's matrices in host memory.
class MemorySink : public BlockSink {
 public:
  /// `rows` is the number of variables, which the condensed form of Outputs::upper depends on.
  MemorySink(const Outputs& out, Index rows) : out_(out), rows_(rows) {}

  void prepare(const ParallelFor& parallel_for) override;
  void write(const Block& block) override;
  [[nodiscard]] const Outputs* destination() const override { return &out_; }

 private:
  Outputs out_;
  Index rows_;
};

/// Keeps a copy of a summary's one band.
class SummarySink : public BandSink {
 public:
  explicit SummarySink(Matrix<double>* out) : out_(out) {}

  void write(const Block& band) override {
    *out_ = Matrix<double>(band.rows.size(), band.columns.size());
    place(band, out_->view(), 0, 0);
  }

 private:
  Matrix<double>* out_;
};

}  // namespace corr
