#include "formats/array/array_writer.hpp"

#include <fmt/core.h>

#include <climits>
#include <utility>
#include <vector>

#include "formats/array/array_file.hpp"
#include "formats/array/bin.hpp"
#include "formats/array/npy.hpp"

namespace corr {
namespace {

ArrayFormat without_header(const Job& job, Quantity quantity, ElementType count_type) {
  const ElementType type = quantity == Quantity::r   ? element_type_of(job.precision)
                           : quantity == Quantity::n ? count_type
                                                     : ElementType::f64;
  const Index matrices = std::max<Index>(job.stacked, 1);
  if (job.delivery == Delivery::upper_bands) {
    return {quantity, "", {type, matrices, job.rows() * (job.rows() - 1) / 2}, true};
  }
  return {quantity, "", {type, matrices * job.rows(), job.partners()}, false};
}

ArrayFormat with(std::string header, ArrayFormat format) {
  format.layout.offset = std::ssize(header);
  format.header = std::move(header);
  return format;
}

template <class T>
std::string_view as_text(const T* values, Index count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace

ArrayFormat npy_format(const Job& job, Quantity quantity) {
  const ArrayFormat format = without_header(job, quantity, ElementType::i32);
  const ArrayLayout& layout = format.layout;
  std::string shape = fmt::format("({}, {})", layout.rows, layout.columns);
  if (format.upper && job.stacked == 0) shape = fmt::format("({},)", layout.columns);
  if (!format.upper && job.stacked > 0) shape = fmt::format("({}, {}, {})", job.stacked, job.rows(), job.partners());
  return with(make_npy_header(npy_descr(layout.type), shape), format);
}

ArrayFormat bin_format(const Job& job, Quantity quantity, bool with_header) {
  constexpr Index exact_in_float = Index{1} << 24;
  const Precision count_type = job.observations() > exact_in_float ? Precision::f64 : job.precision;
  const ArrayFormat format = without_header(job, quantity, element_type_of(count_type));
  return with(with_header && !format.upper ? make_bin_header({job.rows(), job.partners()}) : "", format);
}

ArrayWriter::ArrayWriter(OutputFile& file, ArrayFormat format) : file_(file), format_(std::move(format)) {}

void ArrayWriter::write(const Block& band) {
  if (band.rows.begin == 0 && !format_.header.empty()) file_.write(format_.header);
  if (format_.quantity == Quantity::r) {
    std::visit([&](auto values) { write_as_is(band, values); }, band.r);
  } else if (format_.quantity == Quantity::p) {
    write_as_is(band, band.p);
  } else if (format_.layout.type == ElementType::i32) {
    write_as_is(band, band.n);
  } else {
    format_.layout.type == ElementType::f32 ? write_counts_as<float>(band) : write_counts_as<double>(band);
  }
}

/// Both the row and the result count from the band's corner. Each matrix of a stack has its own diagonal.
Range ArrayWriter::columns_of(const Block& band, Index row) const {
  return {format_.upper ? (band.rows.begin + row) % band.columns.end + 1 - band.columns.begin : 0, band.columns.size()};
}

template <class T>
void ArrayWriter::write_as_is(const Block& band, MatrixView<const T> values) {
  if (!format_.upper && values.row_stride == band.columns.size()) {
    return file_.write(as_text(values.data, band.rows.size() * band.columns.size()));
  }
  std::vector<std::string_view> pieces;
  for (Index row = 0; row < band.rows.size(); ++row) {
    const Range columns = columns_of(band, row);
    pieces.push_back(as_text(values.row(row) + columns.begin, columns.size()));
    if (pieces.size() == IOV_MAX || row + 1 == band.rows.size()) {
      file_.write(pieces);
      pieces.clear();
    }
  }
}

template <class T>
void ArrayWriter::write_counts_as(const Block& band) {
  Matrix<T> buffer(1, bytes_needed / Index{sizeof(T)});
  Index used = 0;
  const auto flush = [&] { file_.write(as_text(buffer.data(), std::exchange(used, 0))); };
  for (Index row = 0; row < band.rows.size(); ++row) {
    for (Range left = columns_of(band, row); !left.empty();) {
      const Index count = std::min(left.size(), buffer.columns() - used);
      std::copy_n(band.n.row(row) + left.begin, count, buffer.data() + used);
      left.begin += count;
      used += count;
      if (used == buffer.columns()) flush();
    }
  }
  flush();
}

std::unique_ptr<Source> ArrayWriter::read_back() const {
  InputFile written(file_.read_back_path());
  if (static_cast<double>(written.size()) != format_.bytes() || written.head(format_.layout.offset) != format_.header) {
    throw InputError(fmt::format("{} has the wrong size or header", file_.name()));
  }
  return std::make_unique<ArrayFile>(std::move(written), format_.layout);
}

}  // namespace corr
