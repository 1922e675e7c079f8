#pragma once

#include <string>
#include <vector>

#include "source/source.hpp"

namespace corr {

/// Warnings about numbers that read well but would spoil the correlations: a few observations that carry nearly all the
/// variance of most variables, as annotations do, and far-out values that repeat, as codes for missing do. It reads a
/// sample of at most about a million values. The source must not lie in GPU memory.
///
/// `drops_by_name` says that the option `drop` can name the observations, as it can a table's columns.
std::vector<std::string> find_suspect_values(const Source& source, bool drops_by_name = false);

}  // namespace corr
