#include "python/watch.hpp"

#include <utility>

namespace kikudex::python {

namespace nb = nanobind;

constexpr std::chrono::milliseconds watch_interval{100};

nb::object to_text(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "replace");
}

void Watch::run(const std::function<void()>& job) {
  std::exception_ptr failure;
  std::thread thread([&] {
    try {
      job();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    changed_.notify_one();
  });
  try {
    while (serve()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  } catch (...) {
    const nb::gil_scoped_release released;
    {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
      tasks_.clear();  // This breaks their promises, which wakes the threads that wait for them.
    }
    thread.join();
    throw;
  }
  thread.join();
  if (failure) std::rethrow_exception(failure);
}

bool Watch::serve() {
  std::vector<Task> tasks;
  bool ended = false;
  {
    const nb::gil_scoped_release released;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, watch_interval, [&] { return ended_ || !tasks_.empty(); });
    tasks.swap(tasks_);
    ended = ended_;
  }
  for (Task& task : tasks) {
    task.work();
    task.done.set_value();
  }
  return !ended;
}

std::future<void> Watch::post(std::function<void()> work) {
  Task task{std::move(work)};
  std::future<void> done = task.done.get_future();
  const std::scoped_lock lock(mutex_);
  if (!stopped_) tasks_.push_back(std::move(task));
  changed_.notify_one();
  return done;
}

void Watch::ask(const std::function<void()>& task) { post(task).get(); }

void Watch::tell(const char* method, const std::string& message) {
  post([this, method, message] { listener_.attr(method)(to_text(message)); });
}

void Watch::report(const Progress& progress) {
  {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (progress.done > 0 && progress.done < progress.total && now - reported_ < watch_interval)
      return;
    reported_ = now;
  }
  post([this, unit = std::string(progress.unit), progress] {
    listener_.attr("report")(to_text(unit), progress.done, progress.total);
  });
}

}  // namespace kikudex::python
