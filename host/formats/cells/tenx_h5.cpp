#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/cells/cell_counts.hpp"
#include "formats/cells/cell_formats.hpp"
#include "formats/hdf5/matrices.hpp"

namespace corr {
namespace {

/// Before Cell Ranger 3, each genome had a group of its own.
hdf5::Node counts_group(const hdf5::Node& root) {
  if (root.has("matrix")) return root["matrix"];
  std::vector<std::string> genomes = root.children();
  std::erase_if(genomes, [&](const std::string& name) { return !root[name].has("gene_names"); });
  if (genomes.size() == 1) return root[genomes.front()];
  if (genomes.size() > 1) {
    const std::vector<std::string_view> names(genomes.begin(), genomes.end());
    root.refuse(fmt::format("has several genomes ({}); read the folder of one", printable(join(names, ", "))));
  }
  root.refuse(root.has("obs")
                  ? "is AnnData, not Cell Ranger's matrix; give " + mention("format", "h5ad")
                  : "has no group 'matrix' as Cell Ranger writes it; save other HDF5 data as .npy or .h5ad");
}

}  // namespace

std::unique_ptr<Source> open_tenx_h5(const Opening& opening) {
  const hdf5::Node root = hdf5::Node::open(opening.path);
  const auto timer = opening.timeline.measure(Phase::read, root.file().size());
  const hdf5::Node group = counts_group(root);
  Allowance allowance(opening.path, opening.host_memory);
  ThreadPool pool(opening.threads > 1 ? opening.threads : 0);
  TenxCounts counts{.barcodes = group["barcodes"].names(allowance)};
  const bool has_types = group.has("features");
  counts.symbols = (has_types ? group["features"]["name"] : group["gene_names"]).names(allowance);
  if (has_types) counts.feature_types = group["features"]["feature_type"].names(allowance);

  const Shape shape{std::ssize(counts.symbols), std::ssize(counts.barcodes)};
  if (hdf5::read_integers(group["shape"], allowance, pool) != std::vector{shape.rows, shape.columns} ||
      (has_types && counts.feature_types.size() != counts.symbols.size())) {
    group.refuse(fmt::format("names {} and {}, which disagrees with its shape or its types; copy the file again",
                             counted(shape.rows, "feature"), counted(shape.columns, "barcode")));
  }
  counts.matrix = hdf5::read_sparse(group, shape, true, allowance, pool);
  return tenx_source(opening, std::move(counts), allowance, pool);
}

}  // namespace corr
