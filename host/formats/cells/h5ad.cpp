#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/cells/cell_counts.hpp"
#include "formats/cells/cell_formats.hpp"
#include "formats/hdf5/matrices.hpp"
#include "source/sparse_source.hpp"

namespace corr {
namespace {

hdf5::Node chosen_matrix(const hdf5::Node& root, const std::optional<std::string>& layer) {
  if (!root.has("obs")) {
    root.refuse("has no 'obs' as AnnData does; for a file from Cell Ranger, give " + mention("format", "10x-h5"));
  }
  if (!layer && root.has("X")) return root["X"];
  if (layer && root.has("layers") && root["layers"].has(*layer)) return root["layers"][*layer];
  const std::vector<std::string> layers = root.has("layers") ? root["layers"].children() : std::vector<std::string>{};
  const std::vector<std::string_view> names(layers.begin(), layers.end());
  root.refuse(fmt::format("has no {}; {}", layer ? fmt::format("layer '{}'", printable(*layer)) : "X",
                          layers.empty() ? layer ? "it has none, so leave out " + mention("layer") : "save it with one"
                                         : fmt::format("{} takes {}", mention("layer"), printable(join(names, ", ")))));
}

/// A missing name is empty.
std::vector<std::string> read_categorical(const hdf5::Node& column, Allowance& allowance, ThreadPool& pool) {
  const hdf5::Node list = column["categories"];
  const std::vector<std::string> categories =
      list.is_dataset() ? list.names(allowance) : list["values"].names(allowance);
  std::vector<std::string> names;
  for (const Index code : hdf5::read_integers(column["codes"], allowance, pool)) {
    if (code >= std::ssize(categories)) column.refuse("has a code without a category; save the file again");
    allowance.add_name(names, code < 0 ? "" : categories[code]);
  }
  return names;
}

/// The index of obs or var. Before anndata 0.7 these were tables, and now they are groups of columns.
std::vector<std::string> read_index(const hdf5::Node& frame, Allowance& allowance, ThreadPool& pool) {
  if (frame.is_dataset()) return frame.names(allowance);
  const std::string named = frame.text_attribute("_index");
  const hdf5::Node column = frame[named.empty() ? "_index" : named];
  if (column.is_dataset()) return column.names(allowance);
  return column.has("codes") ? read_categorical(column, allowance, pool) : column["values"].names(allowance);
}

/// Whether the group is CSC, not CSR.
bool is_compressed_by_gene(const hdf5::Node& group) {
  const std::string kind = group.text_attribute("encoding-type") + group.text_attribute("h5sparse_format");
  if (!kind.starts_with("csr") && !kind.starts_with("csc")) {
    group.refuse("is neither an array nor a CSR or CSC matrix; save the file again");
  }
  return kind.starts_with("csc");
}

std::vector<Index> shape_of_matrix(const hdf5::Node& matrix) {
  if (matrix.is_dataset()) return {matrix.numbers(2).rows, matrix.numbers(2).columns};
  const std::vector<Index> shape = matrix.integer_attribute("shape");
  return shape.empty() ? matrix.integer_attribute("h5sparse_shape") : shape;
}

}  // namespace

std::unique_ptr<Source> open_h5ad(const Opening& opening) {
  const hdf5::Node root = hdf5::Node::open(opening.path);
  const auto timer = opening.timeline.measure(Phase::read, root.file().size());
  const hdf5::Node stored = chosen_matrix(root, opening.reading.layer);
  const bool by_gene = !stored.is_dataset() && is_compressed_by_gene(stored);
  Allowance allowance(opening.path, opening.host_memory);
  ThreadPool pool(opening.threads > 1 ? opening.threads : 0);
  std::vector<std::string> cells = read_index(root["obs"], allowance, pool);
  std::vector<std::string> genes = read_index(root["var"], allowance, pool);
  const Shape shape{std::ssize(cells), std::ssize(genes)};
  if (shape_of_matrix(stored) != std::vector{shape.rows, shape.columns}) {
    stored.refuse(fmt::format("does not have the shape of the {} in obs and the {} in var; save the file again",
                              counted(shape.rows, "cell"), counted(shape.columns, "gene")));
  }

  SourceInfo info = describe_cells(opening, std::move(genes), std::move(cells), allowance);
  const ElementType type = stored.is_dataset() ? stored.numbers(2).type : stored["data"].numbers(1).type;
  info.stored_as += fmt::format(", {}{}", stored.is_dataset() ? "" : "sparse ", numpy_name(type));
  info.float64_array = type == ElementType::f64;
  const bool transposed = !info.variables_are_cells;
  if (stored.is_dataset()) return hdf5::open_dense(stored, transposed, std::move(info), allowance, pool);
  SparseMatrix matrix = hdf5::read_sparse(stored, shape, by_gene, allowance, pool);
  if (transposed) matrix.transpose();
  return make_sparse_source(std::move(matrix), std::move(info), pool);
}

}  // namespace corr
