#include "core/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <corr/edges.hpp>
#include <corr/error.hpp>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/bytes.hpp"
#include "core/faults.hpp"
#include "core/memory_meter.hpp"
#include "core/timeline.hpp"

namespace corr {
namespace {

/// Below this size glibc's malloc reuses freed blocks, which is faster than fresh pages that the kernel must clear.
constexpr Index least_mapped_bytes = 32 * mib - 4 * kib;
constexpr double most_bytes = 0x1p62;

[[noreturn]] void fail(double bytes) {
  throw OutOfMemory(fmt::format("cannot allocate {} of host memory; free some, or ask for less", format_bytes(bytes)),
                    static_cast<Index>(std::min(bytes, most_bytes)));
}

void* map(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail(static_cast<double>(bytes));
  // Advice only: first touch is several times faster on huge pages, and works without them.
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

/// Owns `block`, of which `bytes` from the first aligned address on are used and count on this thread's meter.
template <class Free>
std::shared_ptr<void> own_aligned(void* block, Free free, Index alignment, Index bytes) {
  const auto address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(block));
  std::unique_ptr<void, Free> owner(block, free);
  return {std::make_shared<std::pair<MemoryCharge, decltype(owner)>>(MemoryCharge(bytes), std::move(owner)),
          static_cast<std::byte*>(block) + (round_up(address, alignment) - address)};
}

}  // namespace

std::shared_ptr<void> detail::allocate(Index rows, Index columns, Index element_bytes) {
  if (rows < 0 || columns < 0) throw UsageError(fmt::format("a matrix cannot be {} x {}", rows, columns));
  const double wanted = static_cast<double>(rows) * static_cast<double>(columns) * static_cast<double>(element_bytes);
  if (wanted >= most_bytes || faults::strikes()) fail(wanted);
  const Index bytes = rows * columns * element_bytes;
  if (bytes >= least_mapped_bytes) return allocate_pages(bytes);
  void* block = std::malloc(bytes + cache_line);
  if (block == nullptr) fail(wanted);
  return own_aligned(block, std::free, cache_line, bytes);
}

std::shared_ptr<void> allocate_pages(Index bytes) {
  if (faults::strikes()) fail(static_cast<double>(bytes));
  const std::size_t mapped = round_up(bytes, huge_page) + huge_page;
  const auto unmap = [mapped](void* start) { munmap(start, mapped); };
  return own_aligned(map(mapped), unmap, huge_page, bytes);
}

void EdgeList::Unmap::operator()(Edge* edges) const { munmap(edges, bytes); }

std::span<Edge> EdgeList::extend(std::size_t count) {
  const std::size_t before = size();
  const std::size_t needed = (before + count) * sizeof(Edge);
  const std::size_t mapped = edges_ ? edges_.get_deleter().bytes : 0;
  if (needed > mapped) {
    // Linux aligns a mapping for huge pages only if its length is a multiple of them.
    const auto wanted = static_cast<Index>(std::max(needed, 2 * mapped));
    const std::size_t bytes = round_up(wanted, wanted < huge_page ? 64 * kib : huge_page);
    void* pages = edges_ ? mremap(edges_.get(), mapped, bytes, MREMAP_MAYMOVE) : map(bytes);
    if (pages == MAP_FAILED) fail(static_cast<double>(bytes));
    std::ignore = edges_.release();
    edges_ = {static_cast<Edge*>(pages), Unmap{bytes}};
  }
  size_ = before + count;
  return {edges_.get() + before, count};
}

void* HostArena::reserve(Index bytes, Timeline& timeline) {
  if (bytes > bytes_) {
    release(timeline);
    const auto timer = timeline.measure(Phase::allocate, bytes);
    storage_ = bytes < huge_page ? detail::allocate(1, bytes, 1) : allocate_pages(bytes);
    bytes_ = bytes;
  }
  return storage_.get();
}

void HostArena::release(Timeline& timeline) {
  if (!storage_) return;
  const auto timer = timeline.measure(Phase::free, bytes_);
  storage_.reset();
  bytes_ = 0;
}

}  // namespace corr
