#include <gmock/gmock.h>

#include <utility>

#include "engine/engine_test.hpp"
#include "source/memory_source.hpp"
#include "support/select_from_matrix.hpp"

namespace corr::testing {
namespace {

TEST_P(EngineTest, DensitiesWindowsAndSignedListsAreThoseOfTheMatrixTiesIncluded) {
  const auto x = make_balanced_signs(300);
  const auto y = make_balanced_signs(140, 2);
  const std::vector<Selection> selections{{.density = 0.013},
                                          {.sign = Sign::negative, .density = 0.9},
                                          {.sign = Sign::signed_r, .density = 0.97},
                                          {.top_k = 6, .density = 0.01},
                                          {.top_k = 130, .sign = Sign::signed_r},
                                          {.threshold = -0.25, .sign = Sign::signed_r},
                                          {.within = Within{0}},
                                          {.within = Within{70}},
                                          {.top_k = 3, .within = Within{64}},
                                          {.density = 0.1, .within = Within{129}}};
  for (const bool symmetric : {true, false}) {
    const Matrix<float> r = engine().correlate(x.view(), (symmetric ? x : y).view(), aimed());
    const KnownMatrix matrix{r.rows(), r.columns(), symmetric, [&](Index i, Index j) { return r(i, j); }};
    for (const Selection& selection : selections) {
      const Request request{.x = x, .y = symmetric ? std::nullopt : std::optional<Input>(y), .selection = selection};
      const std::vector<Triple> expected = select_from(matrix, selection);
      Engine cramped(least_budgets(request));
      EXPECT_TRUE(triples_of(answer(request).edges) == expected) << &selection - selections.data() << symmetric;
      EXPECT_TRUE(triples_of(answer(request, cramped).edges) == expected)
          << &selection - selections.data() << symmetric;
    }
  }
}

TEST_P(EngineTest, ADensityInACrowdedBinIsFoundInTheLeastBudgets) {
  for (const Precision precision : both_precisions) {
    const auto x = make_sample<double>(Kind::near_one, 200, 20);
    const Request request{.x = x, .options = {.precision = precision}, .selection = Selection{.density = 0.37}};
    Engine cramped(least_budgets(request));
    const std::vector<Edge> all =
        answer({.x = x, .options = request.options, .selection = Selection{.threshold = 0}}).edges;
    const std::vector<Edge> kept = answer(request, cramped).edges;
    ASSERT_EQ(kept.size(), std::lround(0.37 * 200 * 199 / 2));
    const double cut = cramped.last_report().cut.value();
    const auto strength = [](const Edge& edge) { return std::abs(edge.r); };
    EXPECT_EQ(strength(std::ranges::min(kept, {}, strength)), cut);
    const double rounding = precision == Precision::f32 ? 1e-6 : 1e-14;
    EXPECT_LE(std::ranges::count_if(all, [&](const Edge& edge) { return strength(edge) > cut + rounding; }),
              kept.size());
  }
}

TEST_P(EngineTest, EveryFurtherSelectionOfEveryMethod) {
  Random random(5);
  for (const Method method : all_methods) {
    for (Selection selection : std::vector<Selection>{{.density = 0.1},
                                                      {.top_k = 40},
                                                      {.max_p = 0.01},
                                                      {.top_k = 6, .max_p = 0.001},
                                                      {.top_k = 5, .density = 0.05},
                                                      {.fdr = 0.05, .within = Within{7}},
                                                      {.threshold = 0.3, .fields = {EdgeField::r2}}}) {
      if ((selection.fdr || selection.max_p) && (method == Method::cosine || method == Method::covariance)) continue;
      selection.sign = static_cast<Sign>(random.below(4));
      const Gaps gaps = random.pick(std::array{Gaps::none, Gaps::scattered, Gaps::stretches});
      check({mixed_for(method), 45, 30, gaps, random.pick(both_precisions), random.pick(std::array{0, 0, 31})},
            {.options = {.method = method, .precision = random.pick(both_precisions)}, .selection = selection});
    }
  }
}

TEST_P(EngineTest, SummariesAreRightAndHaveTheSameBytesEachTime) {
  Random random(9);
  Engine in_small_tiles(Resources{.gpu_memory = 4 * mib, .host_memory = 64 * mib, .threads = 4});
  for (const Method method : all_methods) {
    for (const Precision precision : both_precisions) {
      const auto x = make_sample(mixed_for(method), 290, 12, random.pick(std::array{Gaps::none, Gaps::few_rows}));
      const auto y = make_sample(mixed_for(method), 70, 12, Gaps::none, 2);
      Selection selection{.threshold = 0.3, .sign = static_cast<Sign>(random.below(4))};
      selection.summary = {Summary::rms, Summary::degree, Summary::strength, Summary::mean};
      if (method != Method::covariance) selection.summary.push_back(Summary::mean_z);
      if (random.below(3) == 0) selection.within = Within{40};
      Matrix<double> summary;
      corr::Request request{.input = Input(x),
                            .with = random.below(3) == 0 ? corr::Data(Input(y)) : corr::Data{},
                            .options = aimed({.method = method, .precision = precision}),
                            .selection = selection,
                            .memory = {.summary = &summary}};
      Engine& on = random.below(2) == 0 ? engine() : in_small_tiles;
      on.run(request);
      const Matrix<double> first = std::exchange(summary, {});
      request.validate = Coverage::full;
      EXPECT_GE(on.run(request).validation.value().pairs, 70 * 40);
      ASSERT_EQ(summary.rows() * summary.columns(), 290 * std::ssize(selection.summary));
      EXPECT_EQ(std::memcmp(first.data(), summary.data(), 290 * selection.summary.size() * sizeof(double)), 0);
    }
  }
}

TEST_P(EngineTest, ArraysOfEdgesHoldWhatTheListDoes) {
  const auto x = make_sample(Kind::grouped, 300, 12, Gaps::few_rows);
  for (const Selection& selection :
       {Selection{.top_k = 70}, Selection{.top_k = 5, .fdr = 0.1}, Selection{.fdr = 0.1}}) {
    const EdgeList expected = engine().select(x, selection, aimed());
    std::vector<Index> col;
    std::vector<double> p;
    const auto arrays_for = [&](Index count) {
      col.resize(col.size() + count);
      p.resize(col.size());
      return EdgeArrays{.col = {&col.end()[-count], 1, count}, .p = {&p.end()[-count], 1, count}};
    };
    const Report report = engine().run(
        {.input = Input(x), .options = aimed(), .selection = selection, .memory = {.host_edges = arrays_for}});
    EXPECT_GT(report.edges, 300);
    EXPECT_TRUE(std::ranges::equal(col, expected, {}, {}, &Edge::col));
    EXPECT_TRUE(std::ranges::equal(p, expected, {}, {}, &Edge::p));
  }
}

/// Variables on two chromosomes, which are in order only here and there.
class Mapped : public Source {
 public:
  Mapped(const Input& values, const std::string& prefix) : values_(values, "x"), info_(values_.info()) {
    for (Index row = 0; row < info_.rows; ++row) info_.loci.push_back({prefix + chromosome(row), position(row)});
  }
  static const char* chromosome(Index row) { return row < 130 || row % 50 == 0 ? "1" : "X"; }
  static Index position(Index row) { return row % 130 * 10 + row * 7 % 31; }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    values_.read(rows, columns, out, stride);
  }

 private:
  MemorySource values_;
  SourceInfo info_;
};

TEST_P(EngineTest, ADistanceInBasesStaysOnOneChromosome) {
  const auto x = make_sample(Kind::gaussian, 400, 10);
  const Selection selection{.within = Within{55, true}};
  Resources budgets = least_budgets({.x = x, .y = x, .selection = Selection{.within = Within{1}}});
  // Unlike an array's, a source's rows are copied.
  budgets.host_memory += 16 * kib;
  Engine cramped(budgets);
  for (const bool symmetric : {true, false}) {
    std::vector<std::pair<Index, Index>> expected;
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = symmetric ? i + 1 : 0; j < x.rows; ++j) {
        const bool together = *Mapped::chromosome(i) == *Mapped::chromosome(j);
        if (together && std::abs(Mapped::position(i) - Mapped::position(j)) <= 55) expected.emplace_back(i, j);
      }
    }
    for (Engine* on : {&engine(), &cramped}) {
      EdgeList edges;
      on->run({.input = std::make_shared<Mapped>(x, ""),
               .with = symmetric ? corr::Data{} : std::make_shared<Mapped>(x, "chr"),
               .options = aimed(),
               .selection = selection,
               .memory = {.edges = &edges},
               .validate = on == &cramped ? std::nullopt : std::optional(Coverage::full)});
      std::vector<std::pair<Index, Index>> found;
      for (const Edge& edge : edges) found.emplace_back(edge.row, edge.col);
      EXPECT_TRUE(found == expected) << found.size() << " edges for " << expected.size();
    }
  }
}

TEST_P(EngineTest, NearbyPairsAreWholeWhereFewAreFollowedByMany) {
  auto x = make_sample(Kind::gaussian, 7000, 12);
  for (Index i = 3000; i < 5000; ++i) {
    for (Index k = 0; k < x.columns; ++k) x(i, k) += 100 * x(0, k);
  }
  const Selection selection{.threshold = 0.9, .within = Within{30}};
  const auto pairs_by = [&](Engine& on, std::optional<Coverage> validate) {
    EdgeList edges;
    on.run({.input = Input(x),
            .options = aimed(),
            .selection = selection,
            .memory = {.edges = &edges},
            .validate = validate});
    std::vector<std::pair<Index, Index>> pairs;
    for (const Edge& edge : edges) pairs.emplace_back(edge.row, edge.col);
    return pairs;
  };
  const auto expected = pairs_by(engine(), Coverage::full);
  EXPECT_GT(expected.size(), 50'000);
  Resources budgets = least_budgets({.x = x, .selection = selection});
  budgets.gpu_memory *= 2;
  Engine cramped(budgets);
  EXPECT_TRUE(pairs_by(cramped, std::nullopt) == expected);
}

}  // namespace
}  // namespace corr::testing
