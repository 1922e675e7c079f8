#include "run/panel_notes.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <corr/text.hpp>

namespace corr {
namespace {

std::string first_gap(const SourceInfo& info, const PanelNotes& notes) {
  return fmt::format("variable {}, observation {}", describe_variable(info, notes.first_missing_row),
                     describe_observation(info, notes.first_missing_column));
}

}  // namespace

void add_notes(PanelNotes& total, const PanelNotes& panel) {
  if (panel.missing_cells > 0 && (total.missing_cells == 0 || panel.first_missing_row < total.first_missing_row)) {
    total.first_missing_row = panel.first_missing_row;
    total.first_missing_column = panel.first_missing_column;
  }
  if (panel.constant_rows > 0 && (total.constant_rows == 0 || panel.first_constant_row < total.first_constant_row)) {
    total.first_constant_row = panel.first_constant_row;
  }
  total.missing_cells += panel.missing_cells;
  total.constant_rows += panel.constant_rows;
  total.zero_mad_rows += panel.zero_mad_rows;
}

std::string describe_notes(const SourceInfo& info, const PanelNotes& notes) {
  std::string text;
  if (notes.missing_cells > 0) {
    text = fmt::format("{} missing {} (first: {})", notes.missing_cells, notes.missing_cells == 1 ? "cell" : "cells",
                       first_gap(info, notes));
  }
  if (notes.constant_rows > 0) {
    text += fmt::format("{}{} constant {} (first: {})", text.empty() ? "" : " and ", notes.constant_rows,
                        notes.constant_rows == 1 ? "variable" : "variables",
                        describe_variable(info, notes.first_constant_row));
  }
  if (notes.zero_mad_rows > 0) {
    text += fmt::format("{}{} with a MAD of 0, which bicor leaves unweighted, as Pearson does",
                        text.empty() ? "" : ", and ", counted(notes.zero_mad_rows, "variable"));
  }
  return text.empty() ? text : fmt::format("{} has {}", info.name, text);
}

void refuse_gaps(const SourceInfo& info, const PanelNotes& notes) {
  if (notes.missing_cells == 0) return;
  throw InputError(fmt::format("{}: a value is missing at {}; to go on, use {}, complete or propagate", info.name,
                               first_gap(info, notes), mention("missing", "pairwise")));
}

}  // namespace corr
