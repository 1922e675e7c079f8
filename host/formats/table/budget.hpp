#pragma once

#include <string>
#include <string_view>

#include "formats/table/byte_stream.hpp"
#include "formats/table/table_options.hpp"

/// What reading a table takes of TableOptions::host_memory.
namespace corr::table {

/// Buffers get this fraction of a budget, and the table the rest.
inline constexpr Index buffer_share = 8;

/// What a std::string of this length takes, in place and on the heap.
Index name_bytes(Index length);

/// What parsing one line takes: its text in the stream and in a growing block, its values and its columns' roles.
Index line_bytes(Index length, Index fields);

/// The budget for `held` bytes of values and names, if the buffers need at least `least_buffers`.
Index budget_for(Index held, Index least_buffers);

/// Whether to stop reading on only to learn the size, since the input may be endless.
bool is_hopeless(Index needed, const TableOptions& options);

/// The most text that may be looked at to decide a layout.
std::size_t most_look_ahead(const TableOptions& options);

/// Throws OutOfMemory. `roughly` stands before the budget, as in "more than ".
[[noreturn]] void refuse_for_memory(const std::string& file, const TableOptions& options, Index needed,
                                    std::string_view roughly);

/// For a table of which not even the first lines fit: counts the fields in the rest of the stream, which starts at
/// `line`, to name a budget that is sure to do.
[[noreturn]] void refuse_wide_table(ByteStream& stream, Index line, const TableOptions& options);

}  // namespace corr::table
