#include "source/survey.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <numbers>

#include "core/bytes.hpp"

namespace corr {
namespace {

using Piece = Pieces::Piece;

/// A sparse source is cut across what it is compressed by, into stripes. A piece of any other fits a core's cache, and
/// is neither so low nor so narrow that merging its sums costs much beside making them.
Pieces survey_pieces(const Source& source, Index host_bytes) {
  const SourceInfo& info = source.info();
  const Range rows{0, info.rows};
  const Range columns{0, info.columns};
  if (std::holds_alternative<SparseEncoding>(source.encoding())) {
    constexpr Index stripes = 64;
    const Index cells = info.column_major ? info.rows * round_up(ceil_div(info.columns, stripes), info.chunk_columns)
                                          : info.columns * round_up(ceil_div(info.rows, stripes), info.chunk_rows);
    return {rows, columns, cells, {info.column_major ? info.rows : 1, info.chunk_rows, info.chunk_columns}};
  }
  constexpr Index least_height = 32;
  Pieces::Preference preference = Pieces::preference_of(info);
  preference.height = std::max(preference.height, least_height);
  const Index chunk = std::min(info.chunk_rows * info.chunk_columns, host_bytes / 32);
  return {rows, columns, std::max(32 * kib, chunk), preference};
}

/// Calls visit(row, column, value), counted from the piece's corner. It leaves out the zeros that are not stored.
template <class Visit>
void for_each_stored(const Source& source, const Piece& piece, Visit visit) {
  const Encoding encoding = source.encoding();
  if (const auto* sparse = std::get_if<SparseEncoding>(&encoding)) {
    const std::span<const double> scales = sparse->observation_scales;
    return source.read_entries(piece.rows, piece.columns, [&](std::span<const SparseEntry> entries) {
      for (const SparseEntry& entry : entries) {
        if (!piece.rows.contains(entry.row) || !piece.columns.contains(entry.column)) {
          throw InputError(source.info().name + ": its source gave an entry outside the piece that was asked for");
        }
        const double value = scales.empty() ? entry.value : entry.value * scales[entry.column];
        visit(entry.row - piece.rows.begin, entry.column - piece.columns.begin,
              sparse->log2p1 ? std::log1p(value) * std::numbers::log2e : value);
      }
    });
  }
  Matrix<double> values(piece.rows.size(), piece.columns.size());
  read_doubles(source, piece.rows, piece.columns, values.data());
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < piece.columns.size(); ++j) visit(i, j, values(i, j));
  }
}

template <class Sums>
void add_at(std::vector<Sums>& all, Index first, const std::vector<Sums>& part) {
  for (Index i = 0; i < std::ssize(part); ++i) all[first + i].add(part[i]);
}

}  // namespace

template <class Measure, class Merge>
void Surveyor::walk(const Source& source, Measure measure, Merge merge) {
  const SourceInfo& info = source.info();
  if (info.rows == 0 || info.columns == 0) return;
  const auto timer = timeline_.measure(Phase::read, info.rows * info.columns * bytes_of(info.type));
  const Pieces pieces = survey_pieces(source, host_bytes_);
  const Piece first = pieces[0];
  const bool sparse = std::holds_alternative<SparseEncoding>(source.encoding());
  const Index sums_bytes = (first.rows.size() + first.columns.size()) * Index{sizeof(math::Scatter)};
  const Index read_bytes = info.read_buffer_bytes + (sparse ? 0 : first.rows.size() * first.columns.size() * 8);
  const Index at_once = std::clamp<Index>(host_bytes_ / 2 / (read_bytes + sums_bytes), 1, pool_.workers());
  // Many pieces for each thread between two merges, so that threads seldom wait for each other.
  const Index round = std::clamp<Index>(std::min(host_bytes_ / 4, 32 * mib) / sums_bytes, at_once, 16 * at_once);
  const Range all{0, pieces.count()};
  for (Index index = 0; index < all.pieces(round); ++index) {
    const Range some = all.piece(index, round);
    std::vector<decltype(measure(first))> parts(some.size());
    pool_.for_each(some.size(), at_once, [&](Index i, int) { parts[i] = measure(pieces[some.begin + i]); });
    for (Index i = 0; i < some.size(); ++i) merge(pieces[some.begin + i], parts[i]);
  }
}

Tallies Surveyor::tally(const Source& source, math::Summand summand) {
  const SourceInfo& info = source.info();
  const auto blank = [](Index rows, Index columns) {
    return Tallies{std::vector<math::Tally>(rows), std::vector<math::Tally>(columns)};
  };
  const auto measure = [&](const Piece& piece) {
    Tallies part = blank(piece.rows.size(), piece.columns.size());
    for_each_stored(source, piece, [&](Index i, Index j, double value) {
      if (value < 0 && summand != math::Summand::none && std::isfinite(value)) {
        throw InputError(fmt::format(
            "{}: variable {} is {} at observation {}, but {} takes counts, which cannot be negative; if these are "
            "normalized already, leave it out",
            info.name, describe_variable(info, piece.rows.begin + i), value,
            describe_observation(info, piece.columns.begin + j), mention("normalize")));
      }
      const math::Tally one = math::Tally::of(value, summand);
      part.variables[i].add(one);
      part.observations[j].add(one);
    });
    return part;
  };
  Tallies all = blank(info.rows, info.columns);
  walk(source, measure, [&](const Piece& piece, const Tallies& part) {
    add_at(all.variables, piece.rows.begin, part.variables);
    add_at(all.observations, piece.columns.begin, part.observations);
  });
  return all;
}

std::vector<math::Scatter> Surveyor::scatter(const Source& source) {
  const auto measure = [&](const Piece& piece) {
    std::vector<math::Scatter> part(piece.rows.size());
    for_each_stored(source, piece, [&](Index i, Index, double value) { part[i].add(value); });
    for (math::Scatter& row : part) {
      row.add(math::Scatter{.present = static_cast<std::int32_t>(piece.columns.size() - row.present - row.gaps)});
    }
    return part;
  };
  std::vector<math::Scatter> all(source.info().rows);
  walk(source, measure, [&](const Piece& piece, const auto& part) { add_at(all, piece.rows.begin, part); });
  return all;
}

}  // namespace corr
