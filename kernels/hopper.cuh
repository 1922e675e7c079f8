#pragma once

#include <cuda.h>

#include <cstdint>

// Hopper's instructions for a pipelined product: mbarriers, TMA (the tensor memory accelerator, which copies boxes
// between global and shared memory) and wgmma (which multiplies on the tensor cores, a warpgroup at a time).
namespace corr::kernels::hopper {

/// Four warps that issue wgmma together.
inline constexpr int warpgroup_threads = 128;

/// In shared memory.
using Address = std::uint32_t;

__device__ inline Address shared_address(const void* pointer) {
  return static_cast<Address>(__cvta_generic_to_shared(pointer));
}

__device__ inline void init_barrier(Address barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes this thread's writes to shared memory, initialized barriers among them, visible to TMA and wgmma.
__device__ inline void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ inline void arrive(Address barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ inline void arrive_expecting(Address barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Waits until the barrier's phase with this parity is over.
__device__ inline void wait(Address barrier, int parity) {
  asm volatile(
      "{\n"
      ".reg .pred over;\n"
      "again:\n"
      "mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
      "@!over bra again;\n"
      "}" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Starts to copy the box at (row, column) of the map. Its bytes count towards what the barrier expects.
__device__ inline void tma_load(Address to, const CUtensorMap& map, int column, int row, Address barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(to), "l"(&map), "r"(column), "r"(row), "r"(barrier)
               : "memory");
}

/// A barrier for one warpgroup alone. Barrier 0 is that of __syncthreads.
__device__ inline void sync_warpgroup(int warpgroup) {
  asm volatile("bar.sync %0, %1;" ::"r"(warpgroup + 1), "n"(warpgroup_threads) : "memory");
}

/// A producer warpgroup hands its registers to the consumers, whose accumulators need more than an even share.
template <int Count>
__device__ inline void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ inline void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

/// wgmma's descriptor for rows of 128 bytes with the 128-byte swizzle, in groups of eight that lie 1024 bytes apart.
__device__ inline std::uint64_t matrix_descriptor(Address rows) {
  return (rows & 0x3ffff) >> 4 | 1ULL << 16 | (1024ULL >> 4) << 32 | 1ULL << 62;
}

/// A warpgroup's 64 x 128 sums. A thread's value 4j + 2h + e is at row 16 warp + 8h + lane / 4, and at column
/// 8j + 2 (lane % 4) + e.
struct Accumulator {
  static constexpr int count = 64;
  float value[count];
};

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int StillRunning>
__device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillRunning) : "memory");
}

/// Keeps the compiler from moving a use of the accumulator across wgmma_wait.
__device__ inline void fence_accumulator(Accumulator& accumulator) {
#pragma unroll
  for (float& value : accumulator.value) asm volatile("" : "+f"(value)::"memory");
}

/// Starts accumulator = left * transpose(right) + (keep ? accumulator : 0), over 16 values of depth.
__device__ inline void wgmma(Accumulator& accumulator, std::uint64_t left, std::uint64_t right, int keep) {
  float(&s)[Accumulator::count] = accumulator.value;
#define CORR_4(i) "+f"(s[i]), "+f"(s[i + 1]), "+f"(s[i + 2]), "+f"(s[i + 3])
#define CORR_16(i) CORR_4(i), CORR_4(i + 4), CORR_4(i + 8), CORR_4(i + 12)
  asm volatile(
      "{\n"
      ".reg .pred keep;\n"
      "setp.ne.b32 keep, %66, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, keep, 1, 1, 0, 0;\n"
      "}"
      : CORR_16(0), CORR_16(16), CORR_16(32), CORR_16(48)
      : "l"(left), "l"(right), "r"(keep));
#undef CORR_16
#undef CORR_4
}

/// Limits r to [-1, 1] and keeps NaN.
__device__ inline float clamp_correlation(float r) {
  asm("min.NaN.xorsign.abs.f32 %0, %0, 0f3F800000;" : "+f"(r));
  return r;
}

}  // namespace corr::kernels::hopper
