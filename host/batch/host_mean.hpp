#pragma once

#include <cstdint>

#include "core/thread_pool.hpp"
#include "model/batch_backend.hpp"

namespace corr {

/// Averages one tile in host memory. It collects a group's values, and then adds them in the members' order, so that
/// the sums do not depend on which thread finished first.
class HostMean final : public MemberSink {
 public:
  HostMean(const Job& job, const BatchPlan& plan, ThreadPool& pool);

  static Index bytes(const Job& job, const BatchPlan& plan);

  void begin(const Tile& tile, Range members);
  void write(Index member, const Block& block) override;
  /// Once the group's values are all there.
  void add();
  /// After the last group.
  void deliver(BlockSink& sink);

 private:
  template <class T>
  MatrixView<T> values_of(Index member);
  /// Where a row of the tile meets itself, which may be outside it.
  [[nodiscard]] Index own_column(Index row) const;
  /// Calls visit(i, first column) for each of the tile's rows. Of a diagonal tile only the upper half is kept.
  template <class Visit>
  void for_rows(Visit visit);

  const Job& job_;
  math::MeanRule rule_;
  ThreadPool& pool_;
  Matrix<double> sums_;
  Matrix<std::int32_t> counts_;
  /// A row for each member of a group.
  Matrix<std::byte> values_;
  Tile tile_;
  Range members_;
};

}  // namespace corr
