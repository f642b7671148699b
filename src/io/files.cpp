#include "io/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <sys/stat.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "io/binary_file.hpp"
#include "io/images/image_file.hpp"
#include "io/text_lines.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

/// In lower case, with every run of digits padded to one length.
std::string natural_key(const std::string& name) {
  constexpr std::string_view digits = "0123456789";
  constexpr size_t width = 20;
  std::string key = lower_case(name);
  for (size_t first = key.find_first_of(digits); first != std::string::npos;) {
    const size_t length = std::min(key.find_first_not_of(digits, first), key.size()) - first;
    key.insert(first, width - std::min(length, width), '0');
    first = key.find_first_of(digits, first + std::max(length, width));
  }
  return key;
}

std::string folder_fingerprint(const std::filesystem::path& folder) {
  if (const auto nordif = find_file(folder, "pattern.dat")) return fingerprint(*nordif);
  const std::vector<std::filesystem::path> images = list_images(folder);
  const size_t stride = divide_up(images.size(), 16);
  std::uint64_t hash = 0;
  for (size_t i = 0; i < images.size(); ++i) {
    const std::string facts = fmt::format(
        "{}/{}", images[i].filename().string(),
        i % stride == 0 ? fingerprint(images[i]) : std::to_string(file_size(images[i])));
    hash = hash_bytes(std::as_bytes(std::span(facts)), hash);
  }
  return fmt::format("{}:{:016x}", images.size(), hash);
}

}  // namespace

void require_readable(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(
        fmt::format("{}: {}; check the path (in a config, it is relative to the config's folder)",
                    path.string(), std::strerror(errno)));
  }
  if (std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("{}: this is a folder; name a file", path.string()));
  }
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes) {
  const BinaryFile file(path);
  if (file.size() > most_bytes) {
    file.fail(fmt::format("it has {} MB, and the limit for such a file is {}; is it the right one?",
                          file.size() / 1'000'000, most_bytes / 1'000'000));
  }
  return file.read(0, file.size());
}

std::string first_bytes(const std::filesystem::path& path, size_t count) {
  return BinaryFile(path).read(0, count);
}

std::string first_text(const std::filesystem::path& path, size_t count) {
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(path, unknown) || access(path.c_str(), R_OK) != 0)
    return "";
  return lower_case(without_byte_order_mark(first_bytes(path, count)));
}

std::string ending_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error) return;
  throw InputError(fmt::format("{}: cannot make this folder: {}; choose another", path.string(),
                               error.message()));
}

std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, std::string>> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (std::error_code unknown; !name.starts_with('.') && !entry.is_directory(unknown)) {
      names.emplace_back(natural_key(name), name);
    }
  }
  if (error)
    throw InputError(fmt::format("{}: {}; check the path", folder.string(), error.message()));
  std::ranges::sort(names);
  std::vector<std::filesystem::path> files;
  files.reserve(names.size());
  for (const auto& [key, name] : names) files.push_back(folder / name);
  return files;
}

std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder,
                                               std::string_view name) {
  for (const std::filesystem::path& file : list_files(folder)) {
    if (lower_case(file.filename().string()) == name) return file;
  }
  return std::nullopt;
}

std::string fingerprint(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return folder_fingerprint(path);
  const BinaryFile file(path);
  constexpr size_t blocks = 64;
  const size_t length = std::min<size_t>(file.size(), 65536);
  std::uint64_t hash = 0;
  for (size_t i = 0; i < blocks; ++i) {
    const std::string block = file.read(i * (file.size() - length) / (blocks - 1), length);
    hash = hash_bytes(std::as_bytes(std::span(block)), hash);
  }
  return fmt::format("{}:{:016x}", file.size(), hash);
}

std::uint64_t digest_of_file(const std::filesystem::path& path, const Monitor& monitor) {
  constexpr size_t length = size_t{1} << 20;
  const BinaryFile file(path);
  std::uint64_t hash = 0;
  for (size_t first = 0; first <= file.size(); first += length) {
    monitor.throw_if_stopped();
    const std::string block = file.read(first, length);
    hash = hash_bytes(std::as_bytes(std::span(block)), hash);
  }
  return hash;
}

std::uint64_t stamp_of_files(std::span<const std::filesystem::path> paths) {
  std::uint64_t hash = 0;
  for (const std::filesystem::path& path : paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    // A program can set the time of modification back, but not the time of the status change.
    const std::array<std::int64_t, 5> facts{status.st_size, status.st_mtim.tv_sec,
                                            status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                            status.st_ctim.tv_nsec};
    hash = hash_bytes(std::as_bytes(std::span(facts)), hash);
  }
  return hash;
}

}  // namespace kikudex
