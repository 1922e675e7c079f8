#pragma once

#include "cpu/pair_method.hpp"

namespace corr::cpu {

/// Turns some variables' correlations with all variables into their links. The panel starts at variable `first`.
template <class T>
void make_links(const math::ValueMap& adjacency, MatrixView<T> panel, Index first, Range variables);

/// The topological overlap of rows of links.
template <class T>
std::unique_ptr<PairMethod<T>> make_overlap(const MethodSetup& setup);

}  // namespace corr::cpu
