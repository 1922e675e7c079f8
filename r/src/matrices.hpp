#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <corr/request.hpp>
#include <cstdint>
#include <span>

#include "values.hpp"

namespace corr::r {

inline double as_r_number(double value) { return std::isnan(value) ? NA_REAL : value; }

/// R takes its memory in small pages, and faulting those in would cost as much as computing the result.
inline void prefer_huge_pages(void* data, Index bytes) {
  constexpr Index huge_page = 2 << 20;
  const auto skipped = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(data) % huge_page);
  if (bytes >= skipped + huge_page) madvise(static_cast<char*>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
}

/// The R vectors that the library fills with r, and with n and p if `tests` is set.
class Matrices {
 public:
  Matrices(const ResultInfo& result, bool upper, bool tests)
      : variables_(result.rows.rows), upper_(upper), square_(&result.rows == &result.columns && !upper) {
    const Index members = std::max<Index>(result.members, 1);
    shape_ =
        upper ? Shape{members, variables_ * (variables_ - 1) / 2} : Shape{members * variables_, result.columns.rows};
    // The library is fastest at filling rows, and a symmetric matrix reads the same either way. R turns a stack around.
    by_columns_ = !square_ && !upper && result.members == 0;
    r_ = allocate(REALSXP, cells());
    if (result.precision == Precision::f32) floats_ = Matrix<float>(shape_.rows, shape_.columns);
    if (!tests) return;
    n_ = allocate(INTSXP, cells());
    p_ = allocate(REALSXP, cells());
  }

  [[nodiscard]] Outputs outputs() {
    Outputs out(view(REAL(r_)));
    if (floats_.data() != nullptr) out.r = view(floats_.data());
    if (n_ != R_NilValue) out.n = view(INTEGER(n_));
    if (p_ != R_NilValue) out.p = view(REAL(p_));
    out.upper = upper_;
    return out;
  }

  /// `attributes` is a list such as attributes() gives. They are set here because R would copy the values to set them.
  void set_attributes(SEXP attributes) {
    const std::vector<std::string> names = texts_of(Rf_getAttrib(attributes, R_NamesSymbol));
    for (R_xlen_t i = 0; i < std::ssize(names); ++i) {
      for (SEXP vector : {SEXP{r_}, SEXP{n_}, SEXP{p_}}) {
        if (vector == R_NilValue) continue;
        cpp11::safe[Rf_setAttrib](vector, cpp11::safe[Rf_install](names[i].c_str()), VECTOR_ELT(attributes, i));
      }
    }
  }

  /// Makes the library's values R's: doubles, NA for NaN, and if `unit_diagonal`, 1 for a variable with itself.
  Elements finish(const Report& report, bool unit_diagonal) {
    const std::span<double> r(REAL(r_), cells());
    if (floats_.data() != nullptr) std::copy_n(floats_.data(), r.size(), r.begin());
    // Without gaps and constants, a pair is NaN only if the rows are too short, and then all are.
    const bool has_flaws = report.missing_cells > 0 || report.constant_rows > 0;
    for (SEXP vector : {SEXP{r_}, SEXP{p_}}) {
      if (Rf_xlength(vector) == 0 || !(has_flaws || std::isnan(REAL(vector)[0]))) continue;
      for (double& value : std::span(REAL(vector), r.size())) {
        if (std::isnan(value)) value = NA_REAL;
      }
    }
    if (unit_diagonal && square_) {
      for (Index row = 0; row < shape_.rows; ++row) r[row * variables_ + row % variables_] = 1;
    }
    return {{"r", r_}, {"n", n_}, {"p", p_}};
  }

 private:
  [[nodiscard]] Index cells() const { return shape_.rows * shape_.columns; }

  template <class T>
  MatrixView<T> view(T* data) const {
    prefer_huge_pages(data, cells() * Index{sizeof(T)});
    if (by_columns_) return MatrixView<T>{data, shape_.columns, shape_.rows}.transposed();
    return {data, shape_.rows, shape_.columns};
  }

  Index variables_;
  bool upper_;
  bool square_;
  bool by_columns_ = false;
  Shape shape_;
  cpp11::sexp r_, n_, p_;
  /// R has no float32, so a result at that precision is computed here and then widened.
  Matrix<float> floats_;
};

}  // namespace corr::r
