#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "bench/platform.hpp"
#include "bench/timing.hpp"

namespace corr::bench {

using Nested = std::vector<std::vector<float>>;

/// Where one call's time went, in ms.
struct CallTimes {
  double host_allocate = 0;
  double gpu_allocate = 0;
  /// Between the nested vectors and a buffer.
  double pack = 0;
  double upload = 0;
  double kernel = 0;
  double download = 0;
  double unpack = 0;
  double host_free = 0;
  double gpu_free = 0;
  double total = 0;
};

struct Step {
  double CallTimes::*ms;
  const char* key;
  /// A column's heading, in two lines.
  std::array<const char*, 2> heading;
};

inline constexpr std::array steps{Step{&CallTimes::host_allocate, "host_allocate", {"Host", "malloc"}},
                                  Step{&CallTimes::gpu_allocate, "gpu_allocate", {"GPU", "malloc"}},
                                  Step{&CallTimes::pack, "pack", {"From", "vectors"}},
                                  Step{&CallTimes::upload, "upload", {"CPU to", "GPU"}},
                                  Step{&CallTimes::kernel, "kernel", {"", "Kernel"}},
                                  Step{&CallTimes::download, "download", {"GPU to", "CPU"}},
                                  Step{&CallTimes::unpack, "unpack", {"To", "vectors"}},
                                  Step{&CallTimes::host_free, "host_free", {"Host", "free"}},
                                  Step{&CallTimes::gpu_free, "gpu_free", {"GPU", "free"}},
                                  Step{&CallTimes::total, "total", {"", "Total"}}};

/// A way to compute the nested vectors, called several times.
struct Variant {
  std::string name;
  /// Each step's median.
  CallTimes times;
  Spread total;
  int calls = 0;
  double max_error = 0;
};

/// Downloads of the result's size, in GB/s.
struct DownloadRates {
  double pinned = 0;
  double fresh_malloc = 0;
  double vector = 0;
};

struct PlainFigures {
  /// What the process's first call took beyond a later one, which goes into loading cuBLAS and the kernels.
  double cublas_ms = 0;
  Variant pinned;
  Variant ordinary;
  DownloadRates downloads;
};

struct ForumFigures {
  Platform platform;
  Index rows = 0;
  Index columns = 0;
  /// The rows that the reference ran on, and every result was checked on.
  Index reference_rows = 0;
  /// Scaled to all rows by the number of pairs.
  double reference_ms = 0;
  /// Empty without a GPU.
  std::optional<PlainFigures> plain;
  Variant first_call;
  Variant warm;
  /// The warm engine between flat arrays that the caller has pinned and keeps. Empty without a GPU.
  std::optional<Variant> callers_pinned;

  [[nodiscard]] std::vector<Variant> variants() const;
};

/// Throws Error if a result differs from the reference.
ForumFigures measure_forum(const BenchOptions& options, const Progress& progress);

/// A claim of the forum's thread, and what was measured of it.
struct Finding {
  std::string claim;
  bool holds = false;
  std::string evidence;
};

/// Empty without a GPU.
std::vector<Finding> findings_of(const ForumFigures& figures);

}  // namespace corr::bench
