#pragma once

#include <filesystem>
#include <vector>

#include "core/matrix.hpp"

namespace kikudex {

/// The grey levels of a TIFF, PNG, BMP or JPEG file as stored, top row first. A colour counts as
/// the mean of its channels, and a wholly transparent pixel of a PNG as zero. Any thread may call.
Matrix<float> read_image(const std::filesystem::path& path);

/// Goes by the first bytes.
bool is_image_file(const std::filesystem::path& path);

/// The files in a folder that are named like images, with "p2" before "p10". Hidden ones are left
/// out.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

}  // namespace kikudex
