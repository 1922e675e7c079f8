#pragma once

#include "formats/format_handler.hpp"

namespace corr {

/// PLINK 1's binary genotypes: a .bed file with its .bim and .fam.
FormatHandler plink_handler();

}  // namespace corr
