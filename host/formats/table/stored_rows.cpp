#include "formats/table/stored_rows.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "source/memory_source.hpp"

namespace corr::table {

double* StoredRows::reserve(Index rows) {
  // Large enough for huge pages to pay, and small while the table is, so that little is ever unused.
  constexpr Index most_slab_values = 64 * mib / sizeof(double);
  const Index count = rows * width_;
  if (slabs_.empty() || used_in_slab_ + count > slabs_.back().columns()) {
    slabs_.emplace_back(1, std::max(count, std::min(reserved_ / 2, most_slab_values)));
    used_in_slab_ = 0;
  }
  reserved_ += count;
  used_in_slab_ += count;
  return slabs_.back().data() + used_in_slab_ - count;
}

void StoredRows::append(const double* run, Index rows) {
  const Index first = runs_.empty() ? 0 : runs_.back().rows.end;
  if (rows > 0) runs_.push_back({{first, first + rows}, run});
}

void StoredRows::read(Range rows, Range columns, bool transposed, double* out, Index stride) const {
  auto run =
      std::partition_point(runs_.begin(), runs_.end(), [&](const Run& each) { return each.rows.end <= rows.begin; });
  for (; run != runs_.end() && run->rows.begin < rows.end; ++run) {
    const Index first = std::max(rows.begin, run->rows.begin);
    const Range within{first - run->rows.begin, std::min(rows.end, run->rows.end) - run->rows.begin};
    const MatrixView<const double> values{run->values, run->rows.size(), width_};
    if (transposed) {
      convert(values.transposed(), columns, within, out + (first - rows.begin), stride);
    } else {
      convert(values, within, columns, out + (first - rows.begin) * stride, stride);
    }
  }
}

}  // namespace corr::table
