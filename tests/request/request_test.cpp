#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <corr/corr.hpp>

#include "support/scratch_folder.hpp"

namespace corr::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::array<double, 12> values{1, 2, 3, 4, 1, 3, 2, 4, 8, 6, 4, 2};
const MatrixView<const double> three_variables{values.data(), 3, 4};

template <class Expected, class Call>
Expected error_of(Call call) {
  try {
    call();
  } catch (const Expected& error) {
    return error;
  }
  throw std::logic_error("the call succeeded");
}

/// Row i is j^(i + 1).
class Powers : public Source {
 public:
  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        static_cast<double*>(out)[(i - rows.begin) * stride + j - columns.begin] = std::pow(j, i + 1);
      }
    }
  }
  void check_unchanged() const override {
    if (changed) throw InputError("powers: it changed");
  }

  bool changed = false;

 private:
  SourceInfo info_{.name = "powers", .rows = 2, .columns = 3, .type = Precision::f64, .variable_names = {"j", "j2"}};
};

struct FirstRow : BandSink {
  void write(const Block& band) override {
    const auto r = std::get<MatrixView<const double>>(band.r);
    if (band.rows.begin == 0) row.assign(r.row(0), r.row(0) + r.columns);
  }
  std::vector<double> row;
};

TEST(Request, OneRunFeedsFilesMemoryAndSinks) {
  const ScratchFolder folder;
  Matrix<double> r;
  FirstRow sink;
  const auto allocate = [&](const ResultInfo& result) {
    r = Matrix<double>(result.rows.rows, result.columns.rows);
    return Outputs(r.view());
  };
  const Report report = Engine().run({.input = three_variables,
                                      .files = {.out = folder.path("r.npy"), .heatmap = folder.path("r.png")},
                                      .memory = {.matrices = allocate, .band_sinks = {&sink}},
                                      .validate = Coverage::full});
  EXPECT_NEAR(r(0, 1), 0.8, 1e-12);
  EXPECT_THAT(sink.row, ElementsAre(1, DoubleNear(0.8, 1e-12), DoubleNear(-1, 1e-12)));
  EXPECT_THAT(folder.names(), ElementsAre("r.npy", "r.png"));
  EXPECT_EQ(report.files.size(), 2);
  EXPECT_GT(report.validation->pairs, 0);
}

TEST(Request, EdgesReachAListBesideAFileOrAValidator) {
  EdgeList edges;
  Engine().run({.input = three_variables,
                .selection = {{.threshold = 0.9}},
                .memory = {.edges = &edges},
                .validate = Coverage::full});
  ASSERT_EQ(edges.size(), 1);
  EXPECT_EQ(edges[0].col, 2);
}

TEST(Request, ValidationSeesAMatrixInMemoryThatWasSpoiled) {
  struct Spoiler : BandSink {
    void write(const Block& /*band*/) override { *cell = 0.5; }
    double* cell = nullptr;
  } spoiler;
  Matrix<double> r(3, 3);
  spoiler.cell = &r(0, 1);
  const Request request{
      .input = three_variables,
      .memory = {.matrices = [&](const ResultInfo&) { return Outputs(r.view()); }, .band_sinks = {&spoiler}},
      .validate = Coverage::full};
  EXPECT_THROW(Engine().run(request), ValidationFailed);
}

TEST(Request, ACallersSourceIsCorrelatedWrittenAndWatched) {
  const ScratchFolder folder;
  const auto powers = std::make_shared<Powers>();
  Engine engine;
  engine.write(*powers, {.files = {.out = folder.path("x.csv")}});
  EXPECT_EQ(folder.read("x.csv"), "variable,obs0,obs1,obs2\nj,0,1,2\nj2,0,1,4\n");
  EXPECT_THAT(engine.read({.input = folder.path("x.csv")})->info().variable_names, ElementsAre("j", "j2"));

  Request request{.input = powers, .options = {.method = Method::spearman}, .files = {.out = folder.path("r.csv")}};
  engine.run(request);
  EXPECT_THAT(folder.read("r.csv"), HasSubstr("j2,"));
  powers->changed = true;
  request.files.out = folder.path("mixed.csv");
  EXPECT_THROW(engine.run(request), InputError);
  EXPECT_THAT(folder.names(), ElementsAre("r.csv", "x.csv"));
}

TEST(Request, CheckingNeedsNoDataAndPlanningWritesNothing) {
  const ScratchFolder folder;
  Request request{.input = folder.path("absent.csv"), .files = {.out = folder.path("r.npy")}};
  check(request);
  request.selection = {.top_k = 1};
  request.upper = true;
  EXPECT_THROW(check(request), UsageError);

  const RunPlan plan =
      Engine().plan({.input = three_variables, .reading = {.by = VariablesIn::columns}, .files = request.files});
  EXPECT_EQ(plan.rows, 4);
  EXPECT_EQ(plan.precision, Precision::f64);
  EXPECT_TRUE(plan.files.at(0).size.is_exact());
  EXPECT_THAT(folder.names(), IsEmpty());
}

TEST(Request, AnErrorCarriesItsRemedyAsData) {
  const ScratchFolder folder;
  const Request request{
      .input = three_variables, .with = folder.write("y.bin", "abc"), .files = {.out = folder.path("r.npy")}};
  const auto error = error_of<InputError>([&] { Engine().run(request); });
  EXPECT_EQ(error.remedy(), (Remedy{"with_shape", "MxN"}));
  EXPECT_THAT(error.what(), HasSubstr("give with_shape=MxN"));
  EXPECT_THAT(error.message(spell_as_flag), HasSubstr("give --with-shape MxN"));
  EXPECT_EQ(spell_as_flag({"keep", "it's *"}), R"(--keep 'it'\''s *')");
}

TEST(Request, OptionsAreSetByName) {
  Request request;
  set_option(request, "top_k", std::string("3"));
  set_option(request, "with_drop", std::string("a,b"));
  set_option(request, "with_drop", std::vector<std::string>{"c,d"});
  EXPECT_EQ(request.selection->top_k, 3);
  EXPECT_THAT(request.with_reading.drop, ElementsAre("a", "b", "c,d"));
  EXPECT_THAT(error_of<UsageError>([&] { set_option(request, "fdr", std::string("low")); }).remedies(),
              ElementsAre(Remedy{"fdr", ""}));
  EXPECT_THROW(set_option(request, "frobnicate", std::string("yes")), UsageError);
}

TEST(Request, AReleasedEngineAllocatesAgain) {
  Engine engine;
  engine.correlate(three_variables, {.device = Device::cpu});
  engine.correlate(three_variables, {.device = Device::cpu});
  EXPECT_EQ(engine.last_report()[Phase::allocate].amount, 0);
  engine.release();
  EXPECT_NEAR(engine.correlate(three_variables, {.device = Device::cpu})(0, 1), 0.8, 1e-12);
  EXPECT_GT(engine.last_report()[Phase::allocate].amount, 0);
}

}  // namespace
}  // namespace corr::testing
