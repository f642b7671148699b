#include "io/maps/vendor_phases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "crystal/gemmi/space_groups.hpp"
#include "io/text_lines.hpp"

namespace kikudex {
namespace {

struct LaueFacts {
  std::string_view name;
  int space_group;  ///< The one that stands for the class.
  std::string_view edax_code;
  std::string_view point_groups;  ///< In it, each between blanks.
};

constexpr std::array<LaueFacts, 11> laue_facts{{
    {"-1", 2, "1", " 1 -1 "},
    {"2/m", 10, "20", " 121 1m1 12/m1 m "},
    {"mmm", 47, "22", " 222 mm2 m2m 2mm mmm "},
    {"4/m", 83, "4", " 4 -4 4/m "},
    {"4/mmm", 123, "42", " 422 4mm -42m -4m2 4/mmm "},
    {"-3", 147, "3", " 3 -3 "},
    {"-3m", 164, "32", " 32 321 3m 3m1 -3m -3m1 "},
    {"6/m", 175, "6", " 6 -6 6/m "},
    {"6/mmm", 191, "62", " 622 6mm -6m2 -62m 6/mmm "},
    {"m-3", 200, "23", " 23 m-3 m3 "},
    {"m-3m", 221, "43", " 432 -43m m-3m m3m "},
}};

constexpr std::array a_group_of_each_point_group{
    1,   2,   3,   6,   10,  16,  25,  47,  75,  81,  83,  89,  99,  111, 123, 143,
    147, 150, 156, 164, 168, 174, 175, 177, 183, 187, 191, 195, 200, 207, 215, 221};

const LaueFacts& facts_of(LaueClass laue_class) {
  return laue_facts.at(static_cast<size_t>(laue_class));
}

/// The two-fold axis is the one whose own angle is oblique.
void set_unique_axis(Structure& structure, size_t axis) {
  const auto skew = [&](size_t i) { return std::abs(structure.angles_deg.at(i) - 90); };
  for (size_t i = 0; i < 3; ++i) {
    if (skew(i) > skew(axis) + 0.001) axis = i;
  }
  if (axis == 1) return;
  Matrix3 twofold = scaled(identity3, -1);
  twofold.at(axis).at(axis) = 1;
  structure.space_group = facts_of(LaueClass::monoclinic).space_group;
  for (const Matrix3& matrix : {identity3, twofold}) {
    structure.operators.push_back({matrix, {}});
    structure.operators.push_back({scaled(matrix, -1), {}});
  }
}

bool is_standard_setting(const Structure& structure) {
  const std::vector<CellOperator> own = operators_of(structure);
  const std::vector<CellOperator> usual =
      standard_setting(structure.space_group, structure.origin_choice).operators;
  return std::ranges::is_permutation(own, usual, [](const CellOperator& a, const CellOperator& b) {
    const auto same = [&](size_t i) {
      return std::abs(std::remainder(a.shift.at(i) - b.shift.at(i), 1)) < 1e-3;
    };
    return a.matrix == b.matrix && same(0) && same(1) && same(2);
  });
}

}  // namespace

std::optional<VendorSymmetry> named_symmetry(std::string_view name) {
  const std::string word = fmt::format(" {} ", lower_case(name));
  const auto is_among = [&](std::string_view words) {
    return words.find(word) != std::string_view::npos;
  };
  if (is_among(" 2 112 11m 2/m 112/m ")) return VendorSymmetry{LaueClass::monoclinic, 2};
  if (is_among(" 211 m11 2/m11 ")) return VendorSymmetry{LaueClass::monoclinic, 0};
  if (is_among(" 312 31m -31m ")) return space_group_symmetry(162);
  for (size_t i = 0; i < laue_facts.size(); ++i) {
    if (is_among(laue_facts.at(i).point_groups)) return VendorSymmetry{static_cast<LaueClass>(i)};
  }
  return std::nullopt;
}

std::optional<VendorSymmetry> edax_symmetry(std::string_view code,
                                            const std::array<double, 6>& cell) {
  if (const size_t open = code.find('['); open != std::string_view::npos)
    return named_symmetry(trim_blanks(code.substr(open + 1, code.find(']') - open - 1)));
  if (code == "21") return VendorSymmetry{LaueClass::monoclinic, 0};
  const auto facts = std::ranges::find(laue_facts, code, &LaueFacts::edax_code);
  if (facts != laue_facts.end())
    return VendorSymmetry{static_cast<LaueClass>(facts - laue_facts.begin())};
  // OIM numbers the point groups in EMsoft's order, from 100. So 112 may be 4mm and 121 may be -6,
  // if the cell allows that; otherwise they are the names of monoclinic groups.
  const std::optional<VendorSymmetry> numbered =
      emsoft_symmetry(parse_decimal(code).value_or(0) - 99);
  const std::optional<VendorSymmetry> named = named_symmetry(code);
  return named && !structure_of({"", numbered, cell}) ? named : numbered;
}

std::optional<VendorSymmetry> oxford_symmetry(double laue_id, double space_group) {
  if (!(laue_id >= 1 && laue_id <= 11)) return std::nullopt;
  const auto laue_class = static_cast<LaueClass>(static_cast<int>(laue_id) - 1);
  const std::optional<VendorSymmetry> full = space_group_symmetry(space_group);
  return full && full->laue_class == laue_class ? full : VendorSymmetry{laue_class};
}

std::optional<VendorSymmetry> space_group_symmetry(double space_group) {
  if (!(space_group >= 1 && space_group <= 230)) return std::nullopt;
  const auto number = static_cast<int>(space_group);
  return VendorSymmetry{Symmetry::of_space_group(number).laue_class(), 1, number};
}

std::optional<Structure> structure_of(const VendorPhase& phase) {
  if (!phase.symmetry) return std::nullopt;
  const VendorSymmetry& symmetry = *phase.symmetry;
  Structure structure;
  structure.space_group =
      symmetry.space_group > 0 ? symmetry.space_group : facts_of(symmetry.laue_class).space_group;
  const auto [a, b, c, alpha, beta, gamma] = phase.cell;
  if (a == b && b == c && (a == 0 || a == 1)) {
    if (structure.space_group >= 143 && structure.space_group <= 194) structure.angles_deg[2] = 120;
  } else {
    // No crystal has an edge under 2 angstroms, and hardly any lacks one under 2 nanometres.
    structure.lengths_angstrom = scaled(Vector3{a, b, c}, std::min({a, b, c}) < 2 ? 10 : 1);
    structure.angles_deg = {alpha, beta, gamma};
  }
  const auto in_range = [](double value) { return value > 0 && value < 1e4; };
  if (!std::ranges::all_of(structure.lengths_angstrom, in_range) ||
      !std::ranges::all_of(structure.angles_deg, in_range) ||
      !(determinant(cell_axes(structure)) > 1e-3)) {
    return std::nullopt;
  }
  if (symmetry.laue_class == LaueClass::monoclinic)
    set_unique_axis(structure, symmetry.unique_axis);
  if (!fits_cell(operators_of(structure), structure)) return std::nullopt;
  return structure;
}

VendorSymmetry writable_symmetry(const PhaseInfo& phase, SymmetryCodes codes, Monitor& monitor) {
  const Symmetry own = Symmetry::of(phase.structure).laue();
  const auto [a, b, c] = phase.structure.lengths_angstrom;
  const auto [alpha, beta, gamma] = phase.structure.angles_deg;
  VendorSymmetry best;
  size_t most = 1;
  const auto consider = [&](const VendorSymmetry& candidate) {
    const std::optional<Structure> read =
        structure_of({"", candidate, {a, b, c, alpha, beta, gamma}});
    if (!read) return;
    const Symmetry theirs = Symmetry::of(*read).laue();
    if (theirs.operators().size() <= most || !has_all_rotations(own, theirs)) return;
    if (codes == SymmetryCodes::edax && candidate.laue_class == LaueClass::monoclinic) {
      // The code itself names the axis. There is one for axis a, but orix fails on it.
      Vector3 axis{};
      axis.at(candidate.unique_axis) = 1;
      if (!own.within({}, {from_axis_angle(axis, M_PI)}, to_radians(0.5))) return;
    }
    best = candidate;
    most = theirs.operators().size();
  };
  for (size_t i = 0; i < laue_facts.size(); ++i) consider({static_cast<LaueClass>(i)});
  if (codes == SymmetryCodes::edax) consider({LaueClass::monoclinic, 2});

  if (best.laue_class != own.laue_class()) {
    monitor.warn(fmt::format(
        "this format has no code for the symmetry of {} on its axes, so it is written as {}. The "
        "orientations are right, but set the symmetry in the program that reads them",
        phase.name, facts_of(best.laue_class).name));
  } else if (is_standard_setting(phase.structure)) {
    best.space_group = phase.structure.space_group;
  }
  return best;
}

std::string_view edax_code(const VendorSymmetry& symmetry) {
  const bool along_c = symmetry.laue_class == LaueClass::monoclinic && symmetry.unique_axis == 2;
  return along_c ? "2" : facts_of(symmetry.laue_class).edax_code;
}

std::string_view point_group_name(const VendorSymmetry& symmetry) {
  if (symmetry.laue_class != LaueClass::monoclinic) return facts_of(symmetry.laue_class).name;
  return symmetry.unique_axis == 2 ? "112" : "121";
}

std::optional<VendorSymmetry> emsoft_symmetry(double point_group) {
  if (!(point_group >= 1 && point_group <= 32)) return std::nullopt;
  const int space_group = a_group_of_each_point_group.at(static_cast<size_t>(point_group) - 1);
  return VendorSymmetry{Symmetry::of_space_group(space_group).laue_class()};
}

int emsoft_point_group(LaueClass laue_class) {
  const auto& groups = a_group_of_each_point_group;
  return static_cast<int>(std::ranges::find(groups, facts_of(laue_class).space_group) -
                          groups.begin()) +
         1;
}

bool has_all_rotations(const Symmetry& whole, const Symmetry& part) {
  return std::ranges::all_of(part.operators(), [&](const Quaternion& q) {
    return whole.within({}, {q}, to_radians(0.5));
  });
}

bool is_known_space_group(const Structure& structure) {
  return std::ranges::count(laue_facts, structure.space_group, &LaueFacts::space_group) == 0;
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    const bool blank = static_cast<unsigned char>(letter) <= ' ' || letter == '\x7F';
    if (!blank || !plain.ends_with(' ')) plain += blank ? ' ' : letter;
  }
  const std::string_view trimmed = trim_blanks(plain);
  return std::string(trimmed.empty() ? "unnamed" : trimmed);
}

OxfordFrames::OxfordFrames(const Structure& structure)
    : sample_(from_axis_angle({0, 0, 1}, M_PI / 2)) {
  const Matrix3 axes = cell_axes(structure);
  const Vector3 a_star = normalized(inverse(axes)[0]);
  const Vector3 c = normalized(transposed(axes)[2]);
  crystal_ = to_quaternion({a_star, cross(c, a_star), c});
}

Orientation OxfordFrames::to_ours(const Orientation& theirs) const {
  return {conjugate(crystal_) * theirs.q * conjugate(sample_)};
}

Orientation OxfordFrames::to_theirs(const Orientation& ours) const {
  return {crystal_ * ours.q * sample_};
}

}  // namespace kikudex
