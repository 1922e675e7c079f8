#include "formats/hdf5/lzf_filter.hpp"

#ifdef CORR_LZF_FILE
#include <liblzf/lzf.h>

#include <algorithm>
#include <cerrno>

#include "core/bytes.hpp"
#include "formats/reading/lazy_library.hpp"

namespace corr::hdf5 {
namespace {

/// HDF5 passes a filter nothing of its caller's. The session's lock guards both.
const Functions* functions_for_lzf = nullptr;
decltype(&lzf_decompress) decompress_lzf = nullptr;

/// Replaces the buffer, and returns the chunk's size, or 0 on failure.
std::size_t undo_lzf(unsigned /*flags*/, std::size_t setting_count, const unsigned* settings, std::size_t stored,
                     std::size_t* buffer_bytes, void** buffer) {
  // h5py's third setting is the size of a chunk, but too small for one of strings.
  const std::size_t expected = setting_count >= 3 ? settings[2] : 0;
  for (std::size_t room = std::max({expected, stored, std::size_t{1}}); room <= gib; room *= 2) {
    void* out = functions_for_lzf->H5allocate_memory(room, false);
    if (out == nullptr) break;
    const unsigned bytes = decompress_lzf(*buffer, stored, out, room);
    const bool needs_more_room = bytes == 0 && errno == E2BIG;
    if (bytes > 0) {
      std::swap(out, *buffer);
      *buffer_bytes = room;
    }
    functions_for_lzf->H5free_memory(out);
    if (!needs_more_room) return bytes;
  }
  return 0;
}

}  // namespace

void register_lzf_filter(const Session& h5) {
  static void* const library = load_lazily("lzf", CORR_LZF_FILE);
  if (library == nullptr) return;
  functions_for_lzf = h5.operator->();
  decompress_lzf = reinterpret_cast<decltype(decompress_lzf)>(dlsym(library, "lzf_decompress"));
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, undo_lzf};
  h5.check(h5->H5Zregister(&filter));
}

}  // namespace corr::hdf5
#else
void corr::hdf5::register_lzf_filter(const Session& /*h5*/) {}
#endif
