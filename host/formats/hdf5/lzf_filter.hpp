#pragma once

#include "formats/hdf5/library.hpp"

namespace corr::hdf5 {

/// h5py's own compression, which anndata offers beside gzip. HDF5 itself does not know it.
inline constexpr H5Z_filter_t lzf_filter = 32000;

/// Teaches HDF5 to undo it, if liblzf is there.
void register_lzf_filter(const Session& h5);

}  // namespace corr::hdf5
