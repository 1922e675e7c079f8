#include "batch/member_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/error.hpp>
#include <vector>

#include "core/heartbeat.hpp"
#include "source/staged_source.hpp"

namespace corr {
namespace {

void note_row(PanelNotes& notes, Index row, const double* values, Index count) {
  double low = math::infinity;
  double high = -math::infinity;
  for (Index k = 0; k < count; ++k) {
    if (std::isfinite(values[k])) {
      low = std::min(low, values[k]);
      high = std::max(high, values[k]);
    } else if (notes.missing_cells++ == 0) {
      notes.first_missing_row = row;
      notes.first_missing_column = k;
    }
  }
  if (low == high && notes.constant_rows++ == 0) notes.first_constant_row = row;
}

/// The MAD is 0 if more than half of the values are the same, which then is their median.
bool is_mostly_one_value(std::span<double> row) {
  const std::span present(row.begin(),
                          std::partition(row.begin(), row.end(), [](double x) { return std::isfinite(x); }));
  if (present.empty()) return false;
  std::ranges::nth_element(present, present.begin() + std::ssize(present) / 2);
  return 2 * std::ranges::count(present, present[present.size() / 2]) > std::ssize(present);
}

}  // namespace

bool MemberSurvey::has_found(const PanelNotes& notes, Wanted wanted) {
  return wanted != Wanted::everything && (wanted == Wanted::first_gap ? notes.missing_cells : notes.constant_rows) > 0;
}

PanelNotes MemberSurvey::read_side(Index member, int side, Wanted wanted) const {
  constexpr Index cells_at_once = 1 << 13;
  const Range all{0, side == 0 ? batch_.rows() : batch_.partners()};
  const Index width = batch_.members->columns_of(member).size();
  const Index height = ceil_div(cells_at_once, width);
  const std::shared_ptr<const Source> source = on_host_(batch_.members->source(member, side, all));
  std::vector<double> values(height * width);
  PanelNotes notes;
  for (Index piece = 0; piece < all.pieces(height) && !has_found(notes, wanted); ++piece) {
    Heartbeat::beat();
    const Range rows = all.piece(piece, height);
    read_doubles(*source, rows, {0, width}, values.data());
    for (Index i = 0; i < rows.size(); ++i) {
      const std::span row(&values[i * width], width);
      note_row(notes, rows.begin + i, row.data(), width);
      if (batch_.method != Method::bicor) continue;
      notes.zero_mad_rows += had_zero_mad(*source, rows.begin + i) || is_mostly_one_value(row) ? 1 : 0;
    }
  }
  return notes;
}

std::string MemberSurvey::first_place(Index member, Wanted wanted) const {
  const Members& members = *batch_.members;
  for (const int side : {0, 1}) {
    if (!is_noted(batch_, side)) continue;
    const PanelNotes notes = read_side(member, side, wanted);
    if (!has_found(notes, wanted)) continue;
    const SourceInfo& info = members.series_of(member).sides.at(side)->info();
    const bool gap = wanted == Wanted::first_gap;
    std::string place = fmt::format("{}, variable {}", members.describe(member),
                                    describe_variable(info, gap ? notes.first_missing_row : notes.first_constant_row));
    if (side == 1 && batch_.own_columns.empty()) place += " of " + info.name;
    if (!gap) return place;
    return fmt::format("{}, observation {}", place,
                       describe_observation(info, members.columns_of(member).begin + notes.first_missing_column));
  }
  return members.describe(member);
}

BatchNotes MemberSurvey::notes_of(Index member) const {
  BatchNotes total;
  for (const int side : {0, 1}) {
    if (!is_noted(batch_, side)) continue;
    total.add(BatchNotes::of(read_side(member, side, Wanted::everything), member));
  }
  return total;
}

std::string MemberSurvey::describe(const BatchNotes& notes) const {
  std::string text;
  if (notes.missing_cells > 0) {
    text = fmt::format("{} (first: {})", counted(notes.missing_cells, "missing cell"),
                       first_place(notes.first_with_gaps, Wanted::first_gap));
  }
  if (notes.constant_rows > 0) {
    text +=
        fmt::format("{}{} (first: {})", text.empty() ? "" : " and ", counted(notes.constant_rows, "constant variable"),
                    first_place(notes.first_with_constants, Wanted::first_constant));
  }
  if (notes.zero_mad_rows > 0) {
    text += fmt::format("{}{} with a MAD of 0, which bicor leaves unweighted, as Pearson does",
                        text.empty() ? "" : ", and ", counted(notes.zero_mad_rows, "variable"));
  }
  if (text.empty()) return text;
  return fmt::format("added up, the {} have {}", batch_.members->windows() ? "windows" : "members", text);
}

void MemberSurvey::refuse_gaps(const BatchNotes& notes) const {
  if (batch_.missing != Missing::error || notes.missing_cells == 0) return;
  throw InputError(fmt::format("a value is missing in {}; to go on, use {}, complete or propagate",
                               first_place(notes.first_with_gaps, Wanted::first_gap), mention("missing", "pairwise")));
}

}  // namespace corr
