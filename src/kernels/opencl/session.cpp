#include "kernels/opencl/session.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace kikudex::opencl {

namespace {

constexpr size_t most_lanes = 8;
/// Transfers go in pieces, so that the next is copied while one is on its way.
constexpr size_t piece_bytes = size_t{1} << 20;
constexpr size_t pinned_bytes = 4 * piece_bytes;
constexpr size_t least_budget = size_t{16} << 20;

}  // namespace

/// A queue, with what no two threads may share.
struct Session::Lane {
  Lane(const cl::Context& context, const cl::Device& device)
      : queue(context, device),
        pinned(context, CL_MEM_ALLOC_HOST_PTR, pinned_bytes),
        staging(static_cast<std::byte*>(queue.enqueueMapBuffer(
            pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, pinned_bytes))) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    clEnqueueUnmapMemObject(queue(), pinned(), staging, 0, nullptr, nullptr);
    clFinish(queue());
  }

  cl::CommandQueue queue;
  cl::Buffer pinned;
  std::byte* staging;
  std::map<std::string_view, cl::Kernel> kernels;
};

Session::Session(const cl::Device& device, size_t memory_bytes, KernelShape shape,
                 const Remember& remember)
    : device_(device),
      context_(device),
      program_(build_program(context_, shape, remember)),
      compute_units_(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
      shares_memory_(device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != CL_FALSE),
      limits_{memory_bytes, device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
              shares_memory_ ? size_t{128} << 20 : memory_bytes / 8},
      pool_(std::make_shared<MemoryPool>(context_, limits_)),
      budget_(memory_bytes) {}

Session::~Session() = default;

size_t Session::host_bytes() const {
  return most_lanes * pinned_bytes + (shares_memory_ ? limits_.idle : 0);
}

size_t Session::batch_bytes() const {
  // Each thread has several buffers of a batch's size.
  const size_t at_first = std::min(
      {limits_.total / 256, limits_.one_buffer / 8, size_t{shares_memory_ ? 4U : 16U} << 20});
  return divide_up(at_first, limits_.total / budget_);
}

bool Session::halve_budget() {
  pool_->shrink();
  if (budget_ / 2 < least_budget) return false;
  budget_ = budget_ / 2;
  return true;
}

void Session::run(const std::function<void(Work&)>& task) {
  checked([&] {
    Work work(*this);
    task(work);
    work.finish();
  });
}

Work::Work(Session& session) : session_(session) {
  std::unique_lock lock(session.lane_mutex_);
  if (session.free_lanes_.empty() && session.lane_count_ < most_lanes) {
    lane_ = std::make_unique<Session::Lane>(session.context_, session.device_);
    ++session.lane_count_;
    return;
  }
  session.lane_freed_.wait(lock, [&] { return !session.free_lanes_.empty(); });
  lane_ = std::move(session.free_lanes_.back());
  session.free_lanes_.pop_back();
}

Work::~Work() {
  if (!held_.empty()) clFinish(lane_->queue());  // After an exception.
  const std::scoped_lock lock(session_.lane_mutex_);
  session_.free_lanes_.push_back(std::move(lane_));
  session_.lane_freed_.notify_one();
}

void Work::finish() {
  if (!held_.empty()) lane_->queue.finish();
  held_.clear();
  staged_bytes_ = 0;
}

cl::Kernel& Work::kernel_named(const char* name) {
  cl::Kernel& kernel = lane_->kernels[name];
  if (kernel() == nullptr) kernel = cl::Kernel(session_.program_.kernels, name);
  return kernel;
}

void Work::enqueue(const cl::Kernel& kernel, Shape items, Shape group) {
  lane_->queue.enqueueNDRangeKernel(
      kernel, cl::NullRange,
      {round_up(items.columns, group.columns), round_up(items.rows, group.rows)},
      {group.columns, group.rows});
  lane_->queue.flush();  // A watchdog times all that is submitted together.
}

std::byte* Work::stage(size_t bytes) {
  if (staged_bytes_ + bytes > pinned_bytes) {
    lane_->queue.finish();
    staged_bytes_ = 0;
  }
  return lane_->staging + std::exchange(staged_bytes_, staged_bytes_ + round_up(bytes, 256));
}

void Work::write_bytes(std::span<const std::byte> bytes, const Memory& to, size_t first) {
  held_.push_back(to);
  for (size_t done = 0; done < bytes.size(); done += piece_bytes) {
    const size_t size = std::min(piece_bytes, bytes.size() - done);
    void* staged = std::memcpy(stage(size), &bytes[done], size);
    lane_->queue.enqueueWriteBuffer(*to, CL_FALSE, first + done, size, staged);
    if (size == piece_bytes) lane_->queue.flush();
  }
}

void Work::read_bytes(const Memory& from, std::span<std::byte> bytes) {
  for (size_t done = 0; done < bytes.size(); done += piece_bytes) {
    const size_t size = std::min(piece_bytes, bytes.size() - done);
    std::byte* staged = stage(size);
    lane_->queue.enqueueReadBuffer(*from, CL_TRUE, done, size, staged);
    std::memcpy(&bytes[done], staged, size);
  }
}

}  // namespace kikudex::opencl
