#pragma once

#include <corr/function.hpp>
#include <corr/options.hpp>
#include <corr/outputs.hpp>
#include <optional>

#include "core/bytes.hpp"
#include "math/row_stats.hpp"
#include "math/selection.hpp"
#include "math/value_map.hpp"
#include "source/source.hpp"
#include "source/weights.hpp"

namespace corr {

/// What the planner and the backends need to know of a method.
struct MethodTraits {
  /// The dense product of gap-free rows; Kendall has none.
  std::optional<math::Moment> moment;
  /// Whether it works on ranks.
  bool ranked;
  math::PValues p_values;

  /// Whether each row is sorted, for its ranks or its median.
  [[nodiscard]] bool sorts() const { return ranked || moment == math::Moment::bicor; }
};

const MethodTraits& traits_of(Method method);

/// How the result leaves the executor.
enum class Delivery {
  /// Blocks in any order, to host memory or a picture.
  blocks,
  /// Full-width bands in row order.
  bands,
  /// Bands of which only the part right of the diagonal matters.
  upper_bands,
  /// Into the caller's GPU memory.
  gpu_memory,
  /// Selected edges.
  edges,
  /// One band with a few numbers for each variable.
  summary
};

class Members;
class RowSupplier;

/// A rectangle of a result that has been computed elsewhere. Its owner may move it on while no tile is under way.
struct GivenValues {
  MatrixView<const double> values{};
  Index first_row = 0;
  Index first_column = 0;
};

/// One computation with every default settled. The sources must outlive it.
struct Job {
  const Source* left = nullptr;
  /// The same as left when symmetric.
  const Source* right = nullptr;
  bool symmetric = true;

  Method method = Method::pearson;
  Missing missing = Missing::pairwise;
  Index min_overlap = 2;
  Precision precision = Precision::f32;
  bool fisher_z = false;
  /// The rank, beyond a constant, of what was regressed out of the variables. Student's t loses as many degrees of
  /// freedom.
  Index regressors = 0;
  /// Whether the sources hold the residuals of ranks, so that Pearson's method gives what users asked of Spearman's.
  bool of_ranks = false;
  /// Null unless the observations differ in weight. Those of weight 0 are gone from the sources.
  const ObservationWeights* weights = nullptr;
  /// For bicor. From 0.5 on it changes nothing.
  double max_outliers = 1;
  /// For a query, whose rows are some of its columns: each row's own column, ascending. Otherwise empty.
  std::span<const Index> own_columns{};
  Device device = Device::automatic;
  Math math = Math::automatic;

  Delivery delivery = Delivery::blocks;
  /// Whether blocks and bands carry n and p.
  bool counts = false;
  bool p_values = false;
  /// For Delivery::edges and summary.
  Selection selection{};
  /// For Delivery::gpu_memory.
  std::optional<Outputs> gpu_outputs{};
  /// Host memory that the caller's parsed tables and sinks take out of the budget.
  Index reserved_host_bytes = 0;
  /// Likewise on the GPU: the copies that Missing::complete makes of inputs there.
  Index reserved_gpu_bytes = 0;
  /// Set for a batch or a mean. The sources above are then those of its longest member.
  const Members* members = nullptr;
  /// How many matrices lie one below the other in the result, or 0 if it has no first axis.
  Index stacked = 0;

  MatrixFunction function{};
  /// What shrinkage moves the diagonal towards.
  double mean_diagonal = 1;
  /// Set for the topological overlap, which is a cosine of the rows that this gives. The source only has their shape.
  RowSupplier* supplier = nullptr;
  /// Set if the values are known already, and only need the epilogue and their delivery. It is for the CPU.
  const GivenValues* given = nullptr;

  [[nodiscard]] Index rows() const { return left->info().rows; }
  /// The result's columns.
  [[nodiscard]] Index partners() const { return right->info().rows; }
  [[nodiscard]] Index observations() const { return left->info().columns; }
  /// The length of a top-k list: K, but no more than there are partners. 0 for other jobs.
  [[nodiscard]] Index list_size() const;
  /// Whether tiles go to reducers, so that no matrix leaves the backend.
  [[nodiscard]] bool reduces() const { return delivery == Delivery::edges || delivery == Delivery::summary; }
  [[nodiscard]] bool in_bands() const { return delivery == Delivery::bands || delivery == Delivery::upper_bands; }
  /// Whether pairs with gaps need work of their own: their values or, where gaps propagate, their counts.
  [[nodiscard]] bool visits_gaps() const {
    return missing == Missing::pairwise || (missing == Missing::propagate && counts);
  }
  /// Whether one of these rows of a query has its own column among these.
  [[nodiscard]] bool has_own_pair(Range rows, Range columns) const;
  [[nodiscard]] Method named_method() const { return of_ranks ? Method::spearman : method; }
  [[nodiscard]] bool has_p_values() const {
    return traits_of(method).p_values != math::PValues::none && weights == nullptr;
  }
  [[nodiscard]] math::StudentTest student_test() const { return {regressors}; }
  /// Whether the epilogue computes p for every pair. Selections compute it for the pairs that they keep.
  [[nodiscard]] bool wants_student_matrix() const {
    return p_values && !reduces() && traits_of(method).p_values == math::PValues::student;
  }
  [[nodiscard]] math::ValueMap value_map() const;
  /// The bytes of r, n and p for one cell of a matrix.
  [[nodiscard]] Index cell_bytes() const { return bytes_of(precision) + (counts ? 4 : 0) + (p_values ? 8 : 0); }
};

/// Settles the defaults. `right` is null for one input, and `selection` for a matrix.
Job make_job(const Source& left, const Source* right, const Options& options, const Selection* selection = nullptr);

/// Throws UsageError or InputError for what makes no sense or passes a limit.
void check_job(const Job& job);

}  // namespace corr
