#include "gpu/staging_ring.hpp"

#include <cstring>
#include <limits>

#include "core/bytes.hpp"
#include "core/host_memory.hpp"

namespace corr::gpu {

void start_copy(const DeviceRectangle& device, const void* host, Index host_pitch_bytes, cudaMemcpyKind direction,
                cudaStream_t stream) {
  if (device.rows > 1 && device.pitch_bytes > std::numeric_limits<int>::max()) {
    // Past the largest pitch that CUDA takes.
    for (Index row = 0; row < device.rows; ++row) {
      start_copy({static_cast<std::byte*>(device.start) + row * device.pitch_bytes, 1, device.row_bytes},
                 static_cast<const std::byte*>(host) + row * host_pitch_bytes, device.row_bytes, direction, stream);
    }
    return;
  }
  const bool up = direction == cudaMemcpyHostToDevice;
  void* to = up ? device.start : const_cast<void*>(host);
  const void* from = up ? host : device.start;
  const bool packed =
      device.rows == 1 || (device.pitch_bytes == device.row_bytes && host_pitch_bytes == device.row_bytes);
  check(packed ? cudaMemcpyAsync(to, from, device.bytes(), direction, stream)
               : cudaMemcpy2DAsync(to, up ? device.pitch_bytes : host_pitch_bytes, from,
                                   up ? host_pitch_bytes : device.pitch_bytes, device.row_bytes, device.rows, direction,
                                   stream),
        up ? "upload" : "download");
}

// Registering huge pages that are already there costs a fraction of cudaHostAlloc.
StagingRing::StagingRing(Index bytes, ThreadPool& pool)
    : bytes_(bytes), pages_(allocate_pages(bytes)), shares_(pool.workers()) {
  auto* start = static_cast<std::byte*>(pages_.get());
  const Range all{0, bytes};
  pool.for_each(all.pieces(huge_page), [&](Index page, int) {
    const Range some = all.piece(page, huge_page);
    std::memset(start + some.begin, 0, some.size());
  });
  const cudaError_t status = cudaHostRegister(start, bytes, cudaHostRegisterDefault);
  if (status == cudaSuccess) pinned_.reset(start);
  check(status, "pin host memory");
  for (Share& share : shares_) {
    for (Buffer& buffer : share.buffers) {
      buffer.data = start;
      start += buffer_bytes();
    }
  }
}

StagingRing::~StagingRing() { abandon(); }

StagingRing::Buffer& StagingRing::idle_buffer(int worker) {
  Buffer& buffer = shares_[worker].buffers[shares_[worker].turn];
  buffer.transfer.settle(clock_);
  return buffer;
}

const void* StagingRing::fetch_bytes(int worker, const void* from, Index bytes) {
  void* to = idle_buffer(worker).data;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream(worker)), "download");
  check(cudaStreamSynchronize(stream(worker)), "download");
  return to;
}

void StagingRing::upload(int worker, const DeviceRectangle& to, const std::function<void(void*)>& fill,
                         cudaStream_t consumer) {
  fill(next_buffer(worker));
  send(worker, to, consumer);
}

void StagingRing::send(int worker, const DeviceRectangle& to, cudaStream_t consumer) {
  Buffer& buffer = idle_buffer(worker);
  shares_[worker].turn ^= 1;
  buffer.transfer.begin(stream(worker), Phase::upload, to.bytes());
  start_copy(to, buffer.data, to.row_bytes, cudaMemcpyHostToDevice, stream(worker));
  buffer.transfer.end(stream(worker));
  if (consumer != nullptr) buffer.transfer.hold_back(consumer);
}

const std::byte* StagingRing::download(int worker, std::span<const DeviceRectangle> from) {
  Buffer& buffer = idle_buffer(worker);
  Index bytes = 0;
  for (const DeviceRectangle& rectangle : from) bytes += rectangle.bytes();
  buffer.transfer.begin(stream(worker), Phase::download, bytes);
  std::byte* to = buffer.data;
  for (const DeviceRectangle& rectangle : from) {
    if (rectangle.bytes() > 0) start_copy(rectangle, to, rectangle.row_bytes, cudaMemcpyDeviceToHost, stream(worker));
    to += rectangle.bytes();
  }
  buffer.transfer.end(stream(worker));
  buffer.transfer.settle(clock_);
  return buffer.data;
}

void StagingRing::drain() {
  for (Share& share : shares_) {
    for (Buffer& buffer : share.buffers) buffer.transfer.settle(clock_);
  }
}

void StagingRing::abandon() noexcept {
  for (Share& share : shares_) {
    cudaStreamSynchronize(share.stream.get());
    for (Buffer& buffer : share.buffers) buffer.transfer.forget();
  }
}

}  // namespace corr::gpu
