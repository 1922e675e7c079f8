#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "formats/array/array_file.hpp"
#include "formats/array/array_writer.hpp"
#include "formats/array/npy.hpp"
#include "formats/array/npy_edges.hpp"
#include "source/memory_source.hpp"
#include "support/scratch_folder.hpp"

namespace corr {
namespace {

using ::testing::HasSubstr;

Index value_at(Index row, Index column) { return (row * 131 + column * 7) % 30011; }

template <class Stored>
std::string bytes_for(const ArrayLayout& layout) {
  std::string bytes(layout.offset, '#');
  for (Index cell = 0; cell < layout.rows * layout.columns; ++cell) {
    const auto value =
        static_cast<Stored>(layout.column_major ? value_at(cell % layout.rows, cell / layout.rows)
                                                : value_at(cell / layout.columns, cell % layout.columns));
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (layout.byte_swapped) std::reverse(bytes.end() - sizeof value, bytes.end());
  }
  return bytes;
}

template <class Read>
void expect_piece(const Source& source, Range rows, Range columns, Index stride) {
  std::vector<Read> got(rows.size() * stride, -1);
  source.read(rows, columns, got.data(), stride);
  for (Index cell = 0; cell < std::ssize(got); ++cell) {
    const Index column = columns.begin + cell % stride;
    const Index expected = column < columns.end ? value_at(rows.begin + cell / stride, column) : -1;
    if (got[cell] != static_cast<Read>(expected)) FAIL() << "cell " << cell << " of a piece with stride " << stride;
  }
}

template <class Stored>
void expect_lines(const Source& source, Range rows, Range columns, Index padding) {
  const bool turned = source.info().column_major;
  const Index stride = (turned ? rows : columns).size() + padding;
  std::vector<Stored> got((turned ? columns : rows).size() * stride);
  source.read_lines(rows, columns, got.data(), stride * Index{sizeof(Stored)});
  for (Index i = 0; i < rows.size(); ++i) {
    for (Index j = 0; j < columns.size(); ++j) {
      const auto expected = static_cast<Stored>(value_at(rows.begin + i, columns.begin + j));
      if (got[turned ? j * stride + i : i * stride + j] != expected) FAIL() << "row " << i << ", column " << j;
    }
  }
}

template <class Stored, class Read>
void expect_any_piece(bool byte_swapped) {
  const testing::ScratchFolder folder;
  std::mt19937 random(1);
  const auto part_of = [&](Index size) {
    const auto begin = static_cast<Index>(random() % size);
    return Range{begin, begin + 1 + static_cast<Index>(random() % (size - begin))};
  };
  for (const Shape shape : {Shape{1, 9}, {9, 1}, {1500, 3}, {35, 4200}, {4200, 35}, {2, 70000}}) {
    for (const bool column_major : {false, true}) {
      const ArrayLayout layout{element_type_of<Stored>(), shape.rows, shape.columns, 3, column_major, byte_swapped};
      const ArrayFile source(InputFile(folder.write("a", bytes_for<Stored>(layout))), layout);
      EXPECT_EQ(std::holds_alternative<DenseEncoding>(source.encoding()), !byte_swapped);
      for (const Index padding : {0, 5}) {
        expect_piece<Read>(source, {0, shape.rows}, {0, shape.columns}, shape.columns + padding);
        for (int trial = 0; trial < 3; ++trial) {
          const Range columns = part_of(shape.columns);
          expect_piece<Read>(source, part_of(shape.rows), columns, columns.size() + padding);
          if (!byte_swapped) expect_lines<Stored>(source, part_of(shape.rows), columns, padding);
        }
      }
    }
  }
}

TEST(ArrayFile, ReadsAnyPieceOfFloats) { expect_any_piece<float, float>(false); }
TEST(ArrayFile, ReadsAnyPieceOfBigEndianDoubles) { expect_any_piece<double, double>(true); }
TEST(ArrayFile, ReadsAnyPieceOfShorts) { expect_any_piece<std::int16_t, float>(false); }

class Writing : public ::testing::Test {
 protected:
  /// Writes a result whose r, n and p are value_at() plus 0, 1 and 2, in padded bands.
  void write(const ArrayFormat& format) {
    OutputFile file(folder.path("out"));
    ArrayWriter writer(file, format);
    const Range all{0, size};
    for (Index band = 0; band < all.pieces(band_rows); ++band) {
      const Range rows = all.piece(band, band_rows);
      Matrix<float> r(rows.size(), size + 3);
      Matrix<std::int32_t> n(rows.size(), size + 3);
      Matrix<double> p(rows.size(), size + 3);
      for (Index i = 0; i < rows.size(); ++i) {
        for (Index j = 0; j < size; ++j) {
          r(i, j) = static_cast<float>(value_at(rows.begin + i, j));
          n(i, j) = static_cast<std::int32_t>(r(i, j)) + 1;
          p(i, j) = r(i, j) + 2;
        }
      }
      writer.write({rows, all, false, std::as_const(r).view(), n.view(), p.view()});
    }
    const auto written = writer.read_back();
    values.resize(written->info().rows * written->info().columns);
    read_doubles(*written, {0, written->info().rows}, {0, written->info().columns}, values.data());
    file.commit();
  }

  [[nodiscard]] std::vector<double> expected(Quantity quantity) const {
    std::vector<double> cells;
    for (Index i = 0; i < size; ++i) {
      for (Index j = job.delivery == Delivery::upper_bands ? i + 1 : 0; j < size; ++j) {
        cells.push_back(static_cast<double>(value_at(i, j) + static_cast<Index>(quantity)));
      }
    }
    return cells;
  }

  static constexpr Index size = 301;
  static constexpr Index band_rows = 250;
  testing::ScratchFolder folder;
  Matrix<float> input{size, 4};
  MemorySource source{input, "x"};
  Job job{.left = &source, .right = &source, .delivery = Delivery::bands};
  std::vector<double> values;
};

TEST_F(Writing, EveryQuantityInEveryFormatWholeAndAsATriangle) {
  for (const Delivery delivery : {Delivery::bands, Delivery::upper_bands}) {
    job.delivery = delivery;
    for (const Quantity quantity : {Quantity::r, Quantity::n, Quantity::p}) {
      for (const ArrayFormat& format : {npy_format(job, quantity), bin_format(job, quantity, true)}) {
        write(format);
        EXPECT_TRUE(values == expected(quantity));
      }
    }
  }
}

TEST_F(Writing, CountsAreIntegersInNpyAndFloatsInBin) {
  write(npy_format(job, Quantity::n));
  EXPECT_EQ(read_npy_layout(InputFile(folder.path("out"))).type, ElementType::i32);
  write(bin_format(job, Quantity::n, true));
  InputFile file(folder.path("out"));
  const ArrayLayout layout = read_bin_layout(file, {});
  float first = 0;
  ArrayFile(std::move(file), layout).read({0, 1}, {0, 1}, &first, 1);
  EXPECT_EQ(first, 1);

  source.edit_info().columns = (1 << 24) + 1;
  EXPECT_EQ(bin_format(job, Quantity::n, true).layout.type, ElementType::f64);
}

TEST_F(Writing, ATriangleIsOneDimensionalOrHeaderless) {
  job.delivery = Delivery::upper_bands;
  EXPECT_THAT(npy_format(job, Quantity::r).header, HasSubstr("'shape': (45150,)"));
  EXPECT_EQ(bin_format(job, Quantity::r, true).header, "");
}

struct Collector : EdgeSink {
  void write(std::span<const Edge> more) override { edges.insert(edges.end(), more.begin(), more.end()); }
  std::vector<Edge> edges;
};

TEST_F(Writing, EdgesArePackedRecordsWhoseNumberComesLast) {
  job.selection.fdr = 0.05;
  std::vector<Edge> edges;
  for (Index i = 0; i < 30000; ++i) edges.push_back({i, i + 1, 0.25, 7, 1e-300, 1e-200});
  OutputFile file(folder.path("e.npy"));
  NpyEdgeWriter writer(file, job);
  writer.write(std::span(edges).first(1));
  writer.write(std::span(edges).subspan(1));
  writer.finish();
  Collector back;
  writer.read_back(back);
  file.commit();

  const std::string header = make_npy_header(
      "[('row', '<i8'), ('col', '<i8'), ('r', '<f4'), ('n', '<i8'), ('p', '<f8'), ('q', '<f8')]", "(30000,)");
  EXPECT_TRUE(folder.read("e.npy").starts_with(header));
  EXPECT_EQ(file.size(), header.size() + 30000 * 44);
  ASSERT_EQ(back.edges.size(), edges.size());
  const Edge& last = back.edges.back();
  EXPECT_EQ(std::tie(last.row, last.col, last.r, last.n, last.p, last.q),
            std::tuple(29999, 30000, 0.25, 7, 1e-300, 1e-200));
}

TEST_F(Writing, NoEdgesAreAnEmptyArrayWithoutPForCosine) {
  job.method = Method::cosine;
  job.precision = Precision::f64;
  OutputFile file(folder.path("e.npy"));
  NpyEdgeWriter(file, job).finish();
  file.commit();
  EXPECT_EQ(folder.read("e.npy"),
            make_npy_header("[('row', '<i8'), ('col', '<i8'), ('r', '<f8'), ('n', '<i8')]", "(0,)"));
}

}  // namespace
}  // namespace corr
