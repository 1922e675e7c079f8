#include "app/program.hpp"
#include "core/bytes.hpp"
#include "request/option_values.hpp"

namespace corr::testing {
namespace {

class Usage : public ProgramTest {
 protected:
  void expect_wrong(const std::string& start, std::initializer_list<std::pair<const char*, const char*>> cases) const {
    for (const auto& [arguments, cause] : cases) expect_refusal(start + " " + arguments, 2, cause);
  }
};

TEST_F(Usage, BadValuesNameTheirFlag) {
  expect_wrong("-i x.bin -o r.npy", {{"--method person", "--method: expected pearson|"},
                                     {"--top-k 0", "--top-k"},
                                     {"--top-k 1.5", "--top-k"},
                                     {"--threshold nan", "--threshold"},
                                     {"--threshold 1.5", "threshold"},
                                     {"--fdr 2", "--fdr"},
                                     {"--shape 3", "--shape"},
                                     {"--shape 0x4", "--shape"},
                                     {"--threads -1", "--threads"},
                                     {"--host-memory 0", "--host-memory"},
                                     {"--gpu-memory 4X", "--gpu-memory"},
                                     {"--validate all", "--validate"},
                                     {"--labels-out --upper", "--labels-out"},
                                     {"--out again.npy", "--out"},
                                     {"--frobnicate", "--frobnicate"}});
}

TEST_F(Usage, InputFlagsMustFitTheFormat) {
  expect_wrong("-o r.npy", {{"", "--input"},
                            {"-i x.dat", "--format"},
                            {"-i x.npy.gz", "gzipped"},
                            {"-i - --format npy", "standard input"},
                            {"-i - --with -", "standard input"},
                            {"-i x.csv --shape 3x4", "--shape"},
                            {"-i x.csv --dtype f32", "--precision"},
                            {"-i x.bin --skip-bytes 8", "needs --shape"},
                            {"-i x.bin --with-shape 3x4", "needs --with"},
                            {"-i x.bin --with x.csv --with-shape 3x4", "--with-shape"},
                            {"-i x.bin --header no", "--header"},
                            {"-i x.bin --drop a", "--drop"}});
}

TEST_F(Usage, OutputFlagsMustHaveAnEffect) {
  expect_wrong("-i x.bin", {{"", "--out"},
                            {"--labels-out l.txt", "--out"},
                            {"-o r.xlsx", "extension"},
                            {"-o r.csv --upper", "--upper"},
                            {"-o r.npy --upper --counts n.tsv", "--upper"},
                            {"-o r.npy --upper --with x.bin", "--upper"},
                            {"-o r.bin --upper --bin-header yes", "--upper"},
                            {"-o r.npy --bin-header no", "--bin-header"},
                            {"-o r.npy --heatmap r.jpg", ".png"},
                            {"-o r.npy --heatmap-order input", "needs --heatmap"},
                            {"-o r.npy --sign both", "--sign"},
                            {"--counts n.npy --fisher-z", "--fisher-z"},
                            {"-o r.npy --method covariance --fisher-z", "covariance"},
                            {"-o r.npy --method cosine --p-values p.npy", "cosine"},
                            {"-o r.npy --method cosine --fdr 0.1", "cosine"}});
}

TEST_F(Usage, ASelectionIsNoMatrix) {
  expect_wrong("-i x.bin --top-k 1", {{"-o e.bin", ".bin"},
                                      {"-o e.npy --upper", "--upper"},
                                      {"-o e.npy --fisher-z", "--fisher-z"},
                                      {"-o e.npy --counts n.npy", "--counts"},
                                      {"-o e.npy --p-values p.npy", "--p-values"},
                                      {"-o e.npy --heatmap r.png", "--heatmap"}});
}

TEST_F(Usage, CommandsTakeOnlyTheirOwnFlags) {
  expect_wrong("", {{"generate --out a.bin", "--shape"},
                    {"generate --shape 2x2 --out a.bin --method kendall", "--method"},
                    {"--method kendall info", "--method"},
                    {"bench memory --shape 2x2", "--shape"}});
}

TEST_F(Usage, AnOutputIsNeitherAnInputNorAnotherOutput) {
  std::filesystem::create_symlink("x.bin", folder.path("soft.bin"));
  std::filesystem::create_hard_link(folder.path("x.bin"), folder.path("hard.bin"));
  expect_wrong("-i x.bin", {{"-o ./x.bin", "overwrite the input"},
                            {"-o soft.bin", "overwrite the input"},
                            {"-o hard.bin", "overwrite the input"},
                            {"-o r.bin --with x.csv --report x.csv", "overwrite the input"},
                            {"-o r.bin --counts ./r.bin", "the same file"},
                            {"-o - --labels-out -", "the same file"}});
}

TEST(Values, SizesArePowersOf1024AndIntegersAreDecimal) {
  EXPECT_EQ(parse_size("4G"), 4 * gib);
  EXPECT_EQ(parse_size("1.5gb"), 1536 * mib);
  EXPECT_EQ(parse_size("512MiB"), 512 * mib);
  EXPECT_EQ(parse_size("1000"), 1000);
  EXPECT_EQ(parse_integer("010", 0), 10);
}

}  // namespace
}  // namespace corr::testing
