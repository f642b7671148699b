#include "io/store/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>
#include "io/store/checked_bytes.hpp"
#include "io/store/file_lock.hpp"

namespace kikudex {
namespace {

constexpr std::string_view entry_extension = ".kikudex-cache";

std::optional<Bytes> load_entry(const std::filesystem::path& path, std::uint64_t key) {
  std::error_code ignored;
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), ignored);
  return read_checked(path, key);
}

}  // namespace

Cache::Cache(std::filesystem::path folder, Monitor& monitor, std::uintmax_t limit_bytes)
    : folder_(std::move(folder)), monitor_(monitor), limit_bytes_(limit_bytes) {}

std::filesystem::path Cache::usual_folder() {
  if (const char* own = std::getenv("KIKUDEX_CACHE")) return own;
  const char* shared = std::getenv("XDG_CACHE_HOME");
  if (shared != nullptr && *shared != '\0') return std::filesystem::path(shared) / "kikudex";
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::filesystem::path(home) / ".cache/kikudex" : "";
}

std::filesystem::path Cache::path_of(std::uint64_t key) const {
  return folder_ / fmt::format("{:016x}{}", key, entry_extension);
}

bool Cache::has(std::uint64_t key) const {
  std::error_code unknown;
  return !folder_.empty() && std::filesystem::exists(path_of(key), unknown);
}

Cache::Bytes Cache::get(std::uint64_t key, const std::function<Bytes()>& make) const {
  if (folder_.empty()) return make();
  const std::filesystem::path path = path_of(key);
  if (std::optional<Bytes> bytes = load_entry(path, key)) return std::move(*bytes);

  // A fixed set of lock files, since removing one would race with taking it.
  std::error_code ignored;
  std::filesystem::create_directories(folder_ / "locks", ignored);
  const FileLock lock(folder_ / "locks" / std::to_string(key % 64));
  for (int tries = 0; !lock.try_acquire(); ++tries) {
    if (tries == 100) monitor_.note("waiting for another process to fill the cache");
    monitor_.throw_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (std::optional<Bytes> bytes = load_entry(path, key)) return std::move(*bytes);
  Bytes bytes = make();
  try {
    if (bytes.size() < limit_bytes_) {
      make_room(bytes.size() + sizeof key);
      write_checked(path, bytes, key);
    }
  } catch (const std::runtime_error& error) {
    monitor_.warn(fmt::format(
        "the cache was not filled ({}); set compute.cache to a folder that can be written to",
        error.what()));
  }
  return bytes;
}

void Cache::make_room(std::uintmax_t bytes) const {
  struct Entry {
    std::filesystem::file_time_type used;
    std::uintmax_t size;
    std::filesystem::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder_, error)) {
    // Only our own files count, including those that killed processes left half written.
    if (file.path().filename().string().find(entry_extension) != 16) continue;
    const std::uintmax_t size = file.file_size(error);
    if (error) continue;
    entries.push_back({file.last_write_time(error), size, file.path()});
    bytes += size;
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (bytes <= limit_bytes_) break;
    std::filesystem::remove(entry.path, error);
    bytes -= entry.size;
  }
}

}  // namespace kikudex
