#pragma once

#include "math/row_stats.hpp"

// A pair with gaps from fp16 products, in float32, and the bound that says whether it keeps the accuracy promise.
//
// Each row is a unit vector z over its own observations, with 0 in its gaps. The product of two such rows is then
// already their sum over the overlap. A side's sums of z and z^2 over the overlap are its totals less what falls into
// the partner's gaps, which is a product with the partner's 0/1 mask of gaps. That part is usually small, and so are
// its errors.
namespace corr::math {

/// Which of z and z^2 meet the masks as two fp16 numbers, a high and a low half. The others are rounded to one, which
/// saves two products each.
enum class LowHalves { none, squares, both };
inline constexpr int low_halves_count = 3;

/// One row's sums over a pair's overlap.
struct OverlapSide {
  float terms = 0;
  float squares = 0;
  /// How many of its values fell into the partner's gaps.
  float lost = 0;
};

struct GapEstimate {
  float r = 0;
  /// If not, the pair must be computed again in float64.
  bool trusted = false;
};

CORR_HOST_DEVICE float inverse_root(float x) {
#ifdef __CUDA_ARCH__
  return rsqrtf(x);
#else
  return 1 / std::sqrt(x);
#endif
}

/// The worst errors of the products. Tensor cores truncate as they add, so each term that is not 0 can cost a sum one
/// unit in its last place: at most 2^-23 of the sum, and at most 2^-24 while the sum is below 1.
class GapErrorModel {
 public:
  /// After this many observations, the product of two rows is promoted to a total that is rounded, not truncated.
  static constexpr Index promotion_depth = 256;
  /// The products with the masks are promoted after at most this many.
  static constexpr Index stretch_depth = 2048;

  CORR_HOST_DEVICE GapErrorModel(Moment moment, Index observations, LowHalves low_halves)
      : moment_(moment),
        // A stretch is added to the total in at most ten parts, each rounded by half a unit. 16 units cover rounding
        // both rows to two halves, and leaving out the product of the low ones.
        product_error_(0x1p-24F * (static_cast<float>(observations < promotion_depth ? observations : promotion_depth) +
                                   5 * static_cast<float>(observations) / stretch_depth + 16)),
        promotions_(static_cast<float>(observations) / stretch_depth),
        term_rounding_(low_halves == LowHalves::both ? two_halves : one_half),
        square_rounding_(low_halves != LowHalves::none ? two_halves : one_half) {}

  [[nodiscard]] CORR_HOST_DEVICE bool is_centred() const { return moment_ == Moment::pearson; }

  /// Of the product of two unit rows.
  [[nodiscard]] float product_error() const { return product_error_; }

  /// `product` is that of the two rows, and n the length of their overlap.
  [[nodiscard]] CORR_HOST_DEVICE GapEstimate estimate(float product, const OverlapSide& left, const OverlapSide& right,
                                                      float n) const {
    // The promise is 5e-5 for any rows, and 1e-5 for Gaussian ones. Truncation comes near its bound only after a
    // spike, but rounding can on any rows, so it has to keep the second promise too.
    constexpr float most_error = 4.8e-5F;
    constexpr float most_rounding = 7e-6F;
    const float per_root_n = inverse_root(n);
    const Side a = side_of(left, per_root_n);
    const Side b = side_of(right, per_root_n);
    const float per_norm_a = inverse_root(a.variance);
    const float per_norm_b = inverse_root(b.variance);
    const float per_norms = per_norm_a * per_norm_b;
    const float r = (product - a.mean * b.mean) * per_norms;

    // To first order, r is off by its numerator's error over the norms, and by |r| / 2 times each variance's relative
    // error. The 0.01 rejects a variance that is too far off for the first order to hold, even where r is 0.
    const float half_r = 0.5F * std::fabs(r) + 0.01F;
    const float weight_a = half_r * per_norm_a * per_norm_a;
    const float weight_b = half_r * per_norm_b * per_norm_b;
    const auto error_of = [&](const SideError& x, const SideError& y) {
      return (x.mean * (std::fabs(b.mean) + y.mean) + y.mean * std::fabs(a.mean)) * per_norms +
             weight_a * (x.squares + x.mean * (2 * std::fabs(a.mean) + x.mean)) +
             weight_b * (y.squares + y.mean * (2 * std::fabs(b.mean) + y.mean));
    };
    // The product's partial sums are at most sqrt(left.squares right.squares), and so at most their mean.
    const float product_error = product_error_ * std::fmin(1.0F, left.squares + right.squares);
    const bool accurate = error_of(a.rounding, b.rounding) <= most_rounding &&
                          error_of(a.all, b.all) + product_error * per_norms <= most_error;
    return {r, accurate && a.varies && b.varies};
  }

 private:
  /// The relative error of a float32 z or z^2, rounded to one fp16 number or to two.
  static constexpr float two_halves = 0x1p-21F;
  static constexpr float one_half = 0x1p-11F + two_halves;

  struct SideError {
    float mean;
    float squares;
  };
  struct Side {
    /// The overlap's mean times sqrt(n), or 0 if the moment does not centre it.
    float mean;
    /// The sum of squares about that mean.
    float variance;
    SideError rounding;
    /// With truncation.
    SideError all;
    bool varies;
  };

  [[nodiscard]] CORR_HOST_DEVICE Side side_of(const OverlapSide& sums, float per_root_n) const {
    // A few float32 operations on numbers up to 1.
    constexpr float arithmetic = 0x1p-22F;
    // What underflow can take from a square, as fp16 holds it.
    constexpr float underflow = 0x1p-40F;
    const float lost_squares = std::fmax(1 - sums.squares, arithmetic);
    // The magnitudes of the lost terms add up to no more than this, by the Cauchy-Schwarz inequality.
    const float radicand = std::fmax(sums.lost, 1.0F) * lost_squares;
    const float lost_mean = radicand * inverse_root(radicand) * per_root_n;
    const float truncation = 0x1p-23F * (std::fmin(sums.lost, float{stretch_depth}) + promotions_);
    const SideError rounding{lost_mean * term_rounding_,
                             lost_squares * square_rounding_ + sums.lost * underflow + arithmetic};
    // The low halves of the squares are added first, while the sum is small. Those of the terms come last, and count.
    const SideError all{rounding.mean + lost_mean * 2 * truncation, rounding.squares + lost_squares * truncation};

    // A constant overlap gives NaN, also for bicor, so it must be ruled out with room to spare.
    constexpr float least_variance = 0.01F;
    const float mean = sums.terms * per_root_n;
    const float widest_mean = moment_ == Moment::cosine ? 0 : std::fabs(mean) + all.mean;
    const bool varies = sums.squares - widest_mean * widest_mean > least_variance;
    if (is_centred()) return {mean, sums.squares - mean * mean, rounding, all, varies};
    return {0, sums.squares, {0, rounding.squares}, {0, all.squares}, varies};
  }

  Moment moment_;
  float product_error_;
  float promotions_;
  float term_rounding_;
  float square_rounding_;
};

}  // namespace corr::math
