#pragma once

#include <string>

#include "model/backend.hpp"

namespace corr {

/// Adds one panel's notes to those of its source. Panels may come in any order.
void add_notes(PanelNotes& total, const PanelNotes& panel);

/// One line on the source's missing cells and constant rows, or nothing if it has neither.
std::string describe_notes(const SourceInfo& info, const PanelNotes& notes);

/// Throws InputError if the panel has a gap.
void refuse_gaps(const SourceInfo& info, const PanelNotes& notes);

}  // namespace corr
