#include "source/transform.hpp"

#include <cmath>

#include "formats/table/table_support.hpp"
#include "source/memory_source.hpp"

namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleEq;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

std::vector<double> transformed(const std::string& values, Transform transform) {
  const auto table = parse("id,a,b,c,d\nx," + values + "\n");
  return values_of(TransformedSource(*table, transform))[0];
}

TEST(Transform, FollowsItsDefinitionAndKeepsGaps) {
  const auto near = [](const std::vector<double>& values) { return Pointwise(NanSensitiveDoubleEq(), values); };
  EXPECT_THAT(transformed("0,7,-0.5,NA", Transform::log2p1), near({0, 3, -1, gap}));
  EXPECT_THAT(transformed("1e15,1000000000000001,NA,2", Transform::diff), near({1, gap, gap}));
  EXPECT_THAT(transformed("4,5,0,NA", Transform::returns), near({0.25, -1, gap}));
  EXPECT_THAT(transformed("1,1.25,5,inf", Transform::log_returns), near({std::log(1.25), std::log(4.0), gap}));
}

TEST(Transform, RefusesValuesOutsideItsDomain) {
  const auto refuses = [](const char* values, Transform transform, const char* place) {
    EXPECT_THAT([&] { transformed(values, transform); }, ThrowsMessage<InputError>(HasSubstr(place)));
  };
  refuses("1,-1,2,3", Transform::log2p1, "'x' is -1 at observation 'b'");
  refuses("1,2,0,3", Transform::returns, "'x' is 0 at observation 'c'");
  refuses("1,2,3,-4", Transform::log_returns, "'x' is -4 at observation 'd'");
  refuses("1,-1e308,1e308,0", Transform::diff, "too large");
  EXPECT_THROW(TransformedSource(*parse("1.5\n2.5\n"), Transform::diff), InputError);
}

TEST(Transform, NamesAChangeAfterItsLaterObservation) {
  const auto table = parse("id,a,b,c\nx,1,2,3\n");
  EXPECT_EQ(TransformedSource(*table, Transform::diff).info().observation_names, (Names{"b", "c"}));
  EXPECT_EQ(TransformedSource(*table, Transform::log2p1).info().observation_names, (Names{"a", "b", "c"}));
}

TEST(Transform, ReadsAnyPieceOfAFloat32Array) {
  Matrix<float> array(2500, 40);
  for (Index j = 0; j < array.rows(); ++j) {
    for (Index i = 0; i < array.columns(); ++i) array(j, i) = static_cast<float>(j * j + i * j);
  }
  const MemorySource source(array.view().transposed(), "x");
  const TransformedSource changes(source, Transform::diff);
  EXPECT_EQ(changes.info().type, Precision::f64);
  EXPECT_FALSE(changes.info().float64_array);
  Matrix<double> piece(37, 2500);
  changes.read({3, 40}, {5, 2499}, piece.data(), piece.columns());
  for (Index i = 3; i < 40; ++i) {
    for (Index j = 5; j < 2499; ++j) ASSERT_EQ(piece(i - 3, j - 5), 2 * j + 1 + i);
  }
}

/// Counts its reads, and has one entry, of -2, whose observation has the given scale.
struct Spy : Source {
  [[nodiscard]] const SourceInfo& info() const override { return shape; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    ++reads;
    for (Index i = 0; i < rows.size(); ++i) std::fill_n(static_cast<float*>(out) + i * stride, columns.size(), 1.0F);
  }
  [[nodiscard]] Encoding encoding() const override { return SparseEncoding{.observation_scales = scales}; }
  void read_entries(Range /*rows*/, Range /*columns*/, const EntryConsumer& consume) const override {
    consume(std::array{SparseEntry{7, 1, -2}});
  }

  SourceInfo shape{.name = "x", .rows = 1000, .columns = 65, .column_major = true};
  std::vector<double> scales = std::vector(65, 0.25);
  mutable int reads = 0;
};

TEST(Transform, ReadsAColumnMajorSourceInWholeColumns) {
  const Spy source;
  Matrix<double> changes(1000, 64);
  TransformedSource(source, Transform::diff).read({0, 1000}, {0, 64}, changes.data(), 64);
  EXPECT_EQ(source.reads, 2);
}

TEST(Transform, OnlyOneLog2p1StaysSparseAndItChecksTheScaledEntries) {
  Spy source;
  const TransformedSource logged(source, Transform::log2p1);
  EXPECT_TRUE(std::get<SparseEncoding>(logged.encoding()).log2p1);
  EXPECT_EQ(TransformedSource(logged, Transform::log2p1).encoding().index(), 0);
  EXPECT_EQ(TransformedSource(source, Transform::diff).encoding().index(), 0);
  double value = 0;
  const auto read = [&] { logged.read_entries({0, 9}, {0, 9}, [&](auto entries) { value = entries[0].value; }); };
  read();
  EXPECT_EQ(value, -2);
  source.scales[1] = 0.5;
  EXPECT_THAT(read, ThrowsMessage<InputError>(HasSubstr("variable 7 is -1 at observation 1")));
}

}  // namespace
}  // namespace corr::testing
