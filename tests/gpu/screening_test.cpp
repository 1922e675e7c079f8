#include <gtest/gtest.h>

#include <corr/corr.hpp>

#include "core/bytes.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"
#include "support/select_from_matrix.hpp"

// Screening must lose no pair, and change no bit: the edges are exactly those of a run that computes every pair.
namespace corr::testing {
namespace {

/// Two panels of 512 rows and one that ends inside a block.
constexpr Index screened_rows = 1200;

/// Unit rows whose screened products fall short by as much as they can. Each is near a few others, whose order only
/// the last three values decide.
///
/// - Nearly all of the length is in values just short of halfway between two fp16 numbers, at the start of an octave,
///   so that their high halves are all too small by the most.
/// - Those come first. The products of the values that follow are so small that a tensor core drops them.
Sample<float> make_worst_rounding(Index columns, Random& random) {
  const int octave = columns > 258 ? random.pick(std::array{3, 4}) : 3;
  const Index large_values = (Index{1} << 2 * octave) - 1;
  const double large = std::ldexp(1 + 0.98 * 0x1p-11, -octave);
  const double tiny = std::sqrt(std::ldexp(0.95, random.pick(std::array{-25, -26})));
  const double rest = 1 - large_values * large * large - (columns - 3 - large_values) * tiny * tiny;
  Sample<float> x{screened_rows, columns};
  for (Index i = 0; i < x.rows; ++i) {
    Random of_group(random.below(x.rows / 7) << 32);
    const double sign = random.pick(std::array{-1, 1});
    for (Index k = 0; k < columns - 3; ++k) {
      x(i, k) = sign * (k >= large_values ? tiny : of_group.below(2) == 0 ? large : -large);
    }
    const std::array last{1 + random.gaussian() / 32, random.gaussian() / 32, random.gaussian() / 32};
    const double scale = std::sqrt(rest) / std::hypot(last[0], last[1], last[2]);
    for (Index k = 0; k < 3; ++k) x(i, columns - 1 - k) = sign * scale * last[k];
  }
  return x;
}

/// An input with an engine whose budget makes several panels, since a diagonal tile is never screened.
class ScreenedInput {
 public:
  ScreenedInput(Sample<float> x, Method method)
      : x_(std::move(x)),
        options_{.method = method, .missing = Missing::error, .device = Device::gpu, .math = Math::tensor},
        engine_(Resources{.gpu_memory = 7 * mib + 3 * 512 * (x_.columns + 64) * 2 * Index{sizeof(float)}}),
        r_{x_.rows, x_.rows, std::vector<float>(x_.rows * x_.rows, gap)} {
    // With no cut to screen for, every tile is computed in full.
    for (const Edge& edge : engine_.select(x_, {.threshold = 0}, options_)) {
      r_(edge.row, edge.col) = r_(edge.col, edge.row) = edge.r;
    }
    // Only the fused kernel screens. The same selections must be exact without it.
    const RunPlan plan = engine_.last_report().plan;
    const auto uses = [&](const char* word) {
      return std::ranges::any_of(plan.choices,
                                 [&](const std::string& choice) { return choice.find(word) != std::string::npos; });
    };
    if (!uses("fused")) return;
    EXPECT_TRUE(uses("screened"));
    EXPECT_EQ(plan.panel_rows, 512);
  }

  /// Returns the edges.
  std::vector<Triple> expect_exact(const Selection& selection) {
    std::vector<Triple> expected = select_from(
        {x_.rows, x_.rows, true, [this](Index i, Index j) { return r_.values[i * x_.rows + j]; }}, selection);
    EXPECT_FALSE(expected.empty());
    EXPECT_TRUE(triples_of(engine_.select(x_, selection, options_)) == expected)
        << x_.columns << " columns, " << name_of(selection.sign) << ", top " << selection.top_k.value_or(0);
    return expected;
  }

  /// Lists, and a threshold that some pair meets exactly.
  void expect_exact_selections(Random& random) {
    const auto sign = static_cast<Sign>(random.below(4));
    const std::vector<Triple> strongest = expect_exact({.top_k = 1 + random.below(3), .sign = sign});
    expect_exact({.threshold = strength_by(sign, std::get<2>(random.pick(strongest))), .sign = sign});
  }

  void expect_valid(Selection selection) {
    EdgeList edges;
    Matrix<double> summary;
    const InMemory memory = selection.summary.empty() ? InMemory{.edges = &edges} : InMemory{.summary = &summary};
    const Report report = engine_.run({.input = Input(x_),
                                       .options = options_,
                                       .selection = selection,
                                       .memory = memory,
                                       .validate = Coverage::full});
    EXPECT_GT(report.edges + summary.rows(), 0);
  }

 private:
  Sample<float> x_;
  Options options_;
  Engine engine_;
  Sample<float> r_;
};

struct Screening : ::testing::Test {
  void SetUp() override { require_gpu(); }

  Random random{11};
};

TEST_F(Screening, RowsThatRoundAsBadlyAsPossibleLoseNoPair) {
  for (const Index columns : {66, 259, 1100, 8192}) {
    SCOPED_TRACE(columns);
    ScreenedInput input(make_worst_rounding(columns, random), Method::cosine);
    for (int round = 0; round < 2; ++round) input.expect_exact_selections(random);
  }
}

TEST_F(Screening, OrdinaryAndNearEqualRowsKeepTheirBits) {
  for (const auto& [kind, columns] : {std::pair{Kind::gaussian, 50}, {Kind::mixed, 333}, {Kind::near_one, 96}}) {
    ScreenedInput(make_sample(kind, screened_rows, columns), Method::pearson).expect_exact_selections(random);
  }
}

TEST_F(Screening, KernelsOfEachReducer) {
  ScreenedInput input(make_worst_rounding(130, random), Method::pearson);
  input.expect_valid({.top_k = 2});
  input.expect_valid({.fdr = 1e-30});
  input.expect_valid({.sign = Sign::negative, .density = 0.001, .within = Within{700}});
  input.expect_valid({.threshold = 0.3, .summary = {Summary::degree, Summary::strength, Summary::mean_z}});
}

}  // namespace
}  // namespace corr::testing
