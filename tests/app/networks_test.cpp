#include <zlib.h>

#include <nlohmann/json.hpp>

#include "app/program.hpp"

namespace corr::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Correlations that no arithmetic rounds: a and b have 0.25, a and c -1, b and c -0.25, and d is constant.
class Networks : public ProgramTest {
 protected:
  Networks() {
    folder.write("s.csv",
                 "name,s1,s2,s3,s4,s5\n"
                 "a,1,1,-1,-1,0\nb,1,0,1,-1,-1\nc,-1,-1,1,1,0\nd,2,2,2,2,2\n");
  }
  std::string output_of(const std::string& flags) const {
    return succeed("-i s.csv -o - --validate full " + flags).out;
  }
};

TEST_F(Networks, FieldsComeInTheOrderGiven) {
  EXPECT_EQ(output_of("--threshold 0.9 --fields r2,col,row"), "r2\tcol\trow\n1\tc\ta\n");
  succeed("-i s.csv -o /dev/null --top-k 1");
  succeed("-i s.csv -o e.npy --max-p 0.01 --fields col,r2 --validate");
  EXPECT_THAT(folder.read("e.npy"), AllOf(HasSubstr("[('col', '<i8'), ('r2', '<f4')]"), HasSubstr("(1,)")));
}

TEST_F(Networks, ASummaryHasALineForEachVariable) {
  EXPECT_EQ(output_of("--summary mean,degree,strength --threshold 0.2 --sign positive"),
            "variable\tmean\tdegree\tstrength\na\t-0.375\t1\t0.25\nb\t0\t1\t0.25\nc\t-0.625\t0\t0\nd\tNaN\t0\t0\n");
  succeed("-i s.csv -o s.npy --summary rms,mean-z --validate");
  EXPECT_THAT(folder.read("s.npy"), AllOf(HasSubstr("'<f8'"), HasSubstr("(4, 2)")));
}

TEST_F(Networks, ADensityReportsItsCut) {
  EXPECT_EQ(output_of("--density 0.6 --fields row,col --report r.json"), "row\tcol\na\tb\na\tc\n");
  EXPECT_EQ(nlohmann::json::parse(folder.read("r.json")).at("cut"), 0.25);
}

TEST_F(Networks, MatrixMarketFilesCountTheirEntriesGzippedOrNot) {
  const std::string expected =
      "%%MatrixMarket matrix coordinate real symmetric\n4 4                   2\n2 1 0.25\n3 2 -0.25\n";
  succeed("-i s.csv --within 1 -o e.mtx --validate");
  EXPECT_EQ(folder.read("e.mtx"), expected);
  succeed("-i s.csv --within 1 -o e.mtx.gz");
  std::string unpacked(200, '\0');
  gzFile file = gzopen(folder.path("e.mtx.gz").c_str(), "r");
  unpacked.resize(std::max(gzread(file, unpacked.data(), unpacked.size()), 0));
  EXPECT_EQ(gzclose(file), Z_OK);
  EXPECT_EQ(unpacked, expected);
  succeed("-i s.csv --top-k 1 --fields row,col -o e.mtx");
  EXPECT_THAT(folder.read("e.mtx"), AllOf(HasSubstr("pattern general"), HasSubstr(" 3\n1 3\n2 1\n3 1\n")));
}

TEST_F(Networks, WhatMakesNoSenseIsRefusedByName) {
  for (const auto& [flags, cause] : std::vector<std::pair<std::string, std::string>>{
           {"-o e.tsv --density 0", "--density"},
           {"-o e.tsv --max-p 0.1 --method cosine", "no p-values"},
           {"-o e.tsv --within 3km", "250kb"},
           {"-o e.tsv --within 3kb", "no positions"},
           {"-o e.tsv --fields r", "selects nothing"},
           {"-o e.tsv --top-k 1 --fields q", "--fdr"},
           {"-o e.tsv --top-k 1 --fields r,r", "twice"},
           {"-o e.tsv --threshold -0.5", "--sign"},
           {"-o e.mtx --top-k 1 --fields r,n", "one value"},
           {"-o e.mtx", "cannot hold a matrix"},
           {"-o e.bin --summary mean", "cannot hold a summary"},
           {"-o e.tsv --summary degree --top-k 3", "--top-k"},
           {"-o e.tsv --summary mean-z --method covariance", "covariance"}}) {
    expect_refusal("-i s.csv " + flags, 2, cause);
  }
}

}  // namespace
}  // namespace corr::testing
