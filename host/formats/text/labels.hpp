#pragma once

#include <span>

#include "model/job.hpp"

namespace corr {

class OutputFile;

/// Writes the variables' names, or else their indices, one a line: in `order` if there is one.
void write_names(OutputFile& file, const SourceInfo& info, std::span<const Index> order = {});

/// Writes the names of the result's rows, one a line, and those of its columns unless they are the same.
/// Variables without names go by their indices. The caller then commits the file.
void write_labels(OutputFile& file, const Job& job);

}  // namespace corr
