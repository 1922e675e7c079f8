#pragma once

#include <corr/error.hpp>
#include <memory>

#include "cpu/row_store.hpp"

namespace corr::cpu {

/// The part of a tile that one task computes, in its worker's scratch memory.
template <class T>
struct PairBlock {
  /// Indices into the sources.
  Range rows;
  Range columns;
  /// The same rows' places in the store.
  Range left;
  Range right;
  /// Rows against themselves, where only the pairs i <= j are computed.
  bool diagonal = false;
  /// Whether any of the rows has gaps.
  bool gaps = false;
  Index observations = 0;

  MatrixView<T> r{};
  /// Filled in if there are gaps or the job wants counts.
  MatrixView<std::int32_t> n{};
  /// Has data if the job wants a matrix of p, or selects by a p that only the method knows.
  MatrixView<double> p{};

  int worker = 0;
  const Completion* completion = nullptr;

  [[nodiscard]] Index first_partner(Index i) const { return diagonal ? i : 0; }
  [[nodiscard]] Index shared(Index i, Index j) const { return gaps ? n.row(i)[j] : observations; }
  void stop_if_cancelled() const {
    if (completion->cancelled()) throw Interrupted();
  }
};

template <class T>
class UnitRows;

/// One method's way from rows to finished values. Workers call it at the same time.
template <class T>
class PairMethod {
 public:
  virtual ~PairMethod() = default;

  /// Derives what pairs need from a row that the store has surveyed.
  virtual void prepare(Index place, int worker) const = 0;
  /// Fills in r, and p if that is math::PValues::in_tile.
  virtual void compute(const PairBlock<T>& block) const = 0;

  /// The prepared rows whose products are the correlations; null if the method has none.
  [[nodiscard]] virtual const UnitRows<T>* unit_rows() const { return nullptr; }
};

/// What a method is made from. The job and the store outlive it.
struct MethodSetup {
  const Job& job;
  const RowStore& store;
  Workspace& workspace;
  /// No block is larger.
  Index block_rows;
  Index block_columns;
};

template <class T>
std::unique_ptr<PairMethod<T>> make_moments(const MethodSetup& setup);
template <class T>
std::unique_ptr<PairMethod<T>> make_genotype_moments(const MethodSetup& setup);
template <class T>
std::unique_ptr<PairMethod<T>> make_spearman(const MethodSetup& setup);
template <class T>
std::unique_ptr<PairMethod<T>> make_kendall(const MethodSetup& setup);
/// Copies the values of Job::given.
template <class T>
std::unique_ptr<PairMethod<T>> make_given_values(const MethodSetup& setup);

}  // namespace corr::cpu
