#pragma once

#include <string>
#include <vector>

#include "formats/format_handler.hpp"
#include "formats/reading/allowance.hpp"
#include "source/sparse_matrix.hpp"

namespace corr {

/// The name, and the genes and cells as variables and observations, or the other way round if Reading::by says so.
SourceInfo describe_cells(const Opening& opening, std::vector<std::string> genes, std::vector<std::string> cells,
                          const Allowance& allowance);

/// What both kinds of 10x file hold. The lists fit the matrix, which is features x cells.
struct TenxCounts {
  SparseMatrix matrix{};
  std::vector<std::string> symbols{};
  /// Empty before Cell Ranger 3, when every feature was a gene.
  std::vector<std::string> feature_types{};
  std::vector<std::string> barcodes{};
};

/// Keeps the features of gene expression, and makes their symbols unique.
std::unique_ptr<Source> tenx_source(const Opening& opening, TenxCounts counts, const Allowance& allowance,
                                    ThreadPool& pool);

}  // namespace corr
