#include <fmt/core.h>

#include "core/bytes.hpp"
#include "formats/table/table_support.hpp"

namespace corr::testing {
namespace {

using ::testing::HasSubstr;

const std::string plain = "gene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n";

TEST(TableRows, ACommentIsNoRowEvenIfItParses) {
  expect_table("gene,a,b,c\n# g0,9,9,9\ng1,1.5,2,-3\n# g3,9,9,9\ng2,4,0.25,6\n", values, genes, samples);
}

TEST(TableRows, BareSeparatorsAmongNamelessObservationsAreAMissingOne) {
  expect_table("a,b\n,\n1.5,2\n,\n\n3,4\n,\n,\n", {{gap, 1.5, gap, 3}, {gap, 2, gap, 4}}, {"a", "b"}, {}, by_columns);
  expect_table("1.5,2\n,\n3,4\n", {{1.5, 2}, {3, 4}}, {}, {});
}

TEST(TableRows, EndAtAFooterOrASecondTable) {
  const std::pair<const char*, int> endings[] = {
      {"END\n", 4},
      {"Source: survey, 2020\nRevised\n", 4},
      {"\nCopyright 2024 Someone\n", 5},
      {",,,\n,,,\nData from a database,,,\nUpdated: today,,,\n", 6},
      {"Source: survey,,,\n", 4},
      {"gene,a,b,c\ng3,7,8,9\n", 4},
      {"Annual\ngene,x,y,z\ng3,7,8,9\n", 4},
      {"\nid,x,y,z\ng3,7,8,9\n", 5},
      {",,,\nAnnual,,,\n,x,y,z\ng3,7,8,9\n", 5},
      {"\nWider\nid,v,w,x,y,z\nh1,1,2,3,4,5\nh2,1,2,3,4,5\nh3,1,2,3,4,5\nh4,1,2,3,4,5\n", 5},
  };
  for (const auto& [rest, line] : endings) {
    expect_table(plain + rest, values, genes, samples);
    EXPECT_THAT(warnings_of(plain + rest), HasSubstr(fmt::format("ends above line {},", line))) << rest;
  }
  expect_table("a b c\n1.5 2 -3\n4 0.25 6\n\nData of the year 2020\n", transposed, samples, {}, by_columns);
  expect_table("a,b,c\n1.5,2,-3\n4,0.25,6\n,,\nSource: survey,,\n", transposed, samples, {}, by_columns);
  expect_table(" 1950 1951\n 1950 1.5 2 -3\n 1951 4 0.25 6\n -99.99\n An index\n", values, {"1950", "1951"}, {},
               {.row_labels = "yes"});
  const char* const geo = "!series_matrix_table_begin\nID_REF\ta\tb\n7\t1\t2\n!series_matrix_table_end\n8\t1\t2\n";
  expect_table(geo, {{1, 2}}, {"7"}, {"a", "b"});
  EXPECT_THAT(warnings_of(geo), HasSubstr("line 5"));
}

TEST(TableRows, StatisticsBelowTheObservationsAreAFooter) {
  const std::string dated = "day,a,b,c\n2024-01-02,1.5,2,-3\n2024-01-03,4,0.25,6\n";
  for (const char* rest : {"Sharpe ratio,1,2,3\n", "EOF,,,\n", "(c) 2024 Someone,,,\n"}) {
    expect_table(dated + rest, transposed, samples, {"2024-01-02", "2024-01-03"}, by_columns);
    EXPECT_THAT(warnings_of(dated + rest, by_columns), HasSubstr("ends above line 4,")) << rest;
  }
  expect_table(plain + ",,,\nMean,2.75,1.1,1.5\nStd. dev.,2,1,6\n", transposed, samples, genes, by_columns);
  // MAX is a gene, and Max a name.
  EXPECT_EQ(parse(plain + "Max,1,2,3\n", by_columns)->info().columns, 3);
  EXPECT_EQ(parse(plain + "\nMAX,1,2,3\n")->info().rows, 3);
  EXPECT_EQ(parse(dated + "holiday,1,2,3\n2024-01-05,3,2,1\n", by_columns)->info().columns, 4);
}

TEST(TableRows, TheAdviceReadsTheSecondTable) {
  const std::string text = "gene,x,y\nh1,1,2\nh2,3,4\n\nAnnual\ngene,a,b\ng1,1.5,2\n";
  EXPECT_THAT(warnings_of(text), HasSubstr("--skip-lines 5"));
  expect_table(text, {{1.5, 2}}, {"g1"}, {"a", "b"}, {.skip_lines = 5});
}

TEST(TableRows, NeitherABlockOfSettingsNorACommentEndsTheTable) {
  EXPECT_EQ(parse("setting,least,most\nx,1,2\ny,3,4\n\ngene,a,b,c,d\n" + repeated("g,1.5,2,3,4\n", 100))->info().rows,
            100);
  expect_table("gene,note,a,b,c\ng1,fine,1.5,2,-3\n#checked\ng2,poor,4,0.25,6\n", values, genes, samples);
}

TEST(TableRows, ADamagedRowIsNoEnding) {
  for (const char* rest : {"g3,oops,bad,worse\n", "g3,oops,,\n", "g3,NA\n", "\ng3,ND,ND,ND\ng4,1,2,3\n",
                           "\ng3,oops,1,2\n", "stray\ng4,1,2,3\n", "2024-01-05\n"}) {
    expect_refusal(plain + rest, {"line "});
  }
  expect_table(plain + "g3,,,\n", {values[0], values[1], {gap, gap, gap}}, {"g1", "g2", "g3"}, samples);
  EXPECT_EQ(warnings_of(plain + "\n,,,\n# end\n"), "");
}

TEST(TableRows, EndAtTheSameLineWhereverABlockEnds) {
  // This budget makes blocks of 16 KiB, which is 2,048 of these rows.
  const TableOptions options{.host_memory = 4 * mib, .threads = 4};
  for (Index rows = 2040; rows < 2056; ++rows) {
    const std::string first = "id,a,b\n" + repeated("g,1.5,2\n", rows);
    const std::string second = repeated("h,3.5,4\n", 5000);
    const auto around = [&](const char* middle) { return fmt::format("{}{}{}", first, middle, second); };
    EXPECT_EQ(parse(around(",,\nAnnual,,\nid,x,y\n"), options)->info().rows, rows);
    EXPECT_EQ(parse(around("\nAnnual\n"), options)->info().rows, rows);
    expect_refusal(around("stray\n"), {fmt::format("line {},", rows + 2)}, options);
  }
}

TEST(TableHeaders, SeveralLevelsJoin) {
  const std::string rows = "2024-01-02,1.5,2,-3\n2024-01-03,4,0.25,6\n";
  const std::pair<const char*, Names> headers[] = {
      {"Price,Close,Close,High\nTicker,A,B,A\nDate,,,\n", {"Close A", "Close B", "High A"}},
      {",Close,Close,High\n,A,B,A\n", {"Close A", "Close B", "High A"}},
      {"Price,Close,High,Low\nTicker,A,A,A\nDate,,,\n", {"Close A", "High A", "Low A"}},
      {",wt,,ko\nday,r1,r2,r1\n", {"wt r1", "wt r2", "ko r1"}},
      {"drug,x,x,y\ndose,1,2,1\nDate,,,\n", {"x 1", "x 2", "y 1"}},
      {",x,x,x\n,p,p,q\n,a,b,a\n", {"x p a", "x p b", "x q a"}},
      {"#day,WSPD,GST,PRES\n#utc,m/s,m/s,hPa\n", {"WSPD m/s", "GST m/s", "PRES hPa"}},
  };
  for (const auto& [header, names] : headers) {
    expect_table(header + rows, transposed, names, {"2024-01-02", "2024-01-03"}, by_columns);
    EXPECT_EQ(warnings_of(header + rows, by_columns), "");
  }
}

TEST(TableHeaders, ALevelThatCouldBeARowJoinsWithAWarning) {
  const char* const text = "gene,a,b,c\nunit,kg,kg,kg\ng1,1.5,2,-3\ng2,4,0.25,6\n";
  expect_table(text, values, genes, {"a kg", "b kg", "c kg"});
  EXPECT_THAT(warnings_of(text), HasSubstr("lines 1 to 2"));
  expect_refusal("a,b\nND,ND\n1.5,2\n", {"line 2"}, by_columns);
  expect_table("Hybridization REF,a,b,c\ngene_id,n,n,n\ng1,1.5,2,-3\ng2,4,0.25,6\n", values, genes,
               {"a n", "b n", "c n"});
}

TEST(TableHeaders, ALevelMayHoldNumbers) {
  const std::string rows = "2024-01-02,1.5,2,-3\n2024-01-03,4,0.25,6\n";
  const Names days{"2024-01-02", "2024-01-03"};
  const std::string replicates = "group,wt,wt,ko\nreplicate,1,2,1\n" + rows;
  expect_table(replicates, transposed, {"wt 1", "wt 2", "ko 1"}, days, by_columns);
  EXPECT_THAT(warnings_of(replicates, by_columns), HasSubstr("lines 1 to 2"));
  expect_table("time,a,b,c\nUTC,hPa,1,mm\n" + rows, transposed, {"a hPa", "b 1", "c mm"}, days, by_columns);
  expect_table(",wt,wt,ko\n,1,2,1\ng1,1.5,2,-3\ng2,4,0.25,6\n", values, genes, {"wt 1", "wt 2", "ko 1"});
  EXPECT_EQ(parse("day,a,b,c\nbaseline,1,1,1\n" + rows, by_columns)->info().columns, 3);
  EXPECT_EQ(parse("gene,wt,wt,ko\nACTB,1,2,1\ng1,1,2,3\ng2,4,5,6\n")->info().rows, 3);
}

}  // namespace
}  // namespace corr::testing
