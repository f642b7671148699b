#include "io/binary_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <utility>

#include "io/files.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

namespace {

/// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
struct HalfFloat {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
    const float size = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                       : exponent == 0
                           ? std::ldexp(static_cast<float>(fraction), -24)
                           : std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
    return bits >> 15 == 0 ? size : -size;
  }
};

template <class T>
void convert_big_endian(const char* stored, std::span<float> pixels) {
  for (float& pixel : pixels) {
    std::array<char, sizeof(T)> bytes{};
    std::reverse_copy(stored, stored + sizeof(T), bytes.begin());
    pixel = static_cast<float>(std::bit_cast<T>(bytes));
    stored += sizeof(T);
  }
}

template <class... Types>
std::optional<PixelType> type_of_size(size_t bits, std::endian order) {
  for (const PixelType type :
       {order == std::endian::big ? PixelType{sizeof(Types), convert_big_endian<Types>}
                                  : pixels_of<Types>...}) {
    if (8 * type.bytes == bits) return type;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PixelType> stored_pixel_type(std::string_view kind, size_t bits, std::endian order) {
  if (kind == "uint") {
    return type_of_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(bits, order);
  }
  if (kind == "int") {
    return type_of_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(bits, order);
  }
  return kind == "float" ? type_of_size<HalfFloat, float, double>(bits, order) : std::nullopt;
}

BinaryFile::BinaryFile(const std::filesystem::path& path) : label_(path.string()) {
  require_readable(path);
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("this is not a regular file; give the path of a file");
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
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void BinaryFile::read(size_t offset, std::span<std::byte> bytes) const {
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
}

void BinaryFile::fail(std::string_view complaint) const {
  throw InputError(fmt::format("{}: {}", label_, complaint));
}

}  // namespace kikudex
