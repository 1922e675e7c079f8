#pragma once

#include <string>
#include <vector>

#include "model/job.hpp"
#include "source/memory_source.hpp"

namespace corr::testing {

/// A source for writers that look only at its shape and names.
inline MemorySource variables(Index count, std::vector<std::string> names = {}) {
  static const float zero = 0;
  MemorySource source(MatrixView<const float>{&zero, count, 5, 0, 0}, "x");
  source.edit_info().variable_names = std::move(names);
  return source;
}

inline Job job_of(const Source& left, const Source& right) {
  return {.left = &left, .right = &right, .symmetric = &left == &right};
}

}  // namespace corr::testing
