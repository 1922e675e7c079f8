#pragma once

#include <corr/export.hpp>
#include <corr/input.hpp>
#include <corr/source.hpp>
#include <memory>
#include <string>
#include <vector>

namespace corr {

/// Someone else's CSR or CSC matrix in host memory, with variables in rows. A cell without an entry is 0.
/// The transpose of a matrix is the same three arrays with `rows` and `columns` exchanged and `column_major` inverted.
struct SparseInput {
  /// Contiguous and aligned, in this machine's byte order.
  struct Array {
    const void* data = nullptr;
    ElementType type = ElementType::i32;
  };

  Index rows = 0;
  Index columns = 0;
  /// Whether a line is a column (CSC) instead of a row (CSR).
  bool column_major = false;
  /// The length of `indices` and of `values`.
  Index entries = 0;
  /// Where each line's entries begin, and where the last ends: SciPy's indptr. i32 or i64.
  Array starts{};
  /// Each entry's place in its line, from 0. i32 or i64.
  Array indices{};
  /// Of any type but f16 and bf16.
  Array values{};
  /// As in SourceInfo.
  bool variables_are_cells = false;
};

/// A sparse matrix with names, which the caller keeps alive and unchanged. Each list of names is empty or complete.
/// It reads the arrays once, on `threads` threads (0 for all cores), and throws InputError if they contradict each
/// other. It copies them only if a line's indices do not strictly ascend; repeated entries then add up, as in SciPy.
CORR_API std::shared_ptr<const Source> named_sparse(const SparseInput& matrix, std::string name,
                                                    std::vector<std::string> variables = {},
                                                    std::vector<std::string> observations = {}, int threads = 0);

}  // namespace corr
