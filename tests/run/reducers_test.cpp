#include <gmock/gmock.h>

#include "run/late_backend.hpp"
#include "support/select_from_matrix.hpp"

namespace corr::testing {
namespace {

struct EdgeLog : EdgeSink {
  void write(std::span<const Edge> some) override { edges.insert(edges.end(), some.begin(), some.end()); }
  std::vector<Edge> edges;
};

struct SummaryLog : BandSink {
  void write(const Block& band) override {
    const auto all = std::get<MatrixView<const double>>(band.r);
    values.assign(all.data, all.data + all.rows * all.columns);
  }
  std::vector<double> values;
};

constexpr Index rows = 43;
constexpr Index observations = 30;

const std::array<Plan, 4> plans{{
    {.panel_rows = 8, .panel_slots = 9, .tile_buffers = 4, .list_rows = rows, .edge_capacity = rows * rows},
    {.panel_rows = 8, .panel_slots = 3, .tile_buffers = 2, .list_rows = 16, .edge_capacity = 3 * rows + 1},
    {.panel_rows = 16, .panel_slots = 2, .tile_buffers = 1, .list_rows = 16, .edge_capacity = rows},
    {.panel_rows = 4,
     .panel_slots = 5,
     .tile_buffers = 3,
     .list_rows = 20,
     .search_panels = 5,
     .edge_capacity = 4 * rows},
}};

KnownMatrix matrix_of(const Job& job) {
  return {job.rows(), job.partners(), job.symmetric, made_up_correlation,
          [student = job.student_test()](double r) { return student.p_value(r, observations); }};
}

TEST(Reducers, EverySelectionHoldsHoweverLittleFitsAndHoweverLateTilesEnd) {
  const ShapeOnly left(rows, observations);
  const ShapeOnly right(21, observations);
  const std::vector<Selection> selections{{.threshold = 0},
                                          {.top_k = 5},
                                          {.top_k = 40, .threshold = -0.5, .sign = Sign::signed_r},
                                          {.fdr = 0.01},
                                          {.top_k = 9, .fdr = 1e-9, .sign = Sign::negative},
                                          {.density = 0.13},
                                          {.sign = Sign::signed_r, .density = 0.8},
                                          {.top_k = 4, .density = 0.05},
                                          {.sign = Sign::signed_r, .max_p = 1e-4},
                                          {.within = Within{9}},
                                          {.top_k = 3, .within = Within{5}},
                                          {.fdr = 0.01, .density = 0.4, .within = Within{17}}};
  for (const Selection& selection : selections) {
    for (const bool symmetric : {true, false}) {
      const Job job = make_job(left, symmetric ? nullptr : &right, {}, &selection);
      const std::vector<Triple> expected = select_from(matrix_of(job), selection);
      ASSERT_FALSE(expected.empty());
      for (Plan plan : plans) {
        plan.spare_host_bytes = mib;
        EdgeLog log;
        LateBackend backend(job, plan);
        execute_late(job, plan, backend, {.edges = {&log}});
        EXPECT_EQ(triples_of(log.edges), expected) << "selection " << &selection - selections.data();
      }
    }
  }
}

TEST(Reducers, SummariesCountEachPartnerOnce) {
  const ShapeOnly source(rows, observations);
  const Selection selection{.threshold = 0.5, .within = Within{20}, .summary = {Summary::mean, Summary::degree}};
  const Job job = make_job(source, nullptr, {}, &selection);
  std::vector<double> expected;
  for (Index row = 0; row < rows; ++row) {
    const std::vector<Edge> partners = partners_in(matrix_of(job), selection, row);
    const auto add = [](double sum, const Edge& edge) { return sum + edge.r; };
    expected.push_back(std::accumulate(partners.begin(), partners.end(), 0.0, add) /
                       static_cast<double>(partners.size()));
    expected.push_back(std::ranges::count_if(partners, [](const Edge& edge) { return std::abs(edge.r) >= 0.5; }));
  }
  for (const Plan& plan : plans) {
    SummaryLog log;
    LateBackend backend(job, plan);
    execute_late(job, plan, backend, {.bands = {&log}});
    EXPECT_EQ(log.values, expected);
  }
}

TEST(Reducers, ABandCostsTilesAndLoadsInProportionToTheRows) {
  constexpr Index panels = 100;
  const ShapeOnly source(8 * panels, observations);
  const Selection selection{.threshold = 0.99, .within = Within{8}};
  const Job job = make_job(source, nullptr, {}, &selection);
  LateBackend backend(job, plans[1]);
  execute_late(job, plans[1], backend, {});
  EXPECT_EQ(backend.tiles, 2 * panels - 1);
  EXPECT_EQ(backend.loads, panels);
}

TEST(Reducers, ASearchSpansMorePanelsWhilePairsAreFew) {
  struct Batches : EdgeSink {
    void write(std::span<const Edge> /*some*/) override { ++count; }
    Index count = 0;
  };
  constexpr Index panels = 100;
  const ShapeOnly source(8 * panels, observations);
  const Selection selection{.within = Within{2}};
  const Job job = make_job(source, nullptr, {}, &selection);
  const auto batches_with = [&](Index edge_capacity) {
    const Plan plan{
        .panel_rows = 8, .panel_slots = 3, .tile_buffers = 2, .search_panels = 16, .edge_capacity = edge_capacity};
    Batches batches;
    LateBackend backend(job, plan);
    execute_late(job, plan, backend, {.edges = {&batches}});
    EXPECT_EQ(backend.tiles, 2 * panels - 1) << "a search overflowed";
    return batches.count;
  };
  EXPECT_LT(batches_with(10'000), panels / 10);
  EXPECT_EQ(batches_with(20), panels);
}

TEST(Reducers, AFailedTileOfAnyPassLeavesNothingRunning) {
  const ShapeOnly source(rows, observations);
  const Selection selection{.fdr = 0.01, .density = 0.2};
  const Job job = make_job(source, nullptr, {}, &selection);
  Plan plan = plans[0];
  plan.spare_host_bytes = mib;
  // The density and the FDR take two passes each over the 21 tiles.
  for (Index tile = 1; tile <= 4 * 21; tile += 8) {
    LateBackend backend(job, plan);
    backend.failing_tile = tile;
    EXPECT_THROW(execute_late(job, plan, backend, {}), GpuError);
    EXPECT_EQ(backend.running, 0);
  }
}

}  // namespace
}  // namespace corr::testing
