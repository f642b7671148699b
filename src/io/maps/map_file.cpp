#include "io/maps/map_file.hpp"

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/maps/readers.hpp"
#include "io/vendors/unread_formats.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

constexpr std::uintmax_t most_text_map_bytes = 8'000'000'000;
constexpr std::uintmax_t most_cpr_bytes = 10'000'000;

enum class TextMapKind : std::uint8_t { none, ang, ctf, cpr };

/// By the first lines, and failing that by the name.
TextMapKind text_map_kind(const std::filesystem::path& path) {
  if (std::error_code unknown; !std::filesystem::is_regular_file(path, unknown))
    return TextMapKind::none;
  const std::string start = first_text(path, 4096);
  const auto holds = [&](std::string_view part) { return start.find(part) != std::string::npos; };
  if (!holds(std::string_view("\0", 1))) {
    if (holds("channel text file")) return TextMapKind::ctf;
    if (holds("materialname") && holds("latticeconstants")) return TextMapKind::ang;
    if (holds("[job]") && holds("jobmode")) return TextMapKind::cpr;
  }
  const std::string extension = ending_of(path);
  if (extension == ".ang") return TextMapKind::ang;
  if (extension == ".cpr") return TextMapKind::cpr;
  return extension == ".ctf" ? TextMapKind::ctf : TextMapKind::none;
}

}  // namespace

bool is_map_file(const std::filesystem::path& path) {
  if (text_map_kind(path) != TextMapKind::none) return true;
  try {
    return holds_map(hdf5::File::open(path));
  } catch (const InputError&) {
    return false;
  }
}

OrientationMap read_map(const std::filesystem::path& path, Monitor& monitor,
                        const MapRequest& request) {
  refuse_unread_format(path);
  const TextMapKind kind = text_map_kind(path);
  if (kind == TextMapKind::cpr) {
    if (request.header_will_do) return parse_cpr(read_file(path, most_cpr_bytes), path.string());
    throw InputError(fmt::format(
        "{}: Oxford's .cpr holds no orientations, and its .crc file is not read. It can be used as "
        "scan.metadata; for the orientations, export the map as .ctf or .h5oina",
        path.string()));
  }
  if (kind != TextMapKind::none) {
    const auto parse = kind == TextMapKind::ang ? parse_ang : parse_ctf;
    return parse(read_file(path, most_text_map_bytes), path.string(), monitor);
  }
  return read_hdf5_map(hdf5::File::open(path), request, monitor);
}

}  // namespace kikudex
