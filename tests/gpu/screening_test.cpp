#include <gtest/gtest.h>

#include <corr/corr.hpp>

#include "support/require_gpu.hpp"
#include "support/samples.hpp"
#include "support/select_from_matrix.hpp"

// Screening must lose no pair, and change no bit: the edges are exactly those of the same GPU's matrix.
namespace corr::testing {
namespace {

constexpr Index rows = 2200;

/// Unit rows whose values all lie just short of halfway between two fp16 numbers, at the start of an octave. Their
/// high halves are then all too small by the most that they can be, and a product of two by nearly the whole margin.
/// Each is near a few others, whose order only the last three values decide.
Sample<float> make_worst_rounding(Index columns, Random& random) {
  constexpr Index equal_values = 255;
  constexpr Index groups = rows / 7;
  const double value = (1 + 0.98 * 0x1p-11) / 16;
  Sample<float> x{rows, columns};
  for (Index i = 0; i < rows; ++i) {
    Random of_group(random.below(groups) << 32);
    const double sign = random.pick(std::array{-1, 1});
    for (Index k = 0; k < equal_values; ++k)
      x(i, k * (columns / 258)) = sign * value * of_group.pick(std::array{-1, 1});
    const std::array last{1 + random.gaussian() / 8, random.gaussian() / 8, random.gaussian() / 8};
    const double scale = std::sqrt(1 - equal_values * value * value) / std::hypot(last[0], last[1], last[2]);
    for (Index k = 0; k < 3; ++k) x(i, columns - 1 - k) = sign * scale * last[k];
  }
  return x;
}

class Screening : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }

  /// The budget makes several panels, since a diagonal tile is never screened.
  void expect_edges_of_matrix(const Sample<float>& x, Method method) {
    const Options options{.method = method, .device = Device::gpu, .math = Math::tensor};
    const Matrix<float> r = roomy_.correlate(x.view(), options);
    const KnownMatrix matrix{rows, rows, true, [&](Index i, Index j) { return r(i, j); }};
    for (const Sign sign : {Sign::both, random_.pick(std::array{Sign::positive, Sign::negative, Sign::signed_r})}) {
      const Selection top{.top_k = 1 + random_.below(3), .sign = sign};
      const std::vector<Triple> strongest = select_from(matrix, top);
      ASSERT_FALSE(strongest.empty());
      EXPECT_TRUE(triples_of(cramped_.select(x, top, options)) == strongest) << x.columns << " " << name_of(sign);
      // A threshold that some pair meets exactly.
      const Selection strong{.threshold = strength_by(sign, std::get<2>(random_.pick(strongest))), .sign = sign};
      EXPECT_TRUE(triples_of(cramped_.select(x, strong, options)) == select_from(matrix, strong))
          << x.columns << " " << name_of(sign) << " " << *strong.threshold;
    }
  }

  Random random_{11};
  Engine roomy_;
  Engine cramped_{Resources{.gpu_memory = 64 * 1024 * 1024}};
};

TEST_F(Screening, RowsThatRoundAsBadlyAsPossibleLoseNoPair) {
  for (const Index columns : {258, 1100}) {
    expect_edges_of_matrix(make_worst_rounding(columns, random_), Method::cosine);
  }
}

TEST_F(Screening, OrdinaryAndNearEqualRowsKeepTheirBits) {
  expect_edges_of_matrix(make_sample(Kind::gaussian, rows, 50), Method::pearson);
  expect_edges_of_matrix(make_sample(Kind::mixed, rows, 333), Method::pearson);
}

}  // namespace
}  // namespace corr::testing
