#include "cpu/row_stages.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/one_thread.hpp"
#include "cpu/sorting.hpp"
#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

/// Returns how many gaps it filled. A row without any value has no mean, and stays as it is.
template <class AnyWeights>
std::int32_t fill_with_mean(double* row, Index columns, AnyWeights weights) {
  const OneThread thread;
  if (thread.total(columns, [=](Index k) { return is_present(row[k]) ? 0.0 : 1.0; }) == 0) return 0;
  const math::OwnValues own = math::measure_own(thread, row, columns, weights, true);
  if (own.stats.present == 0) return 0;
  thread.each(columns, [=, mean = own.mean()](Index k) { row[k] = is_present(row[k]) ? row[k] : mean; });
  return static_cast<std::int32_t>(columns - own.stats.present);
}

/// The MAD is 0 exactly if more than half of the values are equal. Boyer and Moore's vote finds the only candidate.
bool has_zero_mad(std::span<const double> row) {
  double candidate = 0;
  Index lead = 0;
  Index present = 0;
  for (const double value : row) {
    if (!is_present(value)) continue;
    if (lead == 0) candidate = value;
    lead += value == candidate ? 1 : -1;
    ++present;
  }
  return 2 * std::ranges::count(row, candidate) > present;
}

/// Four columns at a time, whose sums do not wait for each other.
void project_on_basis(const double* values, math::Basis basis, double* coefficients) {
  constexpr Index run = 1024;
  std::fill_n(coefficients, basis.count + 3, 0);
  for (Index first = 0; first < basis.observations; first += run) {
    const Index last = std::min(basis.observations, first + run);
    for (Index j = 0; j < basis.count; j += 4) {
      const auto column = [&](Index offset) { return basis[std::min(j + offset, basis.count - 1)]; };
      const std::array<const double*, 4> q{column(0), column(1), column(2), column(3)};
      double sum0 = 0;
      double sum1 = 0;
      double sum2 = 0;
      double sum3 = 0;
#pragma omp simd reduction(+ : sum0, sum1, sum2, sum3)
      for (Index k = first; k < last; ++k) {
        sum0 += q[0][k] * values[k];
        sum1 += q[1][k] * values[k];
        sum2 += q[2][k] * values[k];
        sum3 += q[3][k] * values[k];
      }
      coefficients[j] += sum0;
      coefficients[j + 1] += sum1;
      coefficients[j + 2] += sum2;
      coefficients[j + 3] += sum3;
    }
  }
}

Index regression_scratch(const math::Basis& basis) { return basis.count + 3 + basis.fit_scratch(); }

template <class AnyWeights>
void regress_row(const double* row, math::Basis basis, AnyWeights weights, double* scratch, double* out) {
  const OneThread thread;
  const Index columns = basis.observations;
  double* coefficients = scratch;
  double* rest = scratch + basis.count + 3;
  const math::OwnValues own = math::measure_own(thread, row, columns, weights, true);
  math::write_deviations(thread, row, columns, own, out);
  if (weights.given()) thread.each(columns, [=](Index k) { rest[k] = weights[k] * out[k]; });
  project_on_basis(weights.given() ? rest : out, basis, coefficients);
  if (own.stats.present < columns) math::OwnFit(thread, row, own, basis, weights, rest).adjust(out, coefficients);
  for (Index j = 0; j < basis.count; ++j) {
    thread.each(columns, [=, share = coefficients[j], column = basis[j]](Index k) { out[k] -= share * column[k]; });
  }
  math::finish_residuals(thread, row, columns, own, weights, out);
}

/// One thread's room for the stages of a row.
class RowStager {
 public:
  RowStager(const RowStages& stages, Index columns, void* memory)
      : stages_(stages),
        columns_(columns),
        workspace_(Plan{}, memory),
        sorter_(workspace_, stages.ranks ? columns : 0),
        before_(workspace_.take<double>(stages.basis ? columns : 0)),
        scratch_(workspace_.take<double>(stages.basis ? regression_scratch(stages.basis->view()) : 0)) {}

  [[nodiscard]] Index bytes() const { return workspace_.used(); }

  std::int32_t fill_gaps(double* row) const {
    return stages_.weights ? vectorized<fill_with_mean<math::Weights>>(row, columns_, stages_.weights->view())
                           : vectorized<fill_with_mean<math::EqualWeights>>(row, columns_, math::EqualWeights{});
  }

  /// Each value becomes twice its average rank, less 1.
  void rank(double* row) const {
    const std::span<const RowSorter::Entry> order = sorter_.sort({row, 0, 0, 0, Precision::f64}, 0);
    for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
      while (end < order.size() && row[order[end].observation] == row[order[begin].observation]) ++end;
      for (std::size_t turn = begin; turn < end; ++turn)
        row[order[turn].observation] = static_cast<double>(begin + end);
    }
  }

  void regress(double* row) const {
    std::copy_n(row, columns_, before_);
    const math::Basis basis = stages_.basis->view();
    stages_.weights ? vectorized<regress_row<math::Weights>>(before_, basis, stages_.weights->view(), scratch_, row)
                    : vectorized<regress_row<math::EqualWeights>>(before_, basis, math::EqualWeights{}, scratch_, row);
  }

 private:
  const RowStages& stages_;
  Index columns_;
  Workspace workspace_;
  RowSorter sorter_;
  double* before_;
  double* scratch_;
};

class HostStages final : public StagedSource {
 public:
  HostStages(const std::shared_ptr<const Source>& unstaged, RowStages row_stages, OnHost on_host)
      : StagedSource(unstaged, std::move(row_stages)),
        on_host_(std::move(on_host)),
        readable_(unstaged),
        stager_bytes_(RowStager(stages(), info().columns, nullptr).bytes()) {
    add_read_buffer(stager_bytes_ + rows_at_once() * info().columns * Index{sizeof(double)});
  }

  [[nodiscard]] const Source& unstaged_on_host() const override {
    std::call_once(made_readable_, [this] { readable_ = on_host_(readable_); });
    return *readable_;
  }

  void stage(Index first_row, MatrixView<double> values) const override {
    Matrix<std::byte> memory(1, std::max<Index>(stager_bytes_, 1));
    const RowStager stager(stages(), values.columns, memory.data());
    for (Index i = 0; i < values.rows; ++i) {
      double* row = values.row(i);
      if (stages().fills_gaps) note_filled(first_row + i, stager.fill_gaps(row));
      if (stages().notes_zero_mad) note_zero_mad(first_row + i, has_zero_mad({row, row + values.columns}));
      if (stages().ranks) stager.rank(row);
      if (stages().basis) stager.regress(row);
    }
  }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    const Index length = info().columns;
    const MatrixView<double> piece{static_cast<double*>(out), rows.size(), columns.size(), stride};
    if (columns.size() == length) return read_whole(rows, piece);
    Matrix<double> whole(rows_at_once(), length);
    for (Index index = 0; index < rows.pieces(whole.rows()); ++index) {
      const Range some = rows.piece(index, whole.rows());
      read_whole(some, {whole.data(), some.size(), length});
      for (Index i = 0; i < some.size(); ++i) {
        std::copy_n(whole.view().row(i) + columns.begin, columns.size(), piece.row(some.begin - rows.begin + i));
      }
    }
  }

 private:
  [[nodiscard]] Index rows_at_once() const { return std::clamp<Index>(16 * kib / info().columns, 1, info().rows); }

  void read_whole(Range rows, MatrixView<double> out) const {
    read_doubles(unstaged_on_host(), rows, {0, out.columns}, out.data, out.row_stride);
    stage(rows.begin, out);
  }

  OnHost on_host_;
  mutable std::once_flag made_readable_;
  mutable std::shared_ptr<const Source> readable_;
  Index stager_bytes_;
};

}  // namespace

std::shared_ptr<const StagedSource> make_staged_source(const std::shared_ptr<const Source>& unstaged, RowStages stages,
                                                       OnHost on_host) {
  return std::make_shared<HostStages>(unstaged, std::move(stages), std::move(on_host));
}

}  // namespace corr::cpu
