#include "io/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace kikudex {

void require_readable(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(
        fmt::format("{}: {}; check the path (in a config it starts at the config's folder)",
                    path.string(), std::strerror(errno)));
  }
  if (std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("{}: this is a folder; name a file", path.string()));
  }
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes) {
  require_readable(path);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(fmt::format("{}: this is no plain file; name one", path.string()));
  if (size > most_bytes) {
    throw InputError(
        fmt::format("{}: it has {} MB, and the limit for such a file is {}; is it the right one?",
                    path.string(), size / 1'000'000, most_bytes / 1'000'000));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw RunError(fmt::format("{}: reading failed", path.string()));
  }
  return bytes;
}

std::string fingerprint(const std::filesystem::path& path) {
  constexpr std::uintmax_t block_bytes = 65536;
  constexpr std::uintmax_t blocks = 64;
  const std::uintmax_t size = std::filesystem::file_size(path);
  std::vector<char> block(std::min(size, block_bytes));
  std::ifstream file(path, std::ios::binary);
  std::uint64_t hash = 0;
  for (std::uintmax_t i = 0; i < blocks; ++i) {
    file.seekg(static_cast<std::streamoff>(i * (size - block.size()) / (blocks - 1)));
    if (!file.read(block.data(), std::ssize(block))) {
      throw RunError(fmt::format("{}: reading failed", path.string()));
    }
    hash = hash_bytes(std::as_bytes(std::span(block)), hash);
  }
  return fmt::format("{}:{:016x}", size, hash);
}

}  // namespace kikudex
