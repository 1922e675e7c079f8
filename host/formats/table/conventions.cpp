#include "formats/table/conventions.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "formats/table/limits.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;

/// What a spreadsheet may have put around the fields of a format's own lines.
constexpr std::string_view padding = "\t ,;\"";

std::string_view take_token(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(padding), line.size()));
  const std::string_view token = line.substr(0, line.find_first_of(padding));
  line.remove_prefix(token.size());
  return token;
}

std::string_view first_token(std::string_view line) { return take_token(line); }

std::optional<Convention> gct(LineReader& lines) {
  std::string_view line = lines.current();
  const std::string version(take_token(line));
  if ((version != "#1.2" && version != "#1.3") || !take_token(line).empty()) return std::nullopt;
  lines.advance();
  // Rows, columns, annotation columns and annotation rows; version 1.2 has a description and declares only two.
  std::array<Index, 4> shape{0, 0, 1, 0};
  const int declared = version == "#1.2" ? 2 : 4;
  line = lines.current();
  for (int i = 0; i < declared; ++i) {
    const std::string_view token = take_token(line);
    const std::from_chars_result result = std::from_chars(token.begin(), token.end(), shape[i]);
    if (result.ec != std::errc() || result.ptr != token.end() || shape[i] < 0 || (i > 0 && shape[i] > most_columns)) {
      refuse(lines.file(), lines.number(),
             fmt::format("GCT {} gives its shape here as {} counts, not {}; correct the line", version.substr(1),
                         declared, excerpt(lines.current())));
    }
  }
  lines.advance();
  return Convention{.name = "GCT " + version.substr(1),
                    .leading_columns = 1 + shape[2],
                    .annotation_rows = shape[3],
                    .rows = shape[0],
                    .columns = shape[1]};
}

Convention geo_table(bool whole_file) {
  return {.name = "GEO series matrix", .end_marker = "!series_matrix_table_end", .needs_end_marker = whole_file};
}

std::optional<Convention> geo_series_matrix(LineReader& lines) {
  constexpr std::string_view begin_marker = "!series_matrix_table_begin";
  const std::string_view first = first_token(lines.current());
  if (!first.starts_with("!Series_") && !first.starts_with("!Sample_") && first != begin_marker) return std::nullopt;
  for (; !lines.at_end(); lines.advance()) {
    if (first_token(lines.current()) == "ID_REF") return geo_table(true);
    if (first_token(lines.current()) != begin_marker) continue;
    lines.advance();
    return geo_table(true);
  }
  refuse(lines.file(), lines.number(), fmt::format("the file ends before {}; download it again", begin_marker));
}

/// Of GEO's SOFT files only a DataSet has one table of all samples. Its full form has annotations after them too.
std::optional<Convention> geo_dataset(LineReader& lines) {
  const std::string_view first = first_token(lines.current());
  if (!is_listed(first, "^DATABASE|^DATASET|^SERIES|^PLATFORM|^SAMPLE|!dataset_table_begin")) return std::nullopt;
  for (; !lines.at_end(); lines.advance()) {
    const std::string_view token = first_token(lines.current());
    if (is_listed(token, "!platform_table_begin|!sample_table_begin")) {
      refuse(lines.file(), lines.number(),
             "this SOFT file has a table for each platform and sample, not one of all samples; download the series "
             "matrix, GSE..._series_matrix.txt.gz");
    }
    if (token != "!dataset_table_begin") continue;
    lines.advance();
    return Convention{.name = "GEO SOFT DataSet",
                      .value_pattern = "GSM*",
                      .end_marker = "!dataset_table_end",
                      .needs_end_marker = true};
  }
  refuse(lines.file(), lines.number(), "the file ends before !dataset_table_begin; download it again");
}

/// A series matrix from which someone has deleted the lines above the table.
std::optional<Convention> bare_geo_table(Records records) {
  return records[0][0].text == "ID_REF" ? std::optional(geo_table(false)) : std::nullopt;
}

std::optional<Convention> feature_counts(Records records) {
  constexpr std::array names{"Geneid"sv, "Chr"sv, "Start"sv, "End"sv, "Strand"sv, "Length"sv};
  const auto has = [&](Index column, std::string_view name) { return same_word(records[0][column].text, name); };
  if (!has(0, names.front())) return std::nullopt;
  // People often cut out some of the five.
  Index leading = 1;
  while (is_one_of(records[0][leading].text, names)) ++leading;
  if (leading == 1) return std::nullopt;
  return Convention{.name = "featureCounts table", .leading_columns = leading, .more_annotations = true};
}

/// Cluster's input, and the .cdt and .pcl files made from it: [GID] id [NAME] [GWEIGHT] [GORDER] values.
std::optional<Convention> cluster(Records records) {
  constexpr std::array weights{"GWEIGHT"sv, "GORDER"sv};
  constexpr std::array row_names{"EWEIGHT"sv, "EORDER"sv, "AID"sv};
  const Record& header = records[0];
  const Index label = same_word(header[0].text, "GID") ? 1 : 0;
  Convention convention{.name = "Cluster table", .label_columns = {label}};
  bool weighted = false;
  for (Index column = 1; column < std::ssize(header.cells); ++column) {
    const bool weight = is_one_of(header[column].text, weights);
    weighted = weighted || weight;
    const bool name = column == label + 1 && same_word(header[column].text, "NAME");
    if (weight || name || column == label) convention.leading_columns = column + 1;
  }
  for (const Record& record : records.subspan(1)) {
    // AID is also a gene, but then its cells are numbers.
    const bool gene = same_word(record[0].text, "AID") && record.count(Cell::Kind::number) > 0;
    if (gene || !is_one_of(record[0].text, row_names)) break;
    ++convention.annotation_rows;
    weighted = true;
  }
  return weighted ? std::optional(convention) : std::nullopt;
}

/// FRED-MD and FRED-QD, whose first rows hold codes that say how to transform each series.
std::optional<Convention> fred_database(Records records) {
  Convention convention{.name = "FRED-MD table", .by = VariablesIn::columns};
  for (const Record& record : records.subspan(1)) {
    if (!is_listed(record[0].text, "transform:|transform|factors")) break;
    ++convention.annotation_rows;
  }
  return records[0][0].text == "sasdate" ? std::optional(convention) : std::nullopt;
}

struct Format {
  std::optional<Convention> (*by_signature)(LineReader&);
  std::optional<Convention> (*by_header)(Records);
};

constexpr std::array<Format, 6> formats{{
    {gct, nullptr},
    {nullptr, feature_counts},
    {nullptr, cluster},
    {nullptr, fred_database},
    {geo_dataset, nullptr},
    {geo_series_matrix, bare_geo_table},
}};

}  // namespace

std::optional<Convention> convention_by_signature(LineReader& lines) {
  for (const Format& format : formats) {
    if (format.by_signature == nullptr) continue;
    if (std::optional<Convention> found = format.by_signature(lines)) return found;
  }
  return std::nullopt;
}

std::optional<Convention> convention_by_header(Records records) {
  for (const Format& format : formats) {
    if (format.by_header == nullptr) continue;
    if (std::optional<Convention> found = format.by_header(records)) return found;
  }
  return std::nullopt;
}

}  // namespace corr::table
