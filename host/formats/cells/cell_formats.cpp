#include "formats/cells/cell_formats.hpp"

#include "formats/cells/tenx_folder.hpp"

namespace corr {

FormatHandler tenx_folder_handler() {
  return {.about = {.name = "10x", .description = "a 10x folder", .options = {"by"}},
          .recognizes = is_tenx_folder,
          .open = open_tenx_folder,
          .parses_at_once = true,
          .companions = tenx_files,
          .holds_cells = true};
}

FormatHandler tenx_h5_handler() {
  return {.about = {.name = "10x-h5", .description = "a 10x .h5 file", .reads = {".h5"}, .options = {"by"}},
          .open = open_tenx_h5,
          .parses_at_once = true,
          .holds_cells = true};
}

FormatHandler h5ad_handler() {
  return {.about = {.name = "h5ad", .description = "an .h5ad file", .reads = {".h5ad"}, .options = {"by", "layer"}},
          .open = open_h5ad,
          .parses_at_once = true,
          .holds_cells = true};
}

}  // namespace corr
