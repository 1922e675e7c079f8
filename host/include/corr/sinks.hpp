#pragma once

#include <corr/edges.hpp>
#include <corr/export.hpp>
#include <corr/matrix.hpp>
#include <corr/outputs.hpp>
#include <corr/range.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <variant>

namespace corr {

/// Calls task(0) to task(count - 1) on the job's threads, and waits for them.
using ParallelFor = std::function<void(Index count, const std::function<void(Index)>& task)>;

/// A rectangle of the result in host memory, valid during one call. The views start at its corner, with column
/// stride 1. `n` and `p` have data when the job asks for them.
struct Block {
  Range rows;
  Range columns;
  /// Whether it lies right of a symmetric result's diagonal and also stands for its mirror image, which is not sent.
  bool mirrored = false;
  std::variant<MatrixView<const float>, MatrixView<const double>> r{};
  MatrixView<const std::int32_t> n{};
  MatrixView<const double> p{};
};

/// Takes every cell once, counting mirror images, in any order and from several threads at once.
class CORR_API BlockSink {
 public:
  virtual ~BlockSink() = default;
  /// Called before the first block.
  virtual void prepare(const ParallelFor& /*parallel_for*/) {}
  virtual void write(const Block& block) = 0;
  /// The matrices in host memory that write() copies to, if that is all it does. Where they are pinned, the GPU fills
  /// them directly, and write() is not called.
  [[nodiscard]] virtual const Outputs* destination() const { return nullptr; }
};

/// Takes full-width bands in row order, on one thread that belongs to no backend.
class CORR_API BandSink {
 public:
  virtual ~BandSink() = default;
  virtual void write(const Block& band) = 0;
};

/// Takes edges in their final order, on one thread at a time that belongs to no backend.
class CORR_API EdgeSink {
 public:
  virtual ~EdgeSink() = default;
  /// May offer its own memory for the next `count` edges, which write() then gets.
  virtual std::span<Edge> lend(Index /*count*/) { return {}; }
  virtual void write(std::span<const Edge> edges) = 0;
};

}  // namespace corr
