#pragma once

#include "formats/table/layout.hpp"

namespace corr::table {

/// Finds all the columns that were left as values, but whose names or words suggest otherwise, so that one message
/// names them all. That is a refusal for ids, Layout::advice_on_words for words, and otherwise a warning.
void review_columns(Layout& layout, Records rows, const TableOptions& options);

}  // namespace corr::table
