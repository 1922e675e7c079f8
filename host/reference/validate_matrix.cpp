#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

#include "reference/findings.hpp"
#include "reference/recomputer.hpp"
#include "reference/validate.hpp"

namespace corr::reference {
namespace {

constexpr Index most_sampled_pairs = Index{1} << 18;
constexpr Index least_sampled_pairs = 64;

Reported cell_of(const Block& band, Index row, Index column) {
  const Index i = row - band.rows.begin;
  const Index j = column - band.columns.begin;
  Reported cell{std::visit([&](const auto& r) -> double { return r(i, j); }, band.r)};
  if (band.n.data != nullptr) cell.n = band.n(i, j);
  if (band.p.data != nullptr) cell.p = band.p(i, j);
  return cell;
}

/// The same for a cell and its mirror image if they hold the same values.
std::uint64_t fingerprint(Place place, const Reported& cell) {
  std::uint64_t hash = std::min(place.row, place.column) << 32 | std::max(place.row, place.column);
  for (const double value : {0.0, cell.r, cell.n.value_or(0), cell.p.value_or(0)}) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(std::isnan(value) ? undefined : value)) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

/// Checks the cells where its rows and columns cross, given in ascending order of rows.
class MatrixCheck {
 public:
  MatrixCheck(const Job& job, const Effort& effort)
      : job_(job), recomputer_(job_, effort.threads, effort.memory_bytes / 2), findings_(job_) {
    choose_cells(effort);
    // The columns are read and prepared anew for each batch, so that short bands are worth collecting.
    batch_rows_ = std::max<Index>(1, effort.memory_bytes / 4 / sizeof(Reported) / std::max<Index>(width(), 1));
    batch_rows_ = std::min(batch_rows_, recomputer_.rows_at_once());
    batch_.reserve(std::min(batch_rows_, std::ssize(rows_)) * width());
    if (job.symmetric && !upper()) unmatched_.resize(rows_.size());
  }

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  [[nodiscard]] bool upper() const { return job_.delivery == Delivery::upper_bands; }

  /// Takes the next of rows(), as a function from a column to its cell.
  template <class CellAt>
  void take_row(CellAt cell_at) {
    const Index row = rows_[taken_++];
    for (const Index column : columns_) batch_.push_back(upper() && column <= row ? Reported{} : cell_at(column));
    if (taken_ - checked_ == batch_rows_) check_batch();
  }

  void take(const Block& band) {
    if (band.rows.begin != next_band_) findings_.add_fault({band.rows.begin, 0}, "came out of order");
    next_band_ = band.rows.end;
    while (taken_ < std::ssize(rows_) && band.rows.contains(rows_[taken_])) {
      take_row([&, row = rows_[taken_]](Index column) { return cell_of(band, row, column); });
    }
  }

  Validation finish() {
    check_batch();
    // The last row has nothing right of the diagonal.
    if (taken_ < std::ssize(rows_) - (upper() ? 1 : 0)) {
      findings_.add_fault({rows_[taken_], job_.partners() - 1}, "was never delivered");
    } else {
      check_symmetry();
    }
    return findings_.outcome();
  }

 private:
  [[nodiscard]] Index width() const { return std::ssize(columns_); }

  void choose_cells(const Effort& effort) {
    Index height = job_.rows();
    Index breadth = job_.partners();
    if (effort.coverage == Coverage::sample) {
      const Index pairs = std::clamp(recomputer_.pairs_per_second(), least_sampled_pairs, most_sampled_pairs);
      const auto side = static_cast<Index>(std::sqrt(pairs));
      breadth = job_.symmetric ? side : std::min(breadth, std::max(side, pairs / std::max<Index>(height, 1)));
      height = job_.symmetric ? side : pairs / std::max<Index>(breadth, 1);
    }
    rows_ = spread_sample(job_.rows(), height);
    columns_ = job_.symmetric ? rows_ : spread_sample(job_.partners(), breadth);
  }

  void check_batch() {
    const auto skip = upper() ? Recomputer::Skip::left_of_diagonal : Recomputer::Skip::nothing;
    recomputer_.for_each_block(Indices(rows_).subspan(checked_, taken_ - checked_), columns_, skip,
                               [&](const PairBlock& block) { check_block(block); });
    checked_ = taken_;
    batch_.clear();
  }

  void check_block(const PairBlock& block) {
    Findings found(job_);
    std::vector<std::uint64_t> by_row(block.rows.size());
    std::vector<std::uint64_t> by_column(block.columns.size());
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = block.columns.begin; j < block.columns.end; ++j) {
        const Place place{rows_[checked_ + i], columns_[j]};
        if (upper() && place.column <= place.row) continue;
        const Reported& cell = batch_[i * width() + j];
        found.compare(place, {job_.function.distance ? 1 - cell.r : cell.r, cell.n, cell.p}, block(i, j));
        found.add_pairs(1);
        const std::uint64_t hash = fingerprint(place, cell);
        by_row[i - block.rows.begin] ^= hash;
        by_column[j - block.columns.begin] ^= hash;
      }
    }
    const std::lock_guard lock(mutex_);
    findings_.merge(found);
    if (unmatched_.empty()) return;
    for (Index i = 0; i < block.rows.size(); ++i) unmatched_[checked_ + block.rows.begin + i] ^= by_row[i];
    for (Index j = 0; j < block.columns.size(); ++j) unmatched_[block.columns.begin + j] ^= by_column[j];
  }

  void check_symmetry() {
    const auto differs = [](std::uint64_t hash) { return hash != 0; };
    const auto first = std::find_if(unmatched_.begin(), unmatched_.end(), differs);
    if (first == unmatched_.end()) return;
    // A single bad pair leaves the same residue in both of its rows.
    const auto twin = std::find(first + 1, unmatched_.end(), *first);
    const Index row = rows_[first - unmatched_.begin()];
    if (twin != unmatched_.end()) {
      findings_.add_fault({row, rows_[twin - unmatched_.begin()]}, "differs from its mirror image");
    } else {
      findings_.add_fault({row, job_.partners() - 1}, "ends a row that differs from its mirror image");
    }
  }

  Job job_;
  Recomputer recomputer_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  Index next_band_ = 0;
  /// How many of the rows have arrived, and how many of those are checked. The batch holds the rest.
  Index taken_ = 0;
  Index checked_ = 0;
  Index batch_rows_ = 1;
  std::vector<Reported> batch_;

  std::mutex mutex_;
  Findings findings_;
  /// For each row, the fingerprints of its cells and of its column's, which cancel if the matrix is symmetric.
  std::vector<std::uint64_t> unmatched_;
};

/// A row of a written matrix. Of a condensed one, only the part right of the diagonal is filled.
std::vector<double> read_row(const Source* source, const Job& job, Index row, bool upper) {
  if (source == nullptr) return {};
  const Index width = job.partners();
  std::vector<double> values(width);
  if (!upper) {
    read_doubles(*source, {row, row + 1}, {0, width}, values.data());
  } else if (row + 1 < width) {
    const Index start = row * (2 * width - row - 1) / 2;
    read_doubles(*source, {0, 1}, {start, start + width - row - 1}, &values[row + 1]);
  }
  return values;
}

}  // namespace

class MatrixValidator::State : public MatrixCheck {
  using MatrixCheck::MatrixCheck;
};

MatrixValidator::MatrixValidator(const Job& job, const Effort& effort) : state_(std::make_unique<State>(job, effort)) {}

MatrixValidator::~MatrixValidator() = default;

void MatrixValidator::write(const Block& band) { state_->take(band); }

Validation MatrixValidator::finish() { return state_->finish(); }

Validation validate_written(const Job& job, const Effort& effort, const Written& written) {
  MatrixCheck check(job, effort);
  const Index rows = check.upper() ? 1 : job.rows();
  const Index columns = check.upper() ? job.rows() * (job.rows() - 1) / 2 : job.partners();
  for (const Source* source : {written.r, written.n, written.p}) {
    if (source == nullptr || (source->info().rows == rows && source->info().columns == columns)) continue;
    return {false, 0, 0,
            fmt::format("validation failed: {} holds {} x {} values, but should hold {} x {}", source->info().name,
                        source->info().rows, source->info().columns, rows, columns)};
  }
  for (const Index row : check.rows()) {
    const std::vector<double> r = read_row(written.r, job, row, check.upper());
    const std::vector<double> n = read_row(written.n, job, row, check.upper());
    const std::vector<double> p = read_row(written.p, job, row, check.upper());
    check.take_row([&](Index column) {
      // Text holds just enough digits to tell the float.
      Reported cell{job.precision == Precision::f32 ? static_cast<float>(r[column]) : r[column]};
      if (!n.empty()) cell.n = n[column];
      if (!p.empty()) cell.p = p[column];
      return cell;
    });
  }
  return check.finish();
}

}  // namespace corr::reference
