#pragma once

#include <span>

#include "kernels/devices.hpp"
#include "kernels/opencl/runtime.hpp"

namespace kikudex::opencl {

/// How the product kernel that was built divides its work; see matches.cl.
struct Tiling {
  static constexpr size_t depth_step = 16;
  size_t pattern_panel = 0;
  size_t entry_panel = 0;
  size_t pattern_tile = 0;
  size_t entry_tile = 0;
  size_t group_side = 1;
};

/// A device with the kernels built for it, and one in-order queue that all threads share.
class Session {
 public:
  Session(cl::Device device, KernelShape shape);

  const cl::Device& device() const { return device_; }
  const cl::CommandQueue& queue() const { return queue_; }
  const Tiling& tiling() const { return tiling_; }

  cl::Buffer allocate(size_t bytes) const { return {context_, CL_MEM_READ_WRITE, bytes}; }
  cl::Buffer allocate_zeros(size_t bytes) const;

  /// Copies before it returns, without waiting for the queue.
  template <class T>
  cl::Buffer upload(std::span<const T> values) const {
    return {context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.size_bytes(),
            const_cast<T*>(values.data())};
  }

  /// Waits for all that is in the queue.
  template <class T>
  void download(const cl::Buffer& buffer, std::span<T> values) const {
    queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size_bytes(), values.data());
  }

  /// Queues a kernel over at least `items`, in groups of `group`. A size_t is passed as a uint.
  template <class... Arguments>
  cl::Event launch(const char* name, Shape items, Shape group,
                   const Arguments&... arguments) const {
    cl::Kernel kernel(program_, name);  // Its own object, as arguments are not thread-safe.
    cl_uint position = 0;
    (kernel.setArg(position++, as_argument(arguments)), ...);
    cl::Event done;
    queue_.enqueueNDRangeKernel(
        kernel, cl::NullRange,
        {round_up(items.columns, group.columns), round_up(items.rows, group.rows)},
        {group.columns, group.rows}, nullptr, &done);
    return done;
  }

  /// For kernels that take any group. It never varies, since PoCL compiles again for each size.
  Shape plain_group() const { return {1, plain_group_size_}; }

 private:
  static cl_uint as_argument(size_t value) { return static_cast<cl_uint>(value); }
  static cl::Buffer as_argument(const cl::Buffer& buffer) { return buffer; }

  void build(const char* products_source, const std::string& defines);
  size_t group_limit(const char* kernel) const;

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Program program_;
  Tiling tiling_;
  size_t plain_group_size_ = 64;
};

}  // namespace kikudex::opencl
