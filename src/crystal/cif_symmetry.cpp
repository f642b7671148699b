#include "crystal/cif_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "crystal/contents.hpp"
#include "crystal/gemmi/space_groups.hpp"

namespace kikudex {
namespace {

/// The determinant and trace of each element, which tell the 32 point groups apart on any axes.
std::multiset<std::pair<double, double>> point_group_mark(
    const std::vector<CellOperator>& operators) {
  std::set<Matrix3> matrices;
  for (const CellOperator& op : operators) matrices.insert(op.matrix);
  std::multiset<std::pair<double, double>> mark;
  for (const Matrix3& m : matrices)
    mark.emplace(std::round(determinant(m)), m[0][0] + m[1][1] + m[2][2]);
  return mark;
}

/// Whether two whole groups are the same apart from their origins, which changes no pattern.
bool differ_by_origin(const std::vector<CellOperator>& a, const std::vector<CellOperator>& b) {
  if (a.size() != b.size()) return false;
  constexpr int steps = 24;  // Every shift of a space group is a multiple of 1/24.
  const auto in_steps = [](Vector3 shift) {
    for (double& part : shift) part = std::fmod(std::round(steps * part) + 1000 * steps, steps);
    return shift;
  };
  std::set<std::pair<Matrix3, Vector3>> wanted;
  for (const auto& [matrix, shift] : b) wanted.emplace(matrix, in_steps(shift));
  const auto has_matrix = [&](const CellOperator& op) {
    return std::ranges::count(b, op.matrix, &CellOperator::matrix) > 0;
  };
  if (!std::ranges::all_of(a, has_matrix)) return false;
  for (int i = 0; i < steps * steps * steps; ++i) {
    const std::array whole{i % steps, i / steps % steps, i / steps / steps};
    const Vector3 origin{1.0 * whole[0] / steps, 1.0 * whole[1] / steps, 1.0 * whole[2] / steps};
    const auto is_wanted = [&](const CellOperator& op) {
      const auto [x, y, z] = op(origin);
      return wanted.contains({op.matrix, in_steps({x - origin[0], y - origin[1], z - origin[2]})});
    };
    if (std::ranges::all_of(a, is_wanted)) return true;
  }
  return false;
}

/// The number of a group that the tables have with another origin; 0 if they have none.
int number_at_any_origin(const std::vector<CellOperator>& operators) {
  for (int number = 1; number <= 230; ++number) {
    for (const Setting& listed : settings_numbered(number)) {
      if (differ_by_origin(operators, listed.operators)) return number;
    }
  }
  return 0;
}

/// Databases move the origin without changing the name. That is accepted, unless the name states
/// one of the two usual origins and the operators have the other.
bool fits_name(const Setting& setting, const Setting& named) {
  if (setting.name == named.name) return true;
  return setting.name.find(':') == std::string::npos &&
         differ_by_origin(setting.operators, named.operators);
}

void take_setting(const Setting& setting, Structure& structure) {
  structure.space_group = setting.number;
  structure.origin_choice = setting.origin_choice;
  structure.operators = setting.operators;
}

/// What the name, or else the number, allows; and the tag that said so.
struct Declared {
  std::string tag;
  std::vector<Setting> settings;
};

Declared declared_settings(const CifFields& fields, bool has_operators) {
  const std::string name =
      fields.first_of({"_space_group_name_h-m_alt", "_symmetry_space_group_name_h-m",
                       "_space_group_name_h-m_full"});
  const std::string number =
      fields.first_of({"_space_group_it_number", "_symmetry_int_tables_number"});
  std::vector<Setting> named = settings_named(fields.text(name));
  const double value = fields.number(number).value_or(0);
  if (!named.empty() && !has_operators && value != 0 && value != named.front().number) {
    fields.fail(number, fmt::format("is {:g}, but '{}' is group {}; correct one of them", value,
                                    fields.text(name), named.front().number));
  }
  if (!named.empty()) return {name, std::move(named)};
  // An unknown name may be a non-standard setting, so falling back on the number would be unsafe.
  if (!name.empty() && !has_operators) {
    fields.fail(name,
                fmt::format("holds '{}', which is not a known space group; write it as in 'P "
                            "21/c', or list its operators under _space_group_symop_operation_xyz",
                            fields.text(name)));
  }
  return {number, value >= 1 && value <= 230 ? settings_numbered(static_cast<int>(value))
                                             : std::vector<Setting>()};
}

std::vector<CellOperator> listed_operators(const CifFields& fields, const std::string& tag) {
  if (fields.count(tag) > 1536)
    fields.fail(tag, "has more operators than any space group; check the file");
  std::vector<CellOperator> operators;
  for (size_t row = 0; row < fields.count(tag); ++row) {
    const std::optional<CellOperator> op = parse_operator(fields.text(tag, row));
    if (!op)
      fields.fail(tag, fmt::format("holds '{}'; write an operator as in '-y, x+1/2, z'",
                                   fields.text(tag, row)));
    operators.push_back(*op);
  }
  return operators;
}

Setting setting_from(const CifFields& fields, const std::string& tag,
                     const std::vector<CellOperator>& operators, Monitor& monitor) {
  std::optional<Setting> setting = generated_setting(operators);
  if (!setting)
    fields.fail(
        tag,
        "does not form a space group; correct it, or remove it so that the group's name is used");
  if (setting->number == 0) setting->number = number_at_any_origin(setting->operators);
  const auto mark = point_group_mark(setting->operators);
  if (const Declared declared = declared_settings(fields, true); !declared.settings.empty()) {
    if (point_group_mark(declared.settings.front().operators) != mark) {
      fields.fail(
          tag, fmt::format("gives another point group than {} '{}'; remove the one that is wrong",
                           declared.tag, fields.text(declared.tag)));
    }
    if (std::ranges::none_of(declared.settings,
                             [&](const Setting& named) { return fits_name(*setting, named); })) {
      monitor.warn(fmt::format(
          "{}: {} and {} '{}' differ in axes, origin or centring, and the first is taken; remove "
          "it if the atoms are given for the second",
          fields.file_name(), tag, declared.tag, fields.text(declared.tag)));
    }
    if (setting->number == 0) setting->number = declared.settings.front().number;
  }
  // Only the point group counts for orientations, so any number that has it will do.
  for (int number = 1; number <= 230 && setting->number == 0; ++number) {
    if (point_group_mark(standard_setting(number, 1).operators) == mark) setting->number = number;
  }
  if (setting->number == 0) fields.fail(tag, "does not form a space group; correct it");
  return *setting;
}

/// A wrong origin or order of axes multiplies the atoms that lie on mirrors and axes, so they come
/// too close to each other.
Setting least_crowded(const std::vector<Setting>& settings, Structure structure) {
  const Setting* best = nullptr;
  double most_room = 0;
  for (const Setting& setting : settings) {
    take_setting(setting, structure);
    const double room = closest_approach(structure).angstrom;
    if (best == nullptr || room > 1.05 * most_room)
      std::tie(best, most_room) = std::pair(&setting, room);
  }
  return *best;
}

Setting declared_setting(const CifFields& fields, const Structure& structure, Monitor& monitor) {
  Declared declared = declared_settings(fields, false);
  std::vector<Setting>& settings = declared.settings;
  if (settings.empty()) {
    fields.fail("_space_group_name_H-M_alt",
                "is missing, and so are a number from 1 to 230 and operators; give one of them ('P "
                "1' if every atom is listed)");
  }
  const Setting usual = settings.front();
  const std::string origin = fields.text("_space_group_it_coordinate_system_code");
  std::erase_if(settings, [&](const Setting& setting) {
    const bool other_origin = (origin == "1" && setting.name.ends_with(":2")) ||
                              (origin == "2" && setting.name.ends_with(":1"));
    return other_origin || !fits_cell(setting.operators, structure);
  });
  if (settings.size() <= 1) return settings.empty() ? usual : settings.front();
  const Setting chosen = least_crowded(settings, structure);
  monitor.warn(fmt::format(
      "{}: '{}' has {} settings that fit the cell. '{}' is taken, because it gives plausible "
      "distances between the atoms; give the full name or the operators to be sure",
      fields.file_name(), fields.text(declared.tag), settings.size(), chosen.name));
  return chosen;
}

}  // namespace

void read_cif_symmetry(const CifFields& fields, Structure& structure, Monitor& monitor) {
  const std::string listed =
      fields.first_of({"_space_group_symop_operation_xyz", "_symmetry_equiv_pos_as_xyz"});
  const std::string hall =
      fields.first_of({"_space_group_name_hall", "_symmetry_space_group_name_hall"});
  if (!listed.empty()) {
    take_setting(setting_from(fields, listed, listed_operators(fields, listed), monitor),
                 structure);
  } else if (const auto operators = hall_operators(fields.text(hall))) {
    take_setting(setting_from(fields, hall, *operators, monitor), structure);
  } else {
    if (!hall.empty()) {
      monitor.warn(
          fmt::format("{}: {} '{}' is not a valid Hall symbol, so the space group's name or number "
                      "is used; correct or remove it",
                      fields.file_name(), hall, fields.text(hall)));
    }
    take_setting(declared_setting(fields, structure, monitor), structure);
  }
  if (structure.space_group == 1) {
    monitor.note(fields.file_name() +
                 " states no symmetry. If the crystal has symmetry, use a file that states it: "
                 "indexing is then many times faster, and the map has no false grain boundaries");
  }
}

}  // namespace kikudex
