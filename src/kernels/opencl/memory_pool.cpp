#include "kernels/opencl/memory_pool.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include "core/matrix.hpp"

namespace kikudex::opencl {

Memory MemoryPool::take(size_t bytes) {
  if (bytes > limits_.one_buffer) {
    throw_device_full(fmt::format("{} MiB are needed in one piece, and it allows {}", bytes >> 20,
                                  limits_.one_buffer >> 20));
  }
  // Four sizes to an octave, so that batches of nearly one size share their buffers.
  const size_t size = std::min(
      round_up(std::max<size_t>(bytes, 1), std::max<size_t>(std::bit_floor(bytes) / 4, 4096)),
      limits_.one_buffer);
  cl::Buffer buffer;
  {
    const std::scoped_lock lock(mutex_);
    if (used_bytes_ + size > limits_.total) {
      throw_device_full(fmt::format("it has {} MiB", limits_.total >> 20));
    }
    const auto found = std::ranges::find(idle_, size, &std::pair<size_t, cl::Buffer>::first);
    if (found != idle_.end()) {
      buffer = found->second;
      idle_.erase(found);
      idle_bytes_ -= size;
    } else {
      trim(limits_.total - used_bytes_ - size);
      buffer = cl::Buffer(context_, CL_MEM_READ_WRITE, size);
    }
    used_bytes_ += size;
  }
  return {new cl::Buffer(buffer), [pool = shared_from_this(), size](const cl::Buffer* own) {
            pool->give_back(size, *own);
            delete own;
          }};
}

void MemoryPool::shrink() {
  const std::scoped_lock lock(mutex_);
  limits_.idle /= 2;
  trim(0);
}

void MemoryPool::give_back(size_t bytes, const cl::Buffer& buffer) {
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= bytes;
  idle_bytes_ += bytes;
  idle_.emplace_front(bytes, buffer);
  trim(limits_.idle);
}

void MemoryPool::trim(size_t kept) {
  for (; idle_bytes_ > kept; idle_.pop_back()) idle_bytes_ -= idle_.back().first;
}

}  // namespace kikudex::opencl
