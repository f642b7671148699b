// An entry is its bytes, then their hash seeded with the key.

#include "io/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <optional>
#include <thread>
#include <utility>

#include "core/hash.hpp"
#include "io/output_file.hpp"

namespace kikudex {
namespace {

constexpr std::string_view entry_extension = ".kikudex-cache";

/// The system lets go of it when a process dies. Where locks do not work, none is held: at worst an
/// entry is made twice.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path)
      : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() {
    if (file_ >= 0) close(file_);
  }

  void acquire(Monitor& monitor) const {
    for (int tries = 0; file_ >= 0 && flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         ++tries) {
      if (tries == 100) monitor.note("waiting for another process to fill the cache");
      monitor.throw_if_stopped();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

 private:
  int file_;
};

std::optional<Cache::Bytes> load_entry(const std::filesystem::path& path, std::uint64_t key) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::uint64_t checksum = 0;
  if (error || size < sizeof checksum) return std::nullopt;
  Cache::Bytes bytes(size - sizeof checksum);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  file.read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  if (!file || checksum != hash_bytes(bytes, key)) return std::nullopt;
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), error);
  return bytes;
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

Cache::Bytes Cache::get(std::uint64_t key, const std::function<Bytes()>& make) const {
  if (folder_.empty()) return make();
  const std::filesystem::path path = folder_ / fmt::format("{:016x}{}", key, entry_extension);
  if (std::optional<Bytes> bytes = load_entry(path, key)) return std::move(*bytes);

  // A fixed set of lock files, since removing one would race with taking it.
  std::error_code ignored;
  std::filesystem::create_directories(folder_ / "locks", ignored);
  const FileLock lock(folder_ / "locks" / std::to_string(key % 64));
  lock.acquire(monitor_);
  if (std::optional<Bytes> bytes = load_entry(path, key)) return std::move(*bytes);
  Bytes bytes = make();
  try {
    if (bytes.size() < limit_bytes_) store(path, key, bytes);
  } catch (const std::runtime_error& error) {
    monitor_.warn(fmt::format("the cache was not filled ({}); compute.cache chooses its folder",
                              error.what()));
  }
  return bytes;
}

void Cache::store(const std::filesystem::path& path, std::uint64_t key, const Bytes& bytes) const {
  const std::uint64_t checksum = hash_bytes(bytes, key);
  make_room(bytes.size() + sizeof checksum);
  OutputFile output(path, true, {});
  std::ofstream file(output.temporary(), std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  file.write(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  file.close();
  if (!file) throw RunError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  output.commit();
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
    // Only our own files count, with what killed processes left half written.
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
