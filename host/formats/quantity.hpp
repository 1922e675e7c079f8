#pragma once

namespace corr {

/// Which of a band's matrices a file holds.
enum class Quantity { r, n, p };

}  // namespace corr
