#include "formats/brain/brain_formats.hpp"

namespace corr {

FormatHandler nifti_handler() {
  return {.about = {.name = "nifti",
                    .description = "a NIfTI image",
                    .reads = {".nii"},
                    .writes = {".nii"},
                    .options = {"mask"},
                    .gzip = true},
          .open = open_nifti,
          .parses_at_once = true,
          .create_matrix = create_image,
          .create_summary = create_summary_image};
}

FormatHandler cifti_handler() {
  return {
      .about = {.name = "cifti",
                .description = "a CIFTI file",
                .reads = {".dtseries.nii", ".ptseries.nii", ".dscalar.nii", ".pscalar.nii", ".dconn.nii", ".pconn.nii"},
                .writes = {".dconn.nii", ".pconn.nii", ".dscalar.nii", ".pscalar.nii", ".dtseries.nii",
                           ".ptseries.nii"},
                .gzip = true},
      .open = open_cifti,
      .create_matrix = create_image,
      .create_summary = create_summary_image};
}

}  // namespace corr
