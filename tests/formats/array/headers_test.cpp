#include <gmock/gmock.h>

#include <corr/error.hpp>

#include "formats/array/bin.hpp"
#include "formats/array/npy.hpp"

namespace corr {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string npy_with(const std::string& dictionary, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size());
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary;
}

auto parsing_npy(const std::string& head, Index file_bytes = 1000) {
  return [=] { return parse_npy_header(head, file_bytes); };
}

auto refused_with(const std::string& text) { return ThrowsMessage<InputError>(HasSubstr(text)); }

TEST(NpyHeader, ReadsEveryVersionAndSpelling) {
  for (const char version : {1, 2, 3}) {
    for (const char* dictionary : {"{'descr': '>i2', 'fortran_order': True, 'shape': (3, 4), }      \n",
                                   R"({"shape":(3L,4L,),"fortran_order":True,"descr":">i2"})"}) {
      const std::string head = npy_with(dictionary, version);
      const ArrayLayout layout = parse_npy_header(head, std::ssize(head) + 24);
      EXPECT_EQ(std::tuple(layout.type, layout.rows, layout.columns, layout.offset),
                std::tuple(ElementType::i16, 3, 4, std::ssize(head)));
      EXPECT_TRUE(layout.byte_swapped && layout.column_major);
    }
  }
}

TEST(NpyHeader, NamesTheCauseOfARefusal) {
  EXPECT_THAT(parsing_npy(make_npy_header("'<c8'", "(2, 2)")), refused_with("dtype '<c8'"));
  EXPECT_THAT(parsing_npy(make_npy_header("'|O'", "(2, 2)")), refused_with("dtype '|O'"));
  EXPECT_THAT(parsing_npy(make_npy_header("''", "(2, 2)")), refused_with("dtype ''"));
  EXPECT_THAT(parsing_npy(make_npy_header("[('a', '<f4')]", "(2,)")), refused_with("structured"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(2,)")), refused_with("1-D"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(2, 2, 2, 2)")), refused_with("4-D"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(0, 2)")), refused_with("empty"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(-2, -2)")), refused_with("damaged"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(99999999999999999999, 1)")), refused_with("damaged"));
  EXPECT_THAT(parsing_npy(make_npy_header("'<f4'", "(4294967296, 4294967296)")), refused_with("truncated"));
  EXPECT_THAT(parsing_npy(npy_with("{'descr': '<f4'}")), refused_with("shape"));
  EXPECT_THAT(parsing_npy(npy_with("{}  ", 4)), refused_with("version 4"));
  EXPECT_THAT(parsing_npy("PK\3\4 and so on"), refused_with(".npz"));
  EXPECT_THAT(parsing_npy("1,2,3\n4,5,6\n"), refused_with("name its format"));
}

TEST(NpyHeader, RefusesAFileCutAtAnyByte) {
  const std::string file = make_npy_header("'<f4'", "(2, 3)") + std::string(24, '\0');
  EXPECT_EQ(parse_npy_header(file, std::ssize(file)).columns, 3);
  for (Index size = 0; size < std::ssize(file); ++size) {
    EXPECT_THAT(parsing_npy(file.substr(0, size), size), refused_with("at byte " + std::to_string(size)));
  }
}

TEST(NpyHeader, IsAlignedAndAsLongForAnyCount) {
  for (std::string descr = "'<f4'"; descr.size() < 80; descr += ' ') {
    const std::string header = make_npy_header(descr, "(0,)");
    EXPECT_EQ(header.size() % 64, 0);
    EXPECT_EQ(header.size(), make_npy_header(descr, "(9223372036854775807, 9223372036854775807)").size());
  }
}

auto parsing_bin(Shape header, Index file_bytes, BinOptions options = {}) {
  return [=] { return parse_bin_header(make_bin_header(header), file_bytes, options); };
}

TEST(BinHeader, TheSizeTellsTheType) {
  EXPECT_EQ(parsing_bin({3, 5}, 8 + 60)().type, ElementType::f32);
  EXPECT_EQ(parsing_bin({3, 5}, 8 + 120)().type, ElementType::f64);
  const ArrayLayout skipped = parsing_bin({0, 0}, 3 + 120, {.shape = Shape{5, 3}, .skip_bytes = 3})();
  EXPECT_EQ(std::tuple(skipped.type, skipped.rows, skipped.offset), std::tuple(ElementType::f64, 5, 3));
}

TEST(BinHeader, NeverGuesses) {
  EXPECT_THAT(parsing_bin({3, 5}, 8 + 61), refused_with("give shape=MxN"));
  EXPECT_THAT(parsing_bin({5, 0}, 8), refused_with("give shape=MxN"));
  EXPECT_THAT(parsing_bin({Index{1} << 31, Index{1} << 31}, 8), refused_with("give shape=MxN"));
  EXPECT_THAT(parsing_bin({3, 5}, 8 + 60, {.dtype = Precision::f64}), refused_with("leave out dtype"));
  EXPECT_THAT(parsing_bin({3, 5}, 8 + 60, {.shape = Shape{3, 5}}), refused_with("leave out shape"));
  EXPECT_THAT(parsing_bin({3, 5}, 60, {.shape = Shape{3, 5}, .skip_bytes = 100}),
              ThrowsMessage<InputError>(AllOf(HasSubstr("160 bytes"), HasSubstr("skip_bytes"))));
}

}  // namespace
}  // namespace corr
