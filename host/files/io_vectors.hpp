#pragma once

#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <span>

namespace corr {

/// How many of the pieces one system call takes.
inline int one_call_of(std::span<const iovec> pieces) {
  return static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
}

/// What is left of the pieces after their first `bytes`. The result does not start with an empty piece.
inline std::span<iovec> after(std::span<iovec> pieces, std::size_t bytes) {
  for (; !pieces.empty() && pieces[0].iov_len <= bytes; pieces = pieces.subspan(1)) bytes -= pieces[0].iov_len;
  if (!pieces.empty()) pieces[0] = {static_cast<char*>(pieces[0].iov_base) + bytes, pieces[0].iov_len - bytes};
  return pieces;
}

}  // namespace corr
