#include <corr/error.hpp>
#include <cstdint>
#include <vector>

#include "formats/array/npy.hpp"
#include "require.hpp"
#include "source/memory_source.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace corr;
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  ArrayLayout layout;
  try {
    layout = parse_npy_header(file.substr(0, most_npy_header_bytes), std::ssize(file));
  } catch (const InputError& error) {
    fuzz::require_one_line(error.what());
    return 0;
  }
  fuzz::require(layout.rows > 0 && layout.columns > 0 && layout.offset > 0, "an array is not empty");
  fuzz::require(layout.bytes() <= static_cast<double>(std::ssize(file) - layout.offset), "an array lies in its file");

  const ArrayLayout stored = layout.column_major ? layout.transposed() : layout;
  Input array;
  array.data = data + stored.offset;
  array.type = stored.type;
  array.column_stride_bytes = bytes_of(stored.type);
  array.row_stride_bytes = stored.columns * array.column_stride_bytes;
  array.byte_swapped = stored.byte_swapped;
  std::vector<double> values(stored.rows * stored.columns);
  convert(array, {0, stored.rows}, {0, stored.columns}, values.data(), stored.columns);
  return 0;
}
