#include <fmt/core.h>

#include "formats/table/table_support.hpp"

namespace corr::testing {
namespace {

using ::testing::ElementsAre;

TEST(TableLayout, ReadsALabelledTableHoweverItIsSaved) {
  for (const char* text : {
           "gene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n",
           ",a,b,c\r\ng1,1.5,2,-3\r\ng2,4,0.25,6",
           "gene\ta\tb\tc\rg1\t1.5\t2\t-3\rg2\t4\t0.25\t6\r",
           "gene|a|b|c\r\r\ng1|1.5|2|-3\ng2|4|0.25|6\r\n\n\n",
           "\"a\" \"b\" \"c\"\n\"g1\" 1.5 2 -3\n\"g2\" 4 0.25 6\n",
           "a\tb\tc\ng1\t1.5\t2\t-3\ng2\t4\t0.25\t6\n",
           "a,b,c,\ng1,1.5,2,-3,\ng2,4,0.25,6,\n",
           "\"\";\"a\";\"b\";\"c\"\n\"g1\";1,5;2;-3\n\"g2\";4;0,25;6\n",
           "gene a b c\ng1 1,5 2 -3\ng2 4 0,25 6\n",
           "       a     b  c \ng1   1.5  2.00 -3 \n g2  4.0\t0.25  6 \n",
           "gene, a , b, c\n g1 , +1.5 , 2., -3E0\ng2, \"4\" , .25, 0.6e+1\n",
           "gene,\ta,\tb,\tc\ng1,\t1.5,\t2,\t-3\ng2,\t4,\t0.25,\t6\n",
           "\"gene\",\"a\",\"b\",\"c\"\n\"g1\",\"1,5\",\"2\",\"\u22123\"\n\"g2\",\"4\",\"0,25\",\"6\"\n",
           "gene,a,b,c,\ng1,1.5,2,-3,\ng2,4,0.25,6,\n",
           "gene,a,b,c\ng1,1.5,2,-3,\ng2,4,0.25,6,\n",
           "gene,a,b,c,,\ng1,1.5,2,-3\ng2,4,0.25,6\n",
           "gene,a,b,c\n,,,\ng1,1.5,2,-3\n  \n,,,\ng2,4,0.25,6\n,,,\n",
           "sep=;\ngene;a;b;c\ng1;1.5;2;-3\ng2;4;0.25;6\n",
           "# one\n# two, \"three\ngene,a,b,c\ng1,1.5,2,-3\n# four\ng2,4,0.25,6\n#end\n",
           "#gene\ta\tb\tc\ng1\t1.5\t2\t-3\ng2\t4\t0.25\t6\n",
           "Title,,,\nYear,2024,,\n,,,\ngene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n",
           "Yields, by plot, in tons\ngene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n",
           "Yields of four plots\n\ngene a b c\ng1 1.5 2 -3\ng2 4 0.25 6\n",
           ",Group,,\ngene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n",
           "gene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\nTotal,5.5,2.25,3\n",
           "gene,a,note,b,c,seen\ng1,1.5,fine,2,-3,2024-01-30\ng2,4,see 3,0.25,6,2024-01-31\n",
           "a,b,c,gene\n1.5,2,-3,g1\n4,0.25,6,g2\n",
       }) {
    expect_table(text, values, genes, samples);
    expect_table(text, transposed, samples, genes, by_columns);
  }
}

TEST(TableLayout, ReadsTablesWithoutAHeaderOrNames) {
  for (const char* text :
       {"1.5,2,-3\n4,0.25,6\n", "1.5e+00 2.0e+00 -3.0e+00\n4.0e+00 2.5e-01 6.0e+00\n", "1,5;2;-3\n4;0,25;6\n",
        "1.5\t2\t-3\t\n4\t0.25\t6\t\n", "My title\n\n1.5 2 -3\n4 0.25 6\n", "# made today\n1.5 2 -3\n4 0.25 6\n"}) {
    expect_table(text, values, {}, {});
  }
  expect_table("g1,1.5,2,-3\ng2,4,0.25,6\n", values, genes, {});
  expect_table("#1,1.5,2,-3\n#2,4,0.25,6\n", values, {"#1", "#2"}, {});
  expect_table("1,2,3\n", {{1, 2, 3}}, {}, {});
  expect_table("a,b,c\n1.5,2,-3\n4,0.25,6\n", transposed, samples, {}, by_columns);
  expect_table("# a b c\n1.5 2 -3\n4 0.25 6\n", transposed, samples, {}, by_columns);
  expect_table("body weight\n1.5\n\"\"\n4\n", {{1.5, gap, 4}}, {"body weight"}, {}, by_columns);
}

TEST(TableLayout, NamesMayLookLikeNumbersOrMissingValues) {
  const Names years{"2001", "2002", "2003"};
  for (const char* header : {",2001,2002,2003", "country,2001,2002,2003", "crop,2001,2002,2003", "2001,2002,2003"}) {
    expect_table(header + std::string("\nNA,1.5,2,-3\nUS,4,0.25,6\n"), values, {"NA", "US"}, years);
  }
  expect_table("Yields,,,\nSource,survey,,\ncrop,2001,2002,2003\ng1,1.5,2,-3\ng2,4,0.25,6\n", values, genes, years);
  expect_table(",2001,2002,2003\n007,1.5,2,-3\n1e5,4,0.25,6\n", values, {"007", "1e5"}, years);
  expect_table(",0,1,2\n0,1.5,2,-3\n1,4,0.25,6\n", values, {"0", "1"}, {"0", "1", "2"});
  expect_table(",7,3,5\n20,1.5,2,-3\n10,4,0.25,6\n", values, {"20", "10"}, {"7", "3", "5"});
  expect_table("\"7\" \"3\" \"5\"\n\"20\" 1.5 2 -3\n\"10\" 4 0.25 6\n", values, {"20", "10"}, {"7", "3", "5"});
  expect_table("gene,NA,null,c\nnan,1.5,2,-3\n#2,4,0.25,6\n", values, {"nan", "#2"}, {"NA", "null", "c"});
  expect_table("0,1,2\n1.5,2.5,0.5\n", {{1.5, 2.5, 0.5}}, {}, {"0", "1", "2"});
}

TEST(TableLayout, AQuoteOpensAFieldOnlyAtItsStart) {
  expect_table("id,a,b\n5\" x,1,2\n\"p,\"\"q\"\"\r\nr\",3,4\n\"s\" t,5,6\n\"u\\\" v\",7,8\n",
               {{1, 2}, {3, 4}, {5, 6}, {7, 8}}, {"5\" x", "p,\"q\"\r\nr", "\"s\" t", "u\" v"}, {"a", "b"});
  expect_refusal("id,a,b\n\"g1,1,2\ng2,3,4\n", {"line 2, column 1", "quote"});
  expect_refusal("id,a,b\n\"g1,1,2\n\"g2,3,4\ng3,5,6\n", {"line 2", "quote"});
}

TEST(TableLayout, ABackslashBeforeADoubledQuoteIsABackslash) {
  expect_table(
      "id,a,b\n"
      R"("a\""b",1,2)"
      "\n"
      R"("c\""",3,4)"
      "\n"
      R"("d\"",e",5,6)"
      "\n"
      R"("5\"",7,8)"
      "\n"
      R"("f\",9,0)",
      {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 0}}, {R"(a\"b)", R"(c\")", R"(d\",e)", "5\"", "f\\"}, {"a", "b"});
}

TEST(TableLayout, ReadsNumbersAsSpreadsheetsShowThem) {
  expect_table("day,a,b,c\nmon, $21.50,\"$1,210.5\",0.70%\ntue,-$3,($2.25),-1.68 %\n",
               {{21.5, 1210.5, 0.007}, {-3, -2.25, -0.0168}}, {"mon", "tue"}, samples);
  expect_table("id;a;b;c\ng1;1,5 €;2K;1,1M\ng2;£4;0,25k;3B\n", {{1.5, 2e3, 1.1e6}, {4, 250, 3e9}}, genes, samples);
  expect_table("id,a,b,c\ng1,\xA3 1.5,CA$2,(300%)\ng2,\xA3 4,CA$0.25,600%\n", values, genes, samples);
  expect_table("id,a,b\ng1,\"$1,200\",$5\ng2,$900,\"$3,400\"\n", {{1200, 5}, {900, 3400}}, genes, {"a", "b"});
  expect_table("a,b\n1.5M,2M\n4M,0.25M\n", {{1.5e6, 4e6}, {2e6, 0.25e6}}, {"a", "b"}, {}, by_columns);
  expect_table("$1,5%\n$2,6%\n", {{1, 0.05}, {2, 0.06}}, {}, {});
  expect_table("Vol.,b\n29.5K,1\n1.1M,2\n", {{29500, 1.1e6}, {1, 2}}, {"Vol.", "b"}, {}, by_columns);
  EXPECT_EQ(values_of(*parse("id\ta\n" + repeated("g\t999.5\n", 300) + "h\t1,000.5\n")).back()[0], 1000.5);
  for (const std::string cell : {"5 K", "(5)", "$", "--$5", "5%%", "1e3K"}) {
    expect_refusal("id,a,b\ng1,1,2\ng2,3," + cell + "\n", {"line 3, column 3"});
  }
}

TEST(TableLayout, NamesMayLookLikeAmounts) {
  expect_table("well,1M,3M,6M\n1B,1.5,2,-3\n2B,4,0.25,6\n", values, {"1B", "2B"}, {"1M", "3M", "6M"});
  expect_table(",2.5%,50%,97.5%\ng1,1.5,2,-3\ng2,4,0.25,6\n", values, genes, {"2.5%", "50%", "97.5%"});
  expect_table("id,1M,3M\ng1,1%,2%\ng2,3%,4%\n", {{0.01, 0.02}, {0.03, 0.04}}, genes, {"1M", "3M"});
}

TEST(TableLayout, KnowsTheSpellingsOfMissing) {
  for (const std::string spelling :
       {"", " ", "NA", "nan", "-NaN", "N/a", "#N/A", "NULL", "None", "<NA>", ".", "-Inf"}) {
    expect_table(fmt::format("id,a,b\ng1,{0},2\ng2,3,{0}\n", spelling), {{gap, 2}, {3, gap}}, genes, {"a", "b"});
  }
  expect_table("1.5,2,\n3,4,5\n", {{1.5, 2, gap}, {3, 4, 5}}, {}, {});
  expect_table(",2.5,1\n3.5,4,5\n", {{gap, 2.5, 1}, {3.5, 4, 5}}, {}, {});
  expect_table("id,a,b\ng1,1,\ng2,3,\n", {{1, gap}, {3, gap}}, genes, {"a", "b"});
  expect_table("id,a,b\ng1,-999.0,2\ng2,3,ND\n", {{gap, 2}, {3, gap}}, genes, {"a", "b"}, {.na = {"nd", "-999"}});
}

TEST(TableLayout, AsksWhichWayTheVariablesRun) {
  expect_refusal("a,b,c\n1.5,2,-3\n4,0.25,6\n", {"--by"});
  expect_refusal(",a,b\n0,1.5,2\n1,4,0.25\n", {"--by"});
  for (const std::string date : {"2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "\"Jan 31, 2024\"",
                                 "2024-01", "2024Q1", "2024-01-31T09:30:00Z", "2024-01-31 09:30:00-05:00", "09:30"}) {
    expect_refusal(fmt::format("when,a,b\n{0},1,2\n{0},3,4\n", date), {"--by", "dates"});
  }
  expect_table("a,b,c\n1.5,2,-3\n4,0.25,6\n", values, {}, samples, by_rows);
  expect_table("gene,a,b,c\nDEC1,1.5,2,-3\nSEPT2,4,0.25,6\n", values, {"DEC1", "SEPT2"}, samples);
}

TEST(TableLayout, OneRowOrOneColumnMayBeAVector) {
  const TableOptions vector{.vector_allowed = true};
  const Rows one{values[0]};
  for (const char* text : {"1.5\n2\n-3\n", "1.5 2 -3\n"}) expect_table(text, one, {}, {}, vector);
  expect_table("w\n1.5\n2\n-3\n", one, {"w"}, {}, vector);
  expect_table("a,b,c\n1.5,2,-3\n", one, {}, samples, vector);
  expect_table("id,w\na,1.5\nb,2\nc,-3\n", one, {"w"}, samples, vector);
  expect_table("1.5\n2\n", {{1.5}, {2}}, {}, {}, {.by = VariablesIn::rows, .vector_allowed = true});
  expect_refusal("a,b,c\n1.5,2,-3\n4,0.25,6\n", {"--by"}, vector);
}

TEST(TableLayout, AsksWhetherNumbersAreNames) {
  const char* const ids = "entrez,a,b\n7157,1.5,2.5\n672,4.5,0.25\n1956,0.5,1.5\n";
  expect_refusal(ids, {"--row-labels", "--by"});
  expect_refusal(ids, {"--row-labels", "7157"}, by_columns);
  expect_refusal("1,1.5,2.5\n2,4.5,0.25\n3,0.5,1.5\n# end\n", {"--row-labels"});
  expect_table(ids, {{1.5, 2.5}, {4.5, 0.25}, {0.5, 1.5}}, {"7157", "672", "1956"}, {"a", "b"}, {.row_labels = "yes"});
  expect_table(ids, {{7157, 672, 1956}, {1.5, 4.5, 0.5}}, {"entrez", "a"}, {},
               {.by = VariablesIn::columns, .row_labels = "no", .drop = {"b"}});

  const char* const doses = "drug,10,5,20\nx,1.5,2.5,0.5\n";
  expect_refusal(doses, {"line 1", "--header"});
  expect_table(doses, {{1.5, 2.5, 0.5}}, {"x"}, {"10", "5", "20"}, {.header = true});
  expect_table(doses, {{10, 5, 20}, {1.5, 2.5, 0.5}}, {"drug", "x"}, {}, {.header = false});
}

TEST(TableLayout, AsksAboutIdsBesideTheRowNamesAndIdsThatRepeat) {
  const char* const indexed = ",gene,a,b,c\n0,7157,1.5,2,-3\n1,672,4,0.25,6\n";
  expect_refusal(indexed, {"column 2 ('gene')", "--row-labels gene"}, by_rows);
  expect_table(indexed, values, {"7157", "672"}, samples, {.row_labels = "gene"});
  const char* const annotated = "symbol,entrez_id,a,b,c\ng1,7157,1.5,2,-3\ng2,672,4,0.25,6\n";
  expect_refusal(annotated, {"--drop entrez_id"});
  expect_table(annotated, values, genes, samples, {.drop = {"entrez_id"}});
  EXPECT_EQ(parse(annotated, {.keep = {"*"}})->info().columns, 4);
  expect_refusal("locus,a,b\n7157,1.5,2.5\n672,4.5,0.25\n672,0.5,1.5\n1956,0.5,3.5\n", {"--row-labels"}, by_rows);
}

TEST(TableLayout, AsksWhetherALineOfNumbersIsTheHeader) {
  for (const char* text : {
           "strain,0,2,4,8\nA,1,20,45,98\nB,2,30,50,90\n",
           "stock,20200103,20200102,20200101\nacme,3,2,5\n",
           "drug,0.1,1,10,100\naspirin,98,80,45,10\ncaffeine,99,90,70,60\n",
           "OTU,205,101,330\nOTU_1,5,0,3\nOTU_2,0,7,1\n",
           ",0.5,1.0,1.5\n0.1,3.5,2.5,1.5\n0.2,1.5,4.5,0.5\n",
       }) {
    expect_refusal(text, {"line 1", "--header"});
  }
  expect_table("a,1,2,3,4\nb,4,3,2,1\nc,1,3,2,4\n", {{1, 2, 3, 4}, {4, 3, 2, 1}, {1, 3, 2, 4}}, {"a", "b", "c"}, {});
}

TEST(TableLayout, TellsATitleFromAHeader) {
  const Rows counts{{10, 25, 3, 4}, {7, 1, 9, 2}};
  expect_table("Gene expression data\n\n10 25 3 4\n7 1 9 2\n", counts, {}, {});
  const char* const doubtful = "Gene expression data\n10 25 3 4\n7 1 9 2\n";
  expect_refusal(doubtful, {"--skip-lines 1", "--row-labels yes"});
  expect_table(doubtful, counts, {}, {}, {.skip_lines = 1});
  expect_table("a b c\n0.5 1.5 2 -3\n-1 4 0.25 6\n", values, {"0.5", "-1"}, samples,
               {.header = true, .row_labels = "yes"});
  expect_refusal("Yields, by plot, in tons, dry\ngene,a,b,c\ng1,1.5,2,-3\ng2,4,0.25,6\n", {"line 2", "--skip-lines 1"});
}

TEST(TableLayout, TakesNeitherFailedValuesForNamesNorNamesForComments) {
  expect_refusal("treated,a,b\nTRUE,1,2\nFALSE,3,4\n", {"'TRUE'", "--row-labels"}, by_columns);
  expect_refusal("lead,a,b\nND,1,2\nND,3,4\n0.5,5,7\n", {"'ND'", "--na"}, by_columns);
  expect_table("#1 1.5 2 -3\n#2 4 0.25 6\n", values, {"#1", "#2"}, {});
  expect_table("#1,1.5,2,NA\n#2,4,0.25,6\n", {{1.5, 2, gap}, {4, 0.25, 6}}, {"#1", "#2"}, {});
}

TEST(TableLayout, AsksAboutACommaThatFirstAppearsFarDown) {
  std::string text = "id;a;b\n";
  for (int row = 0; row < 300; ++row) text += fmt::format("g{0};{0};7\n", row);
  expect_refusal(text + "h;1,200;7\n", {"line 302", "--decimal"});
  EXPECT_EQ(values_of(*parse(text + "h;0,5;7\n")).back()[0], 0.5);
}

TEST(TableLayout, AsksWhatACommaInANumberMeans) {
  for (const char* text : {"id\ta\tb\ng1\t1,200\t7\n", "id;a;b\ng1;1,200;7\n", "id,a,b\ng1,\"1,200\",7\n"}) {
    expect_refusal(text, {"line 2, column 2", "1,200", "--decimal"});
    expect_table(text, {{1200, 7}}, {"g1"}, {"a", "b"}, {.decimal = "."});
    expect_table(text, {{1.2, 7}}, {"g1"}, {"a", "b"}, {.decimal = ","});
  }
  expect_refusal("id;a;b\ng1;1.200;7\n", {"--decimal"});
  expect_refusal("id\ta\tb\ng1\t2.500\t7\ng2\t15\t3\n", {"--decimal"});
  expect_table("id\ta\tb\ng1\t2.500\t7\ng2\t1.250\t3\n", {{2.5, 7}, {1.25, 3}}, genes, {"a", "b"});
  expect_refusal("id;a;b\ng1;1.5;2,5\n", {"--decimal"});
  expect_table("id;a;b\ng1;1,200;0,5\n", {{1.2, 0.5}}, {"g1"}, {"a", "b"});
  expect_table("id;a;b\ng1;1.200;1.234,5\n", {{1200, 1234.5}}, {"g1"}, {"a", "b"});
  expect_table("id;a;b\ng1;1\u00a0200;0,5\n", {{1200, 0.5}}, {"g1"}, {"a", "b"});
}

TEST(TableLayout, RefusesStrayWordsAndRaggedLinesWithTheirPlace) {
  expect_refusal("gene,a,b\ng1,1,2\r\n\ng2,oops,4\n", {"line 4, column 2 ('a')", "'oops'"});
  expect_refusal("gene,a,b\n\"g\n1\",1,2\ng2,3,4x\n", {"line 4, column 3", "'4x'"});
  expect_refusal("1,oops,3\n4,5,6\n", {"line 1, column 2", "'oops'"});
  expect_refusal("a,b\n1.5,2\noops,3\n2.5,1\n", {"line 3, column 1", "'oops'"}, by_columns);
  expect_refusal("a,b\n<12,2\n<15,3\n", {"line 2, column 1", "'<12'"}, by_columns);
  expect_refusal("#DIV/0!,2,3\n4,5,6\n7,8,9\n", {"line 1, column 1", "'#DIV/0!'"});
  expect_refusal("gene,a,b\ng1,1,12 kg\ng2,2,15 kg\n", {"line 2, column 3", "'12 kg'"});
  expect_refusal("gene,a,b\ng1,1,1e999\n", {"'1e999'"});
  expect_refusal("gene,a,b\ng1,1,\x1b[31m\xff\ng2,1,2\n", {"'\\x1b[31m\\xff'"});
  expect_refusal("gene,a,b\nTP53,ND,ND\nMYC,1,2\n", {"line 2", "'ND'"});
  expect_refusal("gene,a,b\ng1,1,2\ng2,3\n", {"line 3", "'g2,3'", "2 fields"});
  expect_refusal("gene,a,b\ng1,1\ng2,3,4\n", {"line 2", "'g1,1'"});
  expect_refusal("gene,a,b\ng1,1,2,5\ng2,3,4\n", {"line 2, column 4", "4 fields"});
  expect_refusal("gene,a,b\ng1,1,2\ng2,3,4,5\n", {"line 3, column 4"});
  expect_refusal("1,2\n3,4,5\n6,7,8\n", {"line 2"});
  expect_refusal("g1,1\ng2,4,5\ng3,7,8\n", {"line 2"});
  expect_refusal("a,b\n1,5,2,5\n3,5,4,5\n", {"line 2"}, by_columns);
  for (const char* empty : {"", "\n\n", "# note\n", "gene,a,b\n"}) expect_refusal(empty, {"no rows"});
}

TEST(TableLayout, ChoosesColumns) {
  const char* const text = "n,gene,note,a,b,c,x1,x2\n1,g1,hi,1.5,2,-3,0,0\n2,g2,ho,4,0.25,6,0,0\n";
  expect_table(text, values, genes, samples, {.drop = {"n*", "x*"}});
  expect_table(text, values, genes, samples, {.row_labels = "gene", .keep = {"c", "a", "b"}});
  expect_table(text, values, genes, samples, {.row_labels = "2", .drop = {"*1", "x2", "n", "note"}});
  expect_table("1.5,9,2,-3\n4,9,0.25,6\n", values, {}, {}, {.drop = {"2"}});
  expect_table(",gene,a,b,c\n0,g1,1.5,2,-3\n1,g2,4,0.25,6\n", values, genes, samples, {.row_labels = "gene"});
  expect_refusal(text, {"'zz'", "--keep"}, {.row_labels = "gene", .keep = {"a", "zz"}});
  expect_refusal(text, {"'zz'", "--row-labels"}, {.row_labels = "zz"});
  expect_refusal(text, {"no column of values"}, {.row_labels = "gene", .drop = {"*"}});
  EXPECT_THAT(parse(text, {.row_labels = "gene", .keep = {"a", "zz"}, .allow_unmatched = true})->unmatched(),
              ElementsAre("zz"));
}

TEST(TableLayout, FollowsTheDialectFlags) {
  expect_table("1:2:3\n9\nid:a:b:c\ng1:1.5:2:-3\ng2:4:0.25:6\n", values, genes, samples,
               {.delimiter = ":", .skip_lines = 2});
  EXPECT_THROW(parse("1,2\n", {.delimiter = "ab"}), UsageError);
  EXPECT_THROW(parse("1,2\n", {.decimal = ";"}), UsageError);
}

TEST(TableLayout, KeepsARowCalledTotalThatIsNoSum) {
  expect_table("id,a,b\nx,1,2\ny,3,4\nTotal,9,6\n", {{1, 2}, {3, 4}, {9, 6}}, {"x", "y", "Total"}, {"a", "b"});
}

}  // namespace
}  // namespace corr::testing
