#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cmath>
#include <random>
#include <thread>

#include "formats/table/limits.hpp"
#include "formats/table/numbers.hpp"
#include "formats/table/table_support.hpp"
#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using namespace std::string_literals;

std::string gzipped(std::string_view text) {
  const ScratchFolder folder;
  gzFile file = gzopen(folder.path("t.gz").c_str(), "wb");
  gzwrite(file, text.data(), text.size());
  gzclose(file);
  return folder.read("t.gz");
}

/// A random table, and its text in a random dialect.
class RandomTable {
 public:
  RandomTable(unsigned seed, Index most_rows, Index most_columns) : random_(seed) {
    const Index columns = 2 + below(most_columns);
    const bool short_header = below(2) == 0;
    text = short_header ? "" : "id"s + delimiter_;
    for (Index j = 0; j < columns; ++j) text += (j > 0 ? std::string(1, delimiter_) : "") + name(column_names);
    for (Index rows = 2 + below(most_rows); rows > 0; --rows) {
      text += line_end() + name(row_names);
      values.emplace_back();
      for (Index j = 0; j < columns; ++j) text += delimiter_ + value(values.size() == 1);
    }
    if (below(2) == 0) text += line_end();
  }

  std::string text;
  Rows values;
  Names row_names;
  Names column_names;

 private:
  Index below(Index limit) { return static_cast<Index>(random_() % limit); }
  std::string line_end() { return std::array{"\n", "\r\n", "\r", "\n\n"}[below(4)]; }

  std::string name(Names& names) {
    const std::string oddity = std::array{"", "", "", " ", ",", ";", "\t", "\"", "\n", "\r\n", "é", "#"}[below(12)];
    names.push_back(fmt::format("n{}{}x", names.size(), oddity));
    if (oddity.empty() && below(2) == 0) return names.back();
    return fmt::format("\"n{}{}x\"", names.size() - 1, oddity == "\"" ? "\"\"" : oddity);
  }

  /// The first row's values show the decimal mark beyond doubt.
  std::string value(bool plain) {
    if (!plain && below(20) == 0) {
      values.back().push_back(gap);
      return delimiter_ == ' ' || below(2) == 0 ? "NA" : "";
    }
    const double number =
        std::ldexp(static_cast<double>(below(Index{1} << 53)) - 0x1p52, static_cast<int>(below(100)) - 100);
    std::string spelled = plain           ? "0.5"
                          : below(2) == 0 ? fmt::format("{}", number)
                                          : fmt::format("{:.{}f}", number, below(9));
    values.back().push_back(std::strtod(spelled.c_str(), nullptr));
    std::replace(spelled.begin(), spelled.end(), '.', decimal_);
    return spelled;
  }

  std::mt19937_64 random_;
  char delimiter_ = ",;\t |"[below(5)];
  char decimal_ = delimiter_ != ',' && below(2) == 0 ? ',' : '.';
};

TEST(TableRoundTrip, SmallTablesInEveryDialect) {
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    const RandomTable table(seed, 6, 6);
    expect_table(table.text, table.values, table.row_names, table.column_names);
  }
}

TEST(TableRoundTrip, TallAndWideTablesAcrossBlocksAndThreads) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const RandomTable table(seed, seed % 2 == 0 ? 6000 : 6, seed % 2 == 0 ? 6 : 6000);
    // The budget makes the blocks small.
    const TableOptions options{.host_memory = 6 * mib, .threads = 4};
    expect_table(seed % 3 == 0 ? gzipped(table.text) : table.text, table.values, table.row_names, table.column_names,
                 options);
  }
}

TEST(TableRoundTrip, AnyPieceByColumns) {
  const RandomTable table(3, 20000, 6);
  const auto read = parse(table.text, {.by = VariablesIn::columns, .host_memory = 6 * mib, .threads = 4});
  const Range variables{1, read->info().rows};
  const Range observations{read->info().columns / 7, read->info().columns - 1};
  const Index stride = observations.size() + 3;
  std::vector<double> piece(variables.size() * stride);
  read->read(variables, observations, piece.data(), stride);
  Rows got(observations.size());
  Rows wanted;
  for (Index j = 0; j < observations.size(); ++j) {
    for (Index i = 0; i < variables.size(); ++i) got[j].push_back(piece[i * stride + j]);
    wanted.emplace_back(table.values[observations.begin + j].begin() + 1, table.values[observations.begin + j].end());
  }
  EXPECT_TRUE(same_values(got, wanted));
}

TEST(TableNumbers, RoundAsStrtodDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 50000; ++i) {
    std::string text = std::to_string(random() >> random() % 64);
    if (random() % 4 != 0) text.insert(1 + random() % text.size(), ".0");
    if (random() % 4 == 0) text += fmt::format("e{}", static_cast<int>(random() % 600) - 320);
    const double wanted = std::strtod(text.c_str(), nullptr);
    ASSERT_EQ(table::parse_number(text, {}), wanted) << text;
    const std::string line = text + '\n';
    double scanned = 0;
    ASSERT_EQ(table::scan_number(line.data(), line.data() + line.size(), '.', scanned), &line.back()) << text;
    ASSERT_EQ(scanned, wanted) << text;
  }
  EXPECT_EQ(table::parse_number("1e-999", {}), 0);
  for (const char* text : {"1e", "e5", "0x10", "1_000", "--1", "+-1", "1 2", "1,23.5", "1.2.3"}) {
    EXPECT_FALSE(table::parse_any_number(text)) << text;
  }
}

TEST(TableStream, FollowsAByteOrderMark) {
  const std::u16string text = u"\uFEFFid\ta\tb\r\nS\u00fcd\U0001F600\t1\t2\r\n";
  std::string little;
  std::string big;
  for (const char16_t unit : text) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  for (const std::string& bytes : {little, big, gzipped(little), "\uFEFFid,a,b\nS\u00fcd\U0001F600,1,2\n"s}) {
    expect_table(bytes, {{1, 2}}, {"S\u00fcd\U0001F600"}, {"a", "b"});
  }
  expect_refusal(little + "x", {"UTF-16LE"});
  expect_refusal(little.substr(2), {"not text"});
}

TEST(TableStream, ReadsEveryGzipMemberAndRefusesDamage) {
  const std::string packed = gzipped("1.5,2\n3,") + gzipped("4\n");
  expect_table(packed, {{1.5, 2}, {3, 4}}, {}, {});
  expect_refusal(packed.substr(0, packed.size() - 3), {"cut short"});
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;
  expect_refusal(damaged, {"damaged"});
}

TEST(TableStream, RefusesBgzipWithoutItsEndMarker) {
  const auto member = [](std::string_view text) {
    std::string packed = gzipped(text);
    packed[3] |= 4;
    return packed.insert(10, "\6\0BC\2\0\0\0"s);
  };
  expect_table(member("1.5,2\n") + member("3,4\n") + member(""), {{1.5, 2}, {3, 4}}, {}, {});
  expect_refusal(member("1.5,2\n") + member("3,4\n"), {"bgzip", "cut short"});
}

TEST(TableStream, NamesAnotherFormatAndHowToConvertIt) {
  expect_refusal("PAR1\x15\x04", {"Parquet", "read_parquet('t.csv')"});
  expect_refusal("PK\3\4", {"Excel", "read_excel('t.csv')"});
  expect_refusal(gzipped("##fileformat=VCFv4.2\n#CHROM\tPOS\n"), {"VCF", "plink2 --vcf 't.csv'"});
  expect_refusal(gzipped("X\n\0\0\0\3"s), {"RDS", "readRDS('t.csv')"});
  expect_table("PAR1,1.5,2\nPAR2,3,4\n", {{1.5, 2}, {3, 4}}, {"PAR1", "PAR2"}, {});
}

TEST(TableStream, ReadsAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", repeated("1.5,2\n", 50000)); });
  EXPECT_EQ(read_table(folder.path("pipe"), {})->info().rows, 50000);
}

TEST(TableStream, ReadsFilesAndNamesThoseItCannot) {
  const ScratchFolder folder;
  EXPECT_EQ(values_of(*read_table(folder.write("t.csv", "1.5,2\n"), {})), (Rows{{1.5, 2}}));
  EXPECT_THAT([&] { read_table(folder.path("no.csv"), {}); },
              ThrowsMessage<InputError>(HasSubstr("no.csv: cannot open")));
  EXPECT_THAT([&] { read_table(folder.path(), {}); }, ThrowsMessage<InputError>(HasSubstr("directory")));
}

TEST(TableStream, ReportsTheFirstProblemWhicheverThreadFindsIt) {
  const std::string rows = repeated("g,1.5,2\r\n", 100000);
  expect_refusal("id,a,b\n" + rows + "g,1,first\n" + rows + "g,second,1\n", {"line 100002, column 3", "'first'"},
                 {.host_memory = 32 * mib, .threads = 4});
}

TEST(TableStream, ALastColumnMayBeginLate) {
  const auto table = parse(repeated("1.5,2,\n", 100000) + "1,2,3\n");
  EXPECT_TRUE(same_values({values_of(*table)[0], values_of(*table).back()}, {{1.5, 2, gap}, {1, 2, 3}}));
}

TEST(TableStream, AColumnOfWordsMayNotTurnToNumbers) {
  expect_refusal("id,a,b\n" + repeated("g,1.5,ND\n", 1000) + "g,1,7\n", {"line 1002, column 3", "--na"});
}

TEST(TableLimits, RefuseOversizedInput) {
  const std::string start = "id,a,b\n" + repeated("g,1,2\n", 50000);
  expect_refusal(start + std::string(table::most_field_bytes + 1, 'x') + ",1,2\n", {"line 50002", "limit of 1.0 MiB"});
  const std::string ones = gzipped(std::string(8 * mib, '1'));
  expect_refusal(gzipped(start) + repeated(ones, 20), {"line 50002", "limit of 128.0 MiB"});
  expect_refusal(repeated(ones, 20), {"line 1", "limit of 128.0 MiB"});
  const std::string comments = gzipped(repeated("g," + std::string(512 * kib, ' ') + "1,2\n", 16));
  expect_refusal(gzipped(start) + repeated(comments, 40), {"expands"}, {.threads = 2});
}

TEST(TableLimits, ABudgetThatIsTooSmallGetsTheLeastThatWouldDo) {
  const std::string text = "id,a,b\n" + repeated("a name that is not short,1.5,2\n", 50000);
  try {
    parse(text, {.host_memory = mib, .threads = 2});
    FAIL() << "it was read";
  } catch (const OutOfMemory& error) {
    EXPECT_THAT(error.message(spell_as_flag), HasSubstr("--host-memory " + format_budget(error.bytes_needed())));
    EXPECT_LT(parse(text, {.host_memory = error.bytes_needed(), .threads = 2})->info().held_bytes,
              error.bytes_needed());
    EXPECT_THROW(parse(text, {.host_memory = error.bytes_needed() - 1, .threads = 2}), OutOfMemory);
  }
}

TEST(TableLimits, ATableTooWideForTheBudgetIsRefusedUnparsedWithABudgetThatWouldDo) {
  constexpr Index columns = 100000;
  const std::string rows = repeated("g" + repeated(",1.5", columns) + "\n", 3);
  for (const std::string& text : {rows, "id" + repeated(",a sample with a long name", columns) + "\n" + rows}) {
    for (const Index budget : {mib, 5 * mib / 2}) {
      try {
        // Parsing would find the word, but a line's values alone take more than the budget leaves.
        parse(text + "g,word" + repeated(",1", columns - 1), {.host_memory = budget});
        ADD_FAILURE() << "it was read";
      } catch (const OutOfMemory& error) {
        EXPECT_EQ(parse(text, {.host_memory = error.bytes_needed()})->info().columns, columns);
      }
    }
  }
}

TEST(TableLimits, KeepsTensOfThousandsOfColumnsByName) {
  TableOptions options;
  std::string header = "id";
  for (int column = 0; column < 40000; ++column) {
    header += fmt::format(",s{}", column);
    if (column % 2 == 1) options.keep.push_back(fmt::format("s{}", column));
  }
  EXPECT_EQ(parse(header + "\ng" + repeated(",1.5", 40000), options)->info().observation_names, options.keep);
  options.keep = {"s3999*", "s123*5", "*9998"};
  EXPECT_EQ(parse(header + "\ng" + repeated(",1.5", 40000), options)->info().columns, 11 + 11 + 3);
}

TEST(TableLimits, CanBeInterrupted) {
  EXPECT_THROW(parse(repeated("1.5,2\n", 200000), {.interrupted = [] { return true; }}), Interrupted);
}

}  // namespace
}  // namespace corr::testing
