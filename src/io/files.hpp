#pragma once

#include <filesystem>
#include <string>

namespace kikudex {

/// Throws an InputError that says why, unless the path is a file that can be read.
void require_readable(const std::filesystem::path& path);

/// The whole of a file. Throws InputError if it cannot be read, or is larger than the limit.
std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes);

/// The size, and a hash of blocks spread evenly through the file: enough to tell inputs apart
/// without reading a terabyte. A file of up to 4 MiB is hashed whole.
std::string fingerprint(const std::filesystem::path& path);

}  // namespace kikudex
