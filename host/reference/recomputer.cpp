#include "reference/recomputer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/bytes.hpp"
#include "model/function.hpp"
#include "model/members.hpp"
#include "reference/functions.hpp"
#include "reference/mean.hpp"
#include "reference/methods.hpp"
#include "source/staged_source.hpp"

namespace corr::reference {
namespace {

constexpr Index most_rows_at_once = 512;
constexpr Index most_columns_at_once = 128;
/// A pair, and its partial sums while it is multiplied.
constexpr Index bytes_per_pair = sizeof(Pair) + 4 * sizeof(double);
constexpr Index tasks_per_thread = 4;

/// A row as it is read and as it is prepared.
Index bytes_per_row(const Job& job) {
  return job.observations() * (RowSet::bytes_per_value + Index{sizeof(double)}) + Index{sizeof(Row)};
}

Index scratch_bytes(const Job& job) { return job.observations() * RowSet::scratch_bytes_per_value; }

/// For the pool, to which 0 means the calling thread. Half of the memory is for the threads.
int threads_that_fit(const Job& job, int threads, Index memory_bytes) {
  const Index fitting = std::min<Index>(threads, memory_bytes / 2 / (bytes_per_row(job) + scratch_bytes(job)));
  return fitting > 1 ? static_cast<int>(fitting) : 0;
}

std::vector<Index> complete_observations(const Job& job) {
  std::vector<bool> lacking(job.observations());
  std::vector<double> values;
  for (const Source* source : {job.left, job.right}) {
    const Pieces pieces(source->info(), {0, source->info().rows}, 256 * kib);
    for (Index index = 0; index < pieces.count(); ++index) {
      const auto [rows, columns] = pieces[index];
      values.resize(rows.size() * columns.size());
      read_doubles(*source, rows, columns, values.data());
      for (Index cell = 0; cell < std::ssize(values); ++cell) {
        if (!std::isfinite(values[cell])) lacking[columns.begin + cell % columns.size()] = true;
      }
    }
    if (job.symmetric) break;
  }
  std::vector<Index> complete = indices_in({0, job.observations()});
  std::erase_if(complete, [&](Index k) { return lacking[k]; });
  return complete;
}

double share_of_rows_with_gaps(const Source& source) {
  constexpr Index probes = 16;
  const std::vector<Index> rows = spread_sample(source.info().rows, probes);
  std::vector<double> values(source.info().columns);
  const auto has_gap = [&](Index row) {
    read_doubles(source, {row, row + 1}, {0, std::ssize(values)}, values.data());
    return !std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
  };
  return static_cast<double>(std::count_if(rows.begin(), rows.end(), has_gap)) / std::max<double>(rows.size(), 1);
}

Indices part_of(Indices indices, Range positions) { return indices.subspan(positions.begin, positions.size()); }

}  // namespace

std::vector<Index> indices_in(Range range) {
  std::vector<Index> indices(range.size());
  std::iota(indices.begin(), indices.end(), range.begin);
  return indices;
}

std::vector<Index> spread_sample(Index total, Index count) {
  if (count >= total) return indices_in({0, total});
  std::mt19937_64 random(total);
  std::vector<Index> sample(count);
  for (Index i = 0; i < count; ++i) {
    sample[i] = std::uniform_int_distribution<Index>(i * total / count, (i + 1) * total / count - 1)(random);
  }
  sample.back() = total - 1;
  sample.front() = 0;
  return sample;
}

bool is_own_pair(const Job& job, Index row, Index column) {
  return !job.own_columns.empty() && job.own_columns[row] == column;
}

bool is_near(const Job& job, Index row, Index column) {
  const std::optional<Within>& within = job.selection.within;
  const Index place = job.own_columns.empty() ? row : job.own_columns[row];
  if (!within || !within->bases) return !within || std::abs(place - column) <= within->distance;
  const Locus& a = job.left->info().loci[row];
  const Locus& b = job.right->info().loci[column];
  const auto bare = [](std::string_view name) { return name.substr(name.starts_with("chr") ? 3 : 0); };
  return std::abs(a.position - b.position) <= within->distance && bare(a.chromosome) == bare(b.chromosome);
}

Recomputer::Recomputer(const Job& job, int threads, Index memory_bytes)
    : job_(job),
      pool_(threads_that_fit(job, threads, memory_bytes)),
      rows_at_once_(std::clamp<Index>(memory_bytes / 2 / bytes_per_row(job), 1, most_rows_at_once)) {
  if (changes_values(job)) function_ = std::make_shared<FunctionRecomputer>(job, threads, memory_bytes);
  if (job.missing == Missing::complete && !function_) complete_ = complete_observations(job);
  const Index bytes_per_thread = memory_bytes / 2 / pool_.workers() - scratch_bytes(job);
  columns_at_once_ = std::clamp<Index>(bytes_per_thread / (bytes_per_row(job) + rows_at_once_ * bytes_per_pair), 1,
                                       most_columns_at_once);
}

Index Recomputer::observations() const { return complete_ ? std::ssize(*complete_) : job_.observations(); }

void Recomputer::load(const Source& source, Indices indices, RowSet& set, Index first) const {
  const Index width = job_.observations();
  std::vector<double> values;
  for (Index begin = 0, end = 0; begin < std::ssize(indices); begin = end) {
    // Neighbours are read together, which matters for a column-major file.
    while (end < std::ssize(indices) && indices[end] - indices[begin] == end - begin) ++end;
    values.resize((end - begin) * width);
    read_doubles(source, {indices[begin], indices[end - 1] + 1}, {0, width}, values.data());
    for (Index i = begin; i < end; ++i) {
      double* row = values.data() + (i - begin) * width;
      if (complete_) std::transform(complete_->begin(), complete_->end(), row, [&](Index k) { return row[k]; });
      set.set(first + i, {row, row + observations()}, had_zero_mad(source, indices[i]));
    }
  }
}

void Recomputer::for_each_block(Indices rows, Indices columns, Skip skip,
                                const std::function<void(const PairBlock&)>& visit) {
  if (function_) return function_->for_each_block(rows, columns, skip, visit);
  const auto task_size = [&](Range range) {
    return std::clamp<Index>(range.size() / (tasks_per_thread * pool_.workers()), 1, columns_at_once_);
  };
  const Range all_rows{0, std::ssize(rows)};
  for (Index piece = 0; piece < all_rows.pieces(rows_at_once_); ++piece) {
    const Range band = all_rows.piece(piece, rows_at_once_);
    const bool averages = job_.members != nullptr;
    RowSet left(job_, averages ? 0 : band.size(), observations());
    pool_.for_each(averages ? 0 : band.pieces(task_size(band)), [&](Index task, int /*worker*/) {
      const Range part = band.piece(task, task_size(band));
      load(*job_.left, part_of(rows, part), left, part.begin - band.begin);
    });
    const std::optional<Within>& within = job_.selection.within;
    const bool queries = job_.reduces() && !job_.own_columns.empty();
    const Index farthest =
        within && !within->bases && !queries ? std::min(within->distance, Index{1} << 32) : Index{1} << 32;
    const Index first_column = rows[band.begin] - (skip == Skip::left_of_diagonal ? 0 : farthest);
    const Range wanted{std::ranges::lower_bound(columns, first_column) - columns.begin(),
                       std::ranges::upper_bound(columns, rows[band.end - 1] + farthest) - columns.begin()};
    pool_.for_each(wanted.pieces(task_size(wanted)), [&](Index task, int /*worker*/) {
      const Range part = wanted.piece(task, task_size(wanted));
      PairBlock block{band, part, {}};
      if (averages) {
        const Index share = rows_at_once_ * bytes_per_row(job_) / pool_.workers();
        block.pairs = mean_of_members(job_, part_of(rows, band), part_of(columns, part), share);
      } else {
        RowSet right(job_, part.size(), observations());
        load(*job_.right, part_of(columns, part), right, 0);
        block.pairs = left.correlate(right);
      }
      for (Index cell = 0; (within || queries) && cell < std::ssize(block.pairs); ++cell) {
        const Index row = rows[band.begin + cell / part.size()];
        const Index column = columns[part.begin + cell % part.size()];
        if (!is_near(job_, row, column) || is_own_pair(job_, row, column)) block.pairs[cell].r = undefined;
      }
      visit(block);
    });
  }
}

void Recomputer::for_each_pair_block(const std::function<void(const PairBlock&)>& visit) {
  for_each_block(indices_in({0, job_.rows()}), indices_in({0, job_.partners()}),
                 job_.symmetric ? Skip::left_of_diagonal : Skip::nothing, visit);
}

void Recomputer::for_each_row(const std::function<void(std::span<const double>, const Spread&)>& visit) const {
  const Range all{0, job_.rows()};
  for (Index piece = 0; piece < all.pieces(rows_at_once_); ++piece) {
    const std::vector<Index> rows = indices_in(all.piece(piece, rows_at_once_));
    RowSet set(job_, std::ssize(rows), observations());
    load(*job_.left, rows, set, 0);
    for (Index i = 0; i < std::ssize(rows); ++i) visit(set.direction(i), set.spread(i));
  }
}

bool Recomputer::rows_are_costly() const { return function_ && function_->rows_are_costly(); }

std::vector<Index> Recomputer::rows_to_check(Coverage coverage) const {
  constexpr Index least_sampled = 4;
  constexpr Index most_sampled = 512;
  if (coverage == Coverage::full) return indices_in({0, job_.rows()});
  const Index affordable = sample_seconds * pairs_per_second() / std::max<Index>(job_.partners(), 1);
  return spread_sample(job_.rows(), std::clamp(affordable, least_sampled, most_sampled));
}

Index Recomputer::pairs_per_second() const {
  if (function_) return function_->pairs_per_second();
  constexpr double nanoseconds_per_pair = 20;
  constexpr double nanoseconds_per_product = 0.25;
  constexpr double nanoseconds_per_shared_value = 20;
  constexpr double nanoseconds_per_inversion_step = 60;
  const double gap_share = complete_ ? 0 : share_of_rows_with_gaps(*job_.left) + share_of_rows_with_gaps(*job_.right);
  const double per_value = job_.method == Method::kendall
                               ? nanoseconds_per_inversion_step
                               : nanoseconds_per_product + std::min(gap_share, 1.0) * nanoseconds_per_shared_value;
  const Index matrices = job_.members != nullptr ? job_.members->count() : 1;
  const double nanoseconds = nanoseconds_per_pair + per_value * static_cast<double>(observations());
  return static_cast<Index>(1e9 / nanoseconds) / matrices + 1;
}

}  // namespace corr::reference
