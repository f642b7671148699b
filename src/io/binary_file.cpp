#include "io/binary_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/error.hpp"
#include "io/files.hpp"

namespace kikudex {

std::optional<PixelType> pixel_type(std::string_view name) {
  if (name == "uint8") return pixels_of<std::uint8_t>;
  if (name == "uint16") return pixels_of<std::uint16_t>;
  if (name == "uint32") return pixels_of<std::uint32_t>;
  if (name == "int8") return pixels_of<std::int8_t>;
  if (name == "int16") return pixels_of<std::int16_t>;
  if (name == "int32") return pixels_of<std::int32_t>;
  if (name == "float32") return pixels_of<float>;
  if (name == "float64") return pixels_of<double>;
  return std::nullopt;
}

BinaryFile::BinaryFile(const std::filesystem::path& path) : label_(path.string()) {
  require_readable(path);
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("this is no plain file; name one");
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw RunError(fmt::format("{}: {}", label_, std::strerror(errno)));
}

BinaryFile::BinaryFile(BinaryFile&& other) noexcept
    : label_(std::move(other.label_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

BinaryFile::~BinaryFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string BinaryFile::read(size_t offset, size_t count) const {
  std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      throw RunError(fmt::format("{}: reading failed: {}", label_,
                                 got < 0 ? std::strerror(errno) : "the file has become shorter"));
    }
    done += got;
  }
  return bytes;
}

void BinaryFile::fail(std::string_view complaint) const {
  throw InputError(fmt::format("{}: {}", label_, complaint));
}

}  // namespace kikudex
