#include "formats/text/fields.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

#include "files/output_file.hpp"
#include "formats/text/labels.hpp"
#include "formats/text/named_variables.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

template <class T>
std::string number(T value) {
  std::array<char, number_bytes> text{};
  return {text.data(), put_number(value, text.data())};
}

TEST(TextFields, NumbersAreShortAndReadAsFloats) {
  EXPECT_EQ(number(0.1F), "0.1");
  EXPECT_EQ(number(-1.0), "-1");
  EXPECT_EQ(number(NAN), "NaN");
  EXPECT_EQ(number(-NAN), "NaN");
  EXPECT_EQ(number(1.2345678901234567e20), "1.2345678901234567e+20");
  EXPECT_EQ(number(-std::numeric_limits<double>::min()), "-2.2250738585072014e-308");
}

TEST(TextFields, FormulasStayText) {
  for (const std::string name : {"=A1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1", "-inf", "--1", "-", "-1e"}) {
    EXPECT_EQ(inert(name), "'" + name);
  }
  for (const std::string name : {"-5", "+1.5e-3", "-.5", "a=b", "TP53", "", " "}) EXPECT_EQ(inert(name), name);
}

TEST(TextFields, NamesAreQuotedWhereAReaderWouldSplitThem) {
  for (const std::string name : {"a,b", "a\tb", "a;=b", " a", "5'UTR", "#1", "a\nb", "a\rb", ""}) {
    EXPECT_EQ(name_field(name, {}), '"' + name + '"');
  }
  EXPECT_EQ(name_field("3\" pipe", {}), "\"3\"\" pipe\"");
  EXPECT_EQ(name_field("=1", {}), "\"'=1\"");
  for (const std::string name : {"Süd", "007", "NA", "a\\b"}) EXPECT_EQ(name_field(name, {}), name);
}

TEST(TextFields, ControlCharactersDoNotReachATerminal) {
  EXPECT_EQ(name_field("a\x1b[2J\a\x7f\n\t\r", {.terminal = true}), R"(a\x1b[2J\x07\x7f\n\t\r)");
  EXPECT_EQ(printable("\u009b\u0085\u2028 é€\u00a0"), "\\x9b\\x85\\u2028 é€\u00a0");
  EXPECT_EQ(name_field(std::string("a\0b", 3), {}), R"(a\x00b)");
}

TEST(Labels, KeepOneNameALineAndListBothInputs) {
  const ScratchFolder folder;
  const MemorySource left = variables(3, {"two\nlines", "=1+1", "a \"b\""});
  const MemorySource right = variables(2);
  const auto labels = [&](const Job& job) {
    OutputFile file(folder.path("names.txt"));
    write_labels(file, job);
    file.commit();
    return folder.read("names.txt");
  };
  EXPECT_EQ(labels(job_of(left, left)), "two\\nlines\n'=1+1\na \"b\"\n");
  EXPECT_EQ(labels(job_of(right, left)), "0\n1\ntwo\\nlines\n'=1+1\na \"b\"\n");
}

}  // namespace
}  // namespace corr::testing
