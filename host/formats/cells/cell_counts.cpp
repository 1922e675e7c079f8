#include "formats/cells/cell_counts.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "formats/reading/text_lines.hpp"
#include "source/sparse_source.hpp"

namespace corr {
namespace {

/// As anndata does: the second A becomes A-1 or, if that is some other gene's name, A-2.
void make_unique(std::vector<std::string>& names) {
  constexpr Index not_yet_seen = -1;
  std::unordered_map<std::string, Index> last_suffix;
  for (const std::string& name : names) last_suffix.emplace(name, not_yet_seen);
  for (std::string& name : names) {
    Index& suffix = last_suffix.at(name);
    if (++suffix == 0) continue;
    while (!last_suffix.emplace(fmt::format("{}-{}", name, suffix), 0).second) ++suffix;
    name += fmt::format("-{}", suffix);
  }
}

}  // namespace

SourceInfo describe_cells(const Opening& opening, std::vector<std::string> genes, std::vector<std::string> cells,
                          const Allowance& allowance) {
  const bool by_cells = opening.reading.by == VariablesIn::cells;
  if (by_cells) genes.swap(cells);
  return {.name = opening.path,
          .variable_names = std::move(genes),
          .observation_names = std::move(cells),
          .stored_as = by_cells ? "cells x genes" : "genes x cells",
          .held_bytes = allowance.held(),
          .variables_are_cells = by_cells};
}

std::unique_ptr<Source> tenx_source(const Opening& opening, TenxCounts counts, const Allowance& allowance,
                                    ThreadPool& pool) {
  make_unique(counts.symbols);
  std::vector<bool> is_gene;
  std::vector<std::string> genes;
  for (std::size_t row = 0; row < counts.symbols.size(); ++row) {
    is_gene.push_back(counts.feature_types.empty() || counts.feature_types[row] == "Gene Expression");
    if (is_gene.back()) genes.push_back(std::move(counts.symbols[row]));
  }
  if (genes.empty() && !is_gene.empty()) {
    throw InputError(
        fmt::format("{}: none of its features is 'Gene Expression', and the first is {}; read it as a .mtx file",
                    opening.path, quoted_excerpt(counts.feature_types.front())));
  }
  const Index others = std::ssize(is_gene) - std::ssize(genes);
  SourceInfo info = describe_cells(opening, std::move(genes), std::move(counts.barcodes), allowance);
  info.stored_as += ", sparse";
  if (others > 0) info.skipped.push_back(counted(others, "feature") + " other than Gene Expression");
  counts.matrix.keep_rows(is_gene);
  if (info.variables_are_cells) counts.matrix.transpose();
  return make_sparse_source(std::move(counts.matrix), std::move(info), pool);
}

}  // namespace corr
