#pragma once

#include "model/job.hpp"

namespace corr {

class OutputFile;

/// Writes the names of the result's rows, one a line, and those of its columns unless they are the same.
/// Variables without names go by their indices. The caller then commits the file.
void write_labels(OutputFile& file, const Job& job);

}  // namespace corr
