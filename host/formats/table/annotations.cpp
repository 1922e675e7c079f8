#include "formats/table/annotations.hpp"

#include <array>
#include <cmath>

#include "files/paths.hpp"
#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;

/// A standard layout. Each list holds column names, with | between them.
struct KnownColumns {
  std::string_view name;
  /// The header has a name from each of the two.
  std::array<std::string_view, 2> marks;
  std::string_view annotations;
  /// Annotations that can name the rows. The leftmost one does.
  std::string_view labels;
  VariablesIn by = VariablesIn::rows;
  /// Whether the rows are places on a genome, so that chromosomes, ends and lengths are annotations too.
  bool is_genomic = false;
};

constexpr std::string_view chromosomes = "chr|x.chr|chrom|x.chrom|chromosome|chromosome_name|seqname|seqnames|contig";
constexpr std::string_view starts = "start|chromstart|start_position|gene_start|pos|position|bp|mapinfo|tss";
constexpr std::string_view ends = "end|stop|chromend|end_position|gene_end";
constexpr std::string_view lengths = "length|gene_length|transcript_length|effective_length|eff_length";

constexpr std::array<KnownColumns, 5> known_columns{{
    {"PLINK .traw", {"counted", "pos"}, "cm|alt", "snp", VariablesIn::rows, true},
    {"PLINK .raw", {"iid", "pat"}, "fid|sid|mat|sex|phenotype", "iid", VariablesIn::columns},
    {"PLINK table of samples", {"fid", "iid"}, "sid", "iid"},
    {"AFNI table of regions", {"file", "sub-brick"}, "", "sub-brick", VariablesIn::columns},
    {"table of genomic positions",
     {chromosomes, starts},
     "strand|width|score|cm|gid|qual|filter|info",
     "id|name|snp|rsid|pid|phenotype_id|gene|gene_id|gene_name|target_id",
     VariablesIn::rows,
     true},
}};

/// Punctuation is ignored: a header is often a comment too, deepTools puts its names in single quotes, and R turns
/// spaces and brackets into dots.
bool is_called(std::string_view header, std::string_view names) {
  const auto counts = [](char c) { return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) > 0x7F; };
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find('|'));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const char* left = header.begin();
    for (const char* right = name.begin();; ++left, ++right) {
      left = std::find_if(left, header.end(), counts);
      right = std::find_if(right, name.end(), counts);
      if (left == header.end() && right == name.end()) return true;
      if (left == header.end() || right == name.end() || to_lower(*left) != *right) break;
    }
  }
  return false;
}

const KnownColumns* find_known(std::span<const std::string_view> header) {
  const auto has = [&](std::string_view names) {
    return std::any_of(header.begin(), header.end(), [&](std::string_view each) { return is_called(each, names); });
  };
  const auto found = std::find_if(known_columns.begin(), known_columns.end(), [&](const KnownColumns& known) {
    return has(known.marks[0]) && has(known.marks[1]);
  });
  return found != known_columns.end() ? &*found : nullptr;
}

bool is_annotation_in(const KnownColumns& known, std::string_view header) {
  const auto in_any = [&](std::initializer_list<std::string_view> lists) {
    return std::any_of(lists.begin(), lists.end(), [&](std::string_view names) { return is_called(header, names); });
  };
  return in_any({known.marks[0], known.marks[1], known.annotations, known.labels}) ||
         (known.is_genomic && in_any({chromosomes, ends, lengths}));
}

/// One column of names, or else the columns that give the position.
std::vector<Index> find_labels(const KnownColumns& known, const Layout& layout, Records rows) {
  std::vector<Index> position;
  bool leading = true;
  for (Index column = 0; column < std::min(layout.width(), std::ssize(rows[0].cells)); ++column) {
    const std::string& name = layout.names[column];
    if (is_called(name, known.labels)) return {column};
    if (is_called(name, chromosomes) || is_called(name, starts) || is_called(name, ends)) position.push_back(column);
    if (!leading || is_annotation_in(known, name)) continue;
    const bool precedes_annotations = column == 0 && is_annotation_in(known, layout.names[1]);
    if (precedes_annotations || is_unnamed(name) || is_label_name(name) || are_names(column_of(rows, column)))
      return {column};
    leading = false;
  }
  return position;
}

/// Then the names are a coincidence: "bp" is also a blood pressure.
bool has_fractional_positions(const Layout& layout, Records rows) {
  const auto start = std::find_if(layout.names.begin(), layout.names.end(),
                                  [](const std::string& name) { return is_called(name, starts); });
  const std::vector<Cell> cells = column_of(rows, start - layout.names.begin());
  // The middle of an interval can end in .5.
  return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return std::fmod(cell.value, 0.5) != 0; });
}

std::optional<Convention> by_names(const Layout& layout, Records rows) {
  const auto sampled = layout.names.begin() + std::min(layout.names.size(), rows[0].cells.size());
  const KnownColumns* known = find_known(std::vector<std::string_view>(layout.names.begin(), sampled));
  if (known == nullptr || (known->is_genomic && has_fractional_positions(layout, rows))) return std::nullopt;
  Convention convention{.name = std::string(known->name),
                        .label_columns = find_labels(*known, layout, rows),
                        .leading_columns = 0,
                        .by = known->by};
  for (Index column = 0; column < layout.width(); ++column) {
    if (is_near_an_end(column, layout.width()) && is_annotation_in(*known, layout.names[column])) {
      convention.annotation_columns.push_back(column);
    }
  }
  return convention;
}

/// BED needs no header: chromosome, start, end, then perhaps a name, and perhaps a score and a strand.
std::optional<Convention> bed(const Layout& layout, Records rows) {
  const auto all_rows = [&](auto holds) { return std::all_of(rows.begin(), rows.end(), holds); };
  const bool intervals = all_rows([](const Record& row) {
    return is_whole_number(row[1]) && is_whole_number(row[2]) && row[1].value <= row[2].value;
  });
  // A table of counts by chromosome has each of them once.
  const bool on_chromosomes =
      all_rows([](const Record& row) { return row[0].text.starts_with("chr"); }) && !are_distinct(column_of(rows, 0));
  if (!intervals || !(on_chromosomes || has_extension(without_gz(layout.file), ".bed"))) return std::nullopt;
  const bool stranded = all_rows([](const Record& row) { return is_listed(row[5].text, "+|-|."); });
  const bool named = are_names(column_of(rows, 3));
  return Convention{.name = "BED table",
                    .label_columns = named ? std::vector<Index>{3} : std::vector<Index>{0, 1, 2},
                    .leading_columns = stranded ? 6 : 3};
}

/// AFNI's time series: a row for each volume, and no row names.
std::optional<Convention> afni(const Layout& layout, Records rows) {
  if (!has_extension(without_gz(layout.file), ".1d") || are_names(column_of(rows, 0))) return std::nullopt;
  return Convention{.name = "AFNI .1D", .label_columns = {}, .leading_columns = 0, .by = VariablesIn::columns};
}

}  // namespace

bool is_known_header(const Record& record) {
  std::vector<std::string_view> header;
  header.reserve(record.cells.size());
  for (const Cell& cell : record.cells) header.push_back(cell.text);
  return find_known(header) != nullptr;
}

std::optional<Convention> convention_by_columns(const Layout& layout, Records rows) {
  for (const auto recognize : {by_names, bed, afni}) {
    if (std::optional<Convention> found = recognize(layout, rows)) return found;
  }
  return std::nullopt;
}

bool is_annotation_name(std::string_view header) {
  constexpr std::array lists{
      chromosomes,
      starts,
      lengths,
      ends,
      "strand|exons|num_exons|gc|gc_content|lat|latitude|lon|longitude|elevation|total|sum|mean|average"sv,
      "p-value|pval|q-value|padj|adj.p.val|fdr|logfc|log2foldchange|basemean|aveexpr"sv,
      "score|peptides|unique peptides|mol. weight [kda]|sequence length|sequence coverage [%]"sv,
      "number of proteins|ms/ms count|n.sequences|n.proteotypic.sequences"sv,
      "m/z|row m/z|rt|retention time|row retention time"sv,
  };
  return std::any_of(lists.begin(), lists.end(), [&](std::string_view names) { return is_called(header, names); });
}

bool is_gene_length(std::string_view header, std::string_view label) {
  return is_called(header, lengths) &&
         is_called(label,
                   "gene|genes|gene_id|gene_name|gene_symbol|symbol|ensembl_gene_id|entrez_gene_id|transcript_id|"
                   "target_id");
}

bool is_summary_name(std::string_view name, bool after_another) {
  constexpr std::array names{"no_feature"sv, "too_low_aQual"sv,  "not_aligned"sv, "alignment_not_unique"sv,
                             "N_unmapped"sv, "N_multimapping"sv, "N_noFeature"sv, "N_ambiguous"sv};
  constexpr std::array only_if_marked{"ambiguous"sv, "ambiguous_readpair_position"sv, "empty"sv, "lowaqual"sv,
                                      "notaligned"sv};
  // R puts an X before a name that starts with an underscore.
  if (name.starts_with("X_")) name.remove_prefix(1);
  const bool marked = name.starts_with('_');
  while (name.starts_with('_')) name.remove_prefix(1);
  const auto is_among = [&](const auto& list) { return std::find(list.begin(), list.end(), name) != list.end(); };
  return is_among(names) || ((marked || after_another) && is_among(only_if_marked));
}

bool is_statistic_name(std::string_view name) {
  return is_called(name, "total|sum|mean|average|avg|median|sd|std|std dev|standard deviation|min|max|count");
}

}  // namespace corr::table
