#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/program.hpp"
#include "core/machine.hpp"
#include "formats/array/bin.hpp"

namespace corr::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using Jobs = ProgramTest;

TEST_F(Jobs, TheMainJobSaysWhatItReadAndWhereTheTimeWent) {
  const Ending ending = succeed("--input x.bin --out r.bin");
  EXPECT_THAT(folder.read("r.bin"), StartsWith(make_bin_header({3, 3})));
  EXPECT_THAT(floats("r.bin"), is_the_result());
  EXPECT_THAT(ending.err,
              AllOf(StartsWith("read x.bin: 3 x 4"), HasSubstr("float32"), ContainsRegex("multiply.*FLOP/s")));
  EXPECT_EQ(ending.out, "");
  EXPECT_EQ(succeed("-i x.bin -o r.bin -q").err, "");
}

TEST_F(Jobs, TheResultHasAHeaderIfTheInputHadOne) {
  folder.write("raw.FBIN", "junk" + raw_values());
  const std::string input = "-i raw.FBIN --shape 3x4 --skip-bytes 4 ";
  EXPECT_THAT(succeed(input + "-o r.bin").err, HasSubstr("skipped the first 4 bytes"));
  EXPECT_THAT(floats("r.bin", 0), is_the_result());
  succeed(input + "-o r.bin --bin-header yes");
  EXPECT_THAT(floats("r.bin"), is_the_result());
  succeed("-i x.bin -o r.bin --bin-header no");
  EXPECT_THAT(floats("r.bin", 0), is_the_result());
}

TEST_F(Jobs, AllOutputsComeFromOneRun) {
  succeed(
      "-i x.csv -o r.bin --upper --counts n.bin --p-values p.npy --labels-out l.txt --heatmap r.png --validate full");
  EXPECT_THAT(floats("r.bin", 0), ElementsAre(FloatNear(0.6, 1e-6), FloatNear(-1, 1e-6), FloatNear(-0.6, 1e-6)));
  EXPECT_THAT(floats("n.bin", 0), ElementsAre(4, 4, 4));
  EXPECT_THAT(folder.read("p.npy"), AllOf(HasSubstr("'<f8'"), HasSubstr("(3,)")));
  EXPECT_EQ(folder.read("l.txt"), "a\nb\nc\n");
  EXPECT_THAT(folder.read("r.png"), StartsWith("\x89PNG"));
}

TEST_F(Jobs, AHeatmapMayBeTheOnlyOutput) {
  succeed("-i x.csv --heatmap a.png");
  EXPECT_THAT(succeed("-i x.csv --heatmap b.png --validate").err, HasSubstr("validation passed"));
  EXPECT_EQ(folder.read("a.png"), folder.read("b.png"));
}

TEST_F(Jobs, TextGoesFromStandardInputToStandardOutput) {
  const Descriptor table(open(folder.path("x.csv").c_str(), O_RDONLY));
  const Ending ending = run("-i - -o - --by columns --validate", {.in = table.get()});
  EXPECT_THAT(ending.out, StartsWith("\ts1\ts2\ts3\ts4\ns1\t1\t"));
  EXPECT_THAT(ending.err, HasSubstr("validation passed"));
}

TEST_F(Jobs, AnotherNameForStandardOutputAppendsToIt) {
  const Descriptor log(open(folder.write("log", "before\n").c_str(), O_WRONLY | O_APPEND));
  EXPECT_EQ(run("-i x.csv -o /dev/null --labels-out /dev/stdout", {.out = log.get()}).status, 0);
  EXPECT_EQ(folder.read("log"), "before\na\nb\nc\n");
}

TEST_F(Jobs, TheReportHoldsThePhasesAndThePlan) {
  succeed("-i x.bin -o r.npy --device cpu --math tensor --gpu-memory 1G --report r.json --validate");
  const auto report = nlohmann::json::parse(folder.read("r.json"));
  EXPECT_EQ(report.at("device"), "cpu");
  EXPECT_EQ(report.at("rows"), 3);
  EXPECT_EQ(report.at("columns"), 4);
  EXPECT_EQ(report.at("pinned_bytes"), 0);
  EXPECT_LT(report.at("max_error"), 1e-6);
  EXPECT_EQ(report.at("phases").size(), 9);
  EXPECT_GT(report.at("phases").at("write"), 0);
  EXPECT_GT(report.at("plan").at("panel_rows"), 0);
  EXPECT_LE(report.at("timeline").back().at("end_ms"), report.at("total_ms"));
}

TEST_F(Jobs, ADryRunPrintsThePlanAndWritesNothing) {
  const Ending ending = succeed("-i x.bin -o r.bin --report r.json --device cpu --dry-run");
  EXPECT_THAT(ending.out, AllOf(HasSubstr("cpu"), HasSubstr("tiles"), HasSubstr("memory"), HasSubstr("(44 bytes)")));
  EXPECT_THAT(folder.names(), ElementsAre("x.bin", "x.csv"));
}

TEST_F(Jobs, ASelectionCountsItsEdgesAndWarnsOfDuplicateNames) {
  folder.write("d.csv", "gene,s1,s2,s3,s4\na,1,2,3,4\nb,2,1,4,3\na,8,6,4,2\n");
  const Ending ending = succeed("-i d.csv -o - --threshold 0.9 --validate");
  EXPECT_THAT(ending.out, StartsWith("row\tcol\tr\tn\tp\na\ta\t-"));
  EXPECT_THAT(ending.err, AllOf(HasSubstr("1 duplicate name, first 'a'"), ContainsRegex("wrote 1 edge:[^\n]*\n$")));
  EXPECT_THAT(succeed("-i d.csv -o e.npy --top-k 2 --validate").err, HasSubstr("wrote 6 edges"));
}

TEST_F(Jobs, TwoTablesAreMatchedByTheNamesOfTheirObservations) {
  folder.write("y.csv", "trait,s4,other,s2,s1,s3\nsame_as_a,4,99,2,1,3\n");
  EXPECT_THAT(succeed("-i x.csv --with y.csv -o r.bin").err, HasSubstr("matched 4 observations by name, of 4 and 5"));
  EXPECT_THAT(floats("r.bin"), ElementsAre(FloatNear(1, 1e-6), FloatNear(0.6, 1e-6), FloatNear(-1, 1e-6)));
  succeed("-i x.csv --with y.csv -o r.bin --drop other");
  succeed("-i x.csv --with x.bin -o r.bin");
  EXPECT_THAT(floats("r.bin"), is_the_result());

  folder.write("twice.csv", "trait,s1,s2,s2,s3\nt,1,2,3,4\n");
  folder.write("apart.csv", "trait,t1,t2,t3,t4\nt,1,2,3,4\n");
  expect_refusal("-i x.csv --with twice.csv -o r.bin", 1, "twice.csv: several observations are named 's2'");
  expect_refusal("-i x.csv --with apart.csv -o r.bin", 1, "share the name of no observation");
  expect_refusal("-i x.bin --with y.csv -o r.bin", 1, "the lengths must agree");
  expect_refusal("-i x.csv --with y.csv -o r.bin --drop typo", 1, "'typo'");
}

TEST_F(Jobs, ATransformAppliesToBothInputs) {
  folder.write("a.csv", "v,s1,s2,s3,s4\na,0,1,3,6\n");
  folder.write("b.csv", "v,s1,s2,s3,s4\nb,0,3,5,6\n");
  succeed("-i a.csv --with b.csv --transform diff -o r.bin");
  EXPECT_THAT(floats("r.bin"), ElementsAre(FloatNear(-1, 1e-6)));
  folder.write("reversed.csv", "v,s4,s3,s2,s1\nb,6,5,3,0\n");
  expect_refusal("-i a.csv --with reversed.csv --transform diff -o r.bin", 1, "different orders");
  succeed("-i a.csv --with reversed.csv --transform log2p1 --method spearman -o r.bin");
  EXPECT_THAT(floats("r.bin"), ElementsAre(FloatNear(1, 1e-6)));
}

TEST_F(Jobs, ControlCharactersNeverReachTheTerminal) {
  folder.write("t\033.csv", "v,s1,s2,s3\n\033[2Ja,1,1,1\nb,1,2,4\n");
  const Ending ending = succeed("-i t\033.csv -o - --labels-out /dev/stderr");
  EXPECT_THAT(ending.out + ending.err, AllOf(Not(HasSubstr("\033")), HasSubstr("\\x1b[2Ja"), HasSubstr("constant")));
}

TEST_F(Jobs, GenerateDependsOnTheSeedAlone) {
  succeed("generate --shape 1031x1033 --out a.bin --seed 7 --threads 1");
  succeed("generate --shape 1031x1033 --out b.bin --seed 7 --threads 3 --device cpu");
  succeed("generate --shape 1031x1033 --out c.bin");
  EXPECT_EQ(folder.read("a.bin").size(), 8 + 4 * 1031 * 1033);
  EXPECT_TRUE(folder.read("a.bin") == folder.read("b.bin"));
  EXPECT_FALSE(folder.read("a.bin") == folder.read("c.bin"));
}

TEST_F(Jobs, GeneratedRowsFormGroupsInEveryFormat) {
  for (const std::string name : {"g.bin", "g.npy", "g.csv.gz"}) {
    succeed("generate --shape 16x4000 --out " + name);
    succeed("-i " + name + " -o r.bin");
    const std::vector<float> r = floats("r.bin");
    ASSERT_EQ(r.size(), 16 * 16);
    for (int cell = 0; cell < 16 * 16; ++cell) {
      EXPECT_EQ(std::abs(r[cell]) > 0.15, cell / 16 / 8 == cell % 16 / 8) << name << ", cell " << cell;
    }
  }
}

TEST_F(Jobs, TheProgramKeepsAllItsCpus) {
  EXPECT_THAT(succeed("info").out, HasSubstr(" " + std::to_string(available_threads()) + " thread"));
}

TEST_F(Jobs, HelpVersionAndInfoGoToStandardOutput) {
  EXPECT_THAT(succeed("--help").out, AllOf(HasSubstr("--top-k"), HasSubstr("Examples:")));
  EXPECT_THAT(succeed("generate --help").out, AllOf(HasSubstr("--seed"), Not(HasSubstr("--method"))));
  EXPECT_THAT(succeed("--version").out, ContainsRegex("^corr [0-9.]+\n$"));
  EXPECT_THAT(succeed("info").out, AllOf(HasSubstr("BLAS"), HasSubstr("GPU")));
}

}  // namespace
}  // namespace corr::testing
