#pragma once

#include <optional>
#include <string_view>

#include "formats/table/layout.hpp"

/// Columns and rows that describe a table's variables or sum them up, and must not be taken for values.
namespace corr::table {

/// Whether the record has the column names by which a standard layout is known.
bool is_known_header(const Record& record);

/// The standard layout that shows in the names of the columns or, failing that, in the rows and the file's extension.
std::optional<Convention> convention_by_columns(const Layout& layout, Records rows);

/// Whether a column of this name usually holds a property of the row, such as a length or a score.
bool is_annotation_name(std::string_view header);

/// Whether the column holds the lengths of the genes that the column `label` names.
bool is_gene_length(std::string_view header, std::string_view label);

/// Whether this is HTSeq's, DEXSeq's or STAR's name for the reads that it counted for no gene. Early HTSeq called one
/// of them just "ambiguous", which is taken for that only `after_another`.
bool is_summary_name(std::string_view name, bool after_another);

/// "Mean", "Std. dev." and the like, as people put them below a sheet's columns.
bool is_statistic_name(std::string_view name);

/// Annotations stand before or after the samples, so the middle of a very wide table need not be searched for them.
constexpr bool is_near_an_end(Index column, Index width) {
  constexpr Index margin = 1024;
  return column < margin || column >= width - margin;
}

}  // namespace corr::table
