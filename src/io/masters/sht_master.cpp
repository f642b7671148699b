#include "io/masters/sht_master.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/text.hpp"
#include "io/files.hpp"
#include "io/hdf5/file.hpp"
#include "io/masters/emsoft_crystal.hpp"

namespace kikudex {
namespace {

constexpr size_t sht_master_side = 401;
constexpr double ring_radians = to_radians(180 / 385.5);

/// One of the file's blocks.
struct ShtBlock {
  std::string_view bytes;
  bool big_endian;

  template <class T>
  T at(size_t offset) const {
    std::array<char, sizeof(T)> raw;
    std::copy_n(&bytes[offset], raw.size(), raw.begin());
    if (big_endian != (std::endian::native == std::endian::big)) std::ranges::reverse(raw);
    return std::bit_cast<T>(raw);
  }
};

class ShtBlocks {
 public:
  ShtBlocks(std::string_view bytes, const std::string& file_name)
      : rest_(bytes), file_name_(file_name), big_endian_(bytes.starts_with("*SHT")) {}

  ShtBlock take(size_t size, std::string_view field) {
    if (size > rest_.size())
      fail(fmt::format("it is cut off in its {}; copy or download it again", field));
    return {std::exchange(rest_, rest_.substr(size)).substr(0, size), big_endian_};
  }

  /// Passes the padded strings whose lengths a block lists.
  void skip_strings(const ShtBlock& block, size_t offset, size_t count, std::string_view field) {
    for (size_t i = 0; i < count; ++i)
      take(round_up(block.at<std::uint16_t>(offset + 2 * i), 8), field);
  }

  size_t left() const { return rest_.size(); }

  [[noreturn]] void fail(std::string_view complaint) const {
    throw InputError(fmt::format("{}: {}", file_name_, complaint));
  }

 private:
  std::string_view rest_;
  const std::string& file_name_;
  bool big_endian_;
};

/// Not CRC-32C, though it has that polynomial: the bits shift right, and it is not reversed.
std::uint32_t sht_checksum(std::string_view bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x1EDC6F41);
  }
  return ~crc;
}

Structure take_sht_crystal(ShtBlocks& blocks) {
  const ShtBlock crystal = blocks.take(72, "crystal");
  Structure structure;
  structure.origin_choice = crystal.at<std::int8_t>(1) == 2 ? 2 : 1;
  for (size_t i = 0; i < 3; ++i) {
    structure.lengths_angstrom[i] = 10 * crystal.at<float>(16 + 4 * i);
    structure.angles_deg[i] = crystal.at<float>(28 + 4 * i);
  }
  for (size_t i = 0; i < crystal.at<std::uint16_t>(60); ++i) {
    const ShtBlock atom = blocks.take(32, "atoms");
    structure.sites.push_back(
        {atom.at<std::uint8_t>(28),
         {atom.at<float>(0) / 24, atom.at<float>(4) / 24, atom.at<float>(8) / 24},
         atom.at<float>(12),
         100 * atom.at<float>(20)});
  }
  blocks.skip_strings(crystal, 62, 5, "crystal's names");
  if (crystal.at<std::int8_t>(2) > 1 || std::abs(crystal.at<float>(40)) < 0.99999) {
    blocks.fail(
        "its crystal has a non-standard axis choice or a rotation, for which the frame is unknown; "
        "simulate it from a CIF instead");
  }
  return structure;
}

/// Symmetry makes many coefficients zero, real or imaginary, and those parts are not stored.
Harmonics take_harmonics(ShtBlocks& blocks) {
  const ShtBlock head = blocks.take(8, "harmonics");
  const size_t bandwidth = head.at<std::uint16_t>(0),
               order = std::max<size_t>(head.at<std::uint8_t>(2), 1);
  const auto flags = head.at<std::uint8_t>(3);
  const ShtBlock values = blocks.take(8 * size_t{head.at<std::uint32_t>(4)}, "coefficients");
  if (bandwidth < 2 || bandwidth > 2048)
    blocks.fail(
        fmt::format("its bandwidth is {}, outside 2 to 2048; the file is damaged", bandwidth));
  size_t used = 0;
  const auto next = [&] {
    return 8 * ++used <= values.bytes.size() ? values.at<double>(8 * used - 8) : 0.0;
  };
  Harmonics harmonics({bandwidth, bandwidth});
  for (size_t m = 0; m < bandwidth; m += order) {
    const bool has_real = (flags & 8) == 0 || m % (2 * order) == 0;
    const bool has_imaginary = (flags & 12) == 0 || !has_real;
    for (size_t l = m; l < bandwidth; ++l) {
      if (((flags & 1) != 0 && l % 2 == 1) || ((flags & 2) != 0 && (l + m) % 2 == 1)) continue;
      if (has_real) harmonics(m, l).real(next());
      if (has_imaginary) harmonics(m, l).imag(next());
    }
  }
  if (8 * used != values.bytes.size())
    blocks.fail(
        "its count of coefficients does not fit its bandwidth and symmetry; the file is damaged");
  return harmonics;
}

/// The shift loses a strip along the equator, which a three-fold axis brings back.
void refill_cubic_equator(MasterPattern& master) {
  const std::vector<float> known = master.intensity;
  for (size_t texel = 0; texel < known.size(); ++texel) {
    const auto [x, y, z] = lambert_direction(texel, master.side);
    if (std::abs(z) > ring_radians) continue;
    master.intensity[texel] = lambert_value(
        known, master.side, std::abs(x) > std::abs(y) ? Vector3{y, z, x} : Vector3{z, x, y});
  }
}

}  // namespace

bool is_sht_file(const std::filesystem::path& path) {
  return lower_case(first_bytes(path, 4)) == "*sht" ||
         (ending_of(path) == ".sht" && !hdf5::has_signature(path));
}

ShtFile parse_sht(std::string_view bytes, const std::string& file_name) {
  ShtBlocks blocks(bytes, file_name);
  const ShtBlock header = blocks.take(40, "header");
  if (lower_case(bytes.substr(0, 4)) != "*sht")
    blocks.fail("this is not an .sht file, as it does not begin with *sht; download it again");
  if (bytes[4] != 1 || bytes[5] != 1) {
    blocks.fail(
        fmt::format("its format version is {}.{}, and kikudex reads only 1.1; simulate the crystal "
                    "from a CIF instead",
                    int{bytes[4]}, int{bytes[5]}));
  }
  if (bytes[16] != 1 && bytes[16] != 3)
    blocks.fail("its modality is not EBSD or TKD; use such a master");
  blocks.skip_strings(header, 36, 2, "notes");
  const ShtBlock master = blocks.take(8, "master's header");
  const size_t crystals = master.at<std::uint8_t>(0);
  ShtFile file;
  for (size_t i = 0; i < crystals; ++i) {
    const Structure structure = take_sht_crystal(blocks);
    if (i == 0) file.structure = structure;
  }
  file.structure.space_group = master.at<std::uint8_t>(1);
  file.energies = {header.at<float>(20), header.at<float>(20)};
  for (size_t i = 0; i < crystals; ++i) {
    const ShtBlock simulation = blocks.take(master.at<std::uint16_t>(6), "simulation record");
    if (simulation.bytes.size() < 88) continue;
    file.energies.lowest_kev = simulation.at<float>(28);
    file.legendre_grid = simulation.at<std::int8_t>(82) == 2;
  }
  file.harmonics = take_harmonics(blocks);
  const std::string_view checked = bytes.substr(0, bytes.size() - blocks.left());
  if (blocks.take(4, "checksum").at<std::uint32_t>(0) != sht_checksum(checked)) {
    blocks.fail("its checksum is wrong, so it has been altered; copy or download it again");
  }
  if (file.structure.space_group < 1 || file.structure.space_group > 230 ||
      !is_possible_cell(file.structure)) {
    blocks.fail("its space group or its cell is impossible; make the file again");
  }
  if (const std::string complaint = unknown_frame(file.structure); !complaint.empty())
    blocks.fail(complaint);
  return file;
}

MasterPattern read_sht_master(const std::filesystem::path& path, std::optional<bool> ring_shift,
                              Monitor& monitor) {
  const ShtFile file = parse_sht(read_file(path, 100'000'000), path.string());
  const bool shift = ring_shift.value_or(file.legendre_grid);
  if (shift && !ring_shift) {
    monitor.note(
        fmt::format("{} was made on a Legendre grid, so its bands are moved {:.2f} deg away from "
                    "the equator to correct for that (ring_shift = false disables this)",
                    path.string(), to_degrees(ring_radians)));
  }
  MasterPattern master{file.structure, sht_master_side,
                       lambert_squares(file.harmonics, sht_master_side, shift ? ring_radians : 0),
                       file.energies};
  if (shift && file.structure.space_group >= 195) refill_cubic_equator(master);
  // The function has no zero of its own, and intensities must not be negative.
  const auto [lowest, highest] = std::ranges::minmax(master.intensity);
  for (float& value : master.intensity) {
    value = (value - lowest) / (highest - lowest);
    if (!std::isfinite(value))
      throw InputError(path.string() +
                       ": its coefficients are blank or not finite; make the file again");
  }
  return master;
}

}  // namespace kikudex
