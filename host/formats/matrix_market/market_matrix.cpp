#include "formats/matrix_market/market_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "core/heartbeat.hpp"
#include "formats/matrix_market/market_body.hpp"

namespace corr {
namespace {

/// Entries in the file's order, each with its row and its column.
class Triplets {
 public:
  Triplets(const MarketHeader& header, const Allowance& allowance)
      : header_(header), allowance_(allowance), matrix_{header.rows, header.columns, true} {
    allowance.require(bytes_with(3 * sizeof(float)));
    matrix_.allocate(capacity());
    columns_ = {1, capacity()};
    next_row_ = first_row_of(0);
  }

  /// The memory that it takes, if each entry takes so much.
  [[nodiscard]] double bytes_with(double entry_bytes) const {
    return static_cast<double>(header_.lines) * (header_.mirror != 0 ? 2 : 1) * entry_bytes +
           static_cast<double>((header_.rows + header_.columns) * Index{sizeof(Index)});
  }

  void append(const MarketEntries& entries) {
    if (entries.values.empty()) return;
    if (!entries.fit_float && matrix_.type == Precision::f32) {
      allowance_.require(bytes_with(3 * sizeof(float) + sizeof(double)));
      matrix_.widen(count_);
    }
    std::int32_t* const rows = matrix_.indices.data() + count_;
    std::int32_t* const columns = columns_.data() + count_;
    if (header_.coordinate) {
      std::copy(entries.rows.begin(), entries.rows.end(), rows);
      std::copy(entries.columns.begin(), entries.columns.end(), columns);
      by_row_ &= entries.by_row && (count_ == 0 || rows[-1] <= rows[0]);
      by_column_ &= entries.by_column && (count_ == 0 || columns[-1] <= columns[0]);
    } else {
      place_by_columns(std::ssize(entries.values), rows, columns);
    }
    with_type(matrix_.type, [&]<class T>(T) {
      std::copy(entries.values.begin(), entries.values.end(), matrix_.values_as<T>() + count_);
    });
    count_ += std::ssize(entries.values);
  }

  /// Keeps the order of a file that goes column by column or row by row, as nearly all do.
  SparseMatrix compress() && {
    if (header_.mirror != 0) add_mirror_images();
    if (!by_column_) {
      std::swap(matrix_.indices, columns_);
      matrix_.column_major = false;
    }
    const std::int32_t* const lines = columns_.data();
    matrix_.starts.assign(line_count(matrix_.view()) + 1, 0);
    if (by_column_ || by_row_) {
      for (std::size_t line = 1; line < matrix_.starts.size(); ++line) {
        matrix_.starts[line] = std::lower_bound(lines + matrix_.starts[line - 1], lines + count_, Index(line)) - lines;
      }
      return std::move(matrix_);
    }
    return sorted_by(lines);
  }

 private:
  [[nodiscard]] Index capacity() const { return header_.lines * (header_.mirror != 0 ? 2 : 1); }

  /// An array that has a mirror image lists only its lower triangle, and a skew-symmetric one not even the diagonal.
  [[nodiscard]] Index first_row_of(Index column) const {
    return header_.mirror == 0 ? 0 : header_.mirror > 0 ? column : column + 1;
  }

  void place_by_columns(Index count, std::int32_t* rows, std::int32_t* columns) {
    for (Index i = 0; i < count; ++i) {
      if (next_row_ == header_.rows) next_row_ = first_row_of(++next_column_);
      rows[i] = static_cast<std::int32_t>(next_row_++);
      columns[i] = static_cast<std::int32_t>(next_column_);
    }
  }

  void add_mirror_images() {
    with_type(matrix_.type, [&]<class T>(T) {
      for (Index i = 0, listed = count_; i < listed; ++i) {
        if (matrix_.indices(0, i) == columns_(0, i)) continue;
        matrix_.indices(0, count_) = columns_(0, i);
        columns_(0, count_) = matrix_.indices(0, i);
        matrix_.values_as<T>()[count_++] = static_cast<T>(header_.mirror) * matrix_.values_as<T>()[i];
      }
    });
    by_row_ = by_column_ = false;
  }

  SparseMatrix sorted_by(const std::int32_t* lines) {
    allowance_.require(bytes_with(static_cast<double>(3 * sizeof(std::int32_t) + 2 * bytes_of(matrix_.type))));
    SparseMatrix sorted{matrix_.rows, matrix_.columns, matrix_.column_major, matrix_.type, std::move(matrix_.starts)};
    sorted.allocate(count_);
    // Each line's number first counts up to its end, and then down to its start as the line fills from the back.
    for (Index i = 0; i < count_; ++i) ++sorted.starts[lines[i]];
    std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
    with_type(sorted.type, [&]<class T>(T) {
      for (Index i = count_ - 1; i >= 0; --i) {
        if (i % mib == 0) Heartbeat::beat();
        const Index place = --sorted.starts[lines[i]];
        sorted.indices(0, place) = matrix_.indices(0, i);
        sorted.values_as<T>()[place] = matrix_.values_as<T>()[i];
      }
    });
    return sorted;
  }

  const MarketHeader& header_;
  const Allowance& allowance_;
  /// Its indices are the rows.
  SparseMatrix matrix_;
  Matrix<std::int32_t> columns_;
  Index count_ = 0;
  bool by_row_ = true;
  bool by_column_ = true;
  /// Where an array's next value goes.
  Index next_row_ = 0;
  Index next_column_ = 0;
};

}  // namespace

SparseMatrix read_market_matrix(TextLines& lines, const MarketHeader& header, const Allowance& allowance,
                                ThreadPool& pool) {
  Triplets triplets(header, allowance);
  // More buffers only pay for a file that is many times their size.
  Index buffer_bytes = static_cast<Index>(triplets.bytes_with(2));
  if (!allowance.has_room(triplets.bytes_with(6 * sizeof(float)))) buffer_bytes = 0;
  read_market_body(lines, header, pool, buffer_bytes, [&](const MarketEntries& entries) { triplets.append(entries); });
  return std::move(triplets).compress();
}

}  // namespace corr
