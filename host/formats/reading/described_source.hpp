#pragma once

#include <memory>

#include "formats/array/array_layout.hpp"
#include "source/source.hpp"

namespace corr {

/// A stored number x stands for slope * x + intercept.
struct Scaling {
  double slope = 1;
  double intercept = 0;

  [[nodiscard]] bool changes_nothing() const { return slope == 1 && intercept == 0; }
};

/// The dense values of one source, with what a file's header says about them. The shape, the type and the way to read
/// come from `values`, and the rest from `info`.
std::unique_ptr<Source> described(std::unique_ptr<Source> values, SourceInfo info, Scaling scaling = {});

/// An array that lies in `bytes` as the layout says, from the first byte on.
std::unique_ptr<Source> held_array(Matrix<std::byte> bytes, const ArrayLayout& layout);

}  // namespace corr
