#pragma once

#include <array>
#include <corr/names.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/platform.hpp"
#include "bench/timing.hpp"

namespace corr::bench {

enum class Allocator { malloc, vector, cuda_malloc, cuda_host_alloc, driver_host_alloc, register_small, register_huge };
enum class Path { pinned, pageable, ring, one_thread, all_threads };
enum class Direction { up, down, both, within_host };

/// One buffer's life. For memory that is registered, that is its allocation and unregistering is its free.
struct Lifetime {
  Index bytes = 0;
  double allocate_ms = 0;
  double touch_ms = 0;
  double free_ms = 0;
};

struct AllocationSeries {
  Allocator allocator{};
  /// Medians, by ascending size.
  std::vector<Lifetime> points;

  [[nodiscard]] Cost cost(double Lifetime::*step) const;
};

struct Rate {
  /// Of one transfer.
  Index bytes = 0;
  /// For Direction::both, the sum of the two.
  double gb_per_s = 0;
};

struct TransferSeries {
  Path path{};
  Direction direction{};
  /// By ascending size.
  std::vector<Rate> points;
};

/// Pinned transfers to and from memory that this node's CPUs touched first.
struct NodeRates {
  int node = 0;
  double up_gb_per_s = 0;
  double down_gb_per_s = 0;
};

struct MemoryFigures {
  Platform platform;
  std::vector<AllocationSeries> allocations;
  std::vector<TransferSeries> transfers;
  /// Whether the budgets cut off the larger sizes.
  bool limited = false;
  /// The kernel's setting for transparent huge pages, such as "madvise".
  std::string huge_pages;
  int nodes = 0;
  std::optional<int> gpu_node;
  /// Empty unless there is a GPU and a choice of nodes.
  std::vector<NodeRates> node_rates;
};

MemoryFigures measure_memory(const BenchOptions& options, const Progress& progress);

struct Payback {
  Allocator allocator{};
  /// What pinning and unpinning add to a buffer's life.
  double extra_ms_per_mib = 0;
  /// How many transfers of the whole buffer make up for that; empty if pinned ones are no faster.
  std::optional<Index> transfers;
};

struct Advice {
  /// What a large transfer saves by being pinned, averaged over the two directions.
  double saving_ms_per_mib = 0;
  std::vector<Payback> paybacks;
  /// The smallest pinned transfer that reaches `full_bus` of the best rate, in both directions.
  Index chunk_bytes = 0;

  static constexpr double full_bus = 0.9;
};

/// Empty without a GPU.
std::optional<Advice> advice_of(const MemoryFigures& figures);

}  // namespace corr::bench

namespace corr {

template <>
inline constexpr std::array names_of<bench::Allocator>{"malloc"sv,
                                                       "std::vector"sv,
                                                       "cudaMalloc"sv,
                                                       "cudaHostAlloc"sv,
                                                       "cuMemHostAlloc"sv,
                                                       "cudaHostRegister, 4 KiB pages"sv,
                                                       "cudaHostRegister, huge pages"sv};
template <>
inline constexpr std::array names_of<bench::Path>{"pinned"sv, "pageable"sv, "through the ring"sv, "one thread"sv,
                                                  "all threads"sv};
template <>
inline constexpr std::array names_of<bench::Direction>{"up"sv, "down"sv, "both"sv, "host copy"sv};

}  // namespace corr
