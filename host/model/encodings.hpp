#pragma once

#include "model/job.hpp"

// What the planner and both backends ask of a source's encoding.
namespace corr {

inline constexpr Index genotypes_per_byte = 4;

bool holds_genotypes(const Source& source);

/// Whether the encoding rules out NaN and infinity.
bool is_gap_free(const Source& source);

/// How many entries a sparse source has at most; nothing for any other.
std::optional<Index> sparse_entries(const Source& source);

/// How many bytes the whole source sends over the bus, roughly.
double bytes_as_stored(const Source& source);

/// Whether the method can be had from exact sums of the values as they are, and the job leaves the choice to corr.
bool allows_integer_sums(const Job& job);

/// The same, where both inputs are genotypes.
bool sums_genotypes(const Job& job);

}  // namespace corr
