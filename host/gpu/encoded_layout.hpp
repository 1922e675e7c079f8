#pragma once

#include "core/host_memory.hpp"
#include "integer_rows.hpp"
#include "model/encodings.hpp"
#include "model/plan.hpp"

// What a source's encoding means for a plan and for its GPU memory. Pure host code, like layout.hpp.
namespace corr::gpu {

/// Whether a panel arrives in another form than rows of the source's float type.
bool needs_decoding(const Source& source);

/// For a dense encoding or genotypes: the bytes of a line of so many values.
Index line_bytes(const Encoding& encoding, Index length);

/// Whether the entries of a panel with so many cells can go as NarrowEntry.
bool packs_narrow(const SparseEncoding& encoding, Index cells);

/// Empty unless the source is sparse and has them.
std::span<const double> observation_scales(const Source& source);

/// Room for any panel of either input as it arrives; 0 if neither needs decoding.
Index encoded_bytes(const Job& job, Index panel_rows);

/// Once a panel is prepared, only pairs with gaps go back to its values. So where the encodings rule gaps out, all
/// panels are decoded into the same memory, and a slot takes half the room or less.
bool shares_decoded_rows(const Job& job);

/// Whether the job suits Product::int8.
bool multiplies_integers(const Job& job);

/// For Product::int8: a slot's rows, and the scratch of the products.
kernels::IntegerRows carve_integer_rows(const Job& job, Index panel_rows, Carver& carver);
kernels::IntegerSums carve_integer_sums(const Job& job, Index panel_rows, Carver& carver);

}  // namespace corr::gpu
