#pragma once

#include <optional>
#include <string>

#include "crystal/structure.hpp"

namespace kikudex {

/// A space group on some axes and with some origin.
struct Setting {
  int number = 0;
  int origin_choice = 1;
  std::string name;  ///< Hermann-Mauguin's.
  std::vector<CellOperator> operators;
};

/// With unique axis b, or on hexagonal axes. The origin counts only in a group that has two.
/// Throws std::out_of_range unless the number is from 1 to 230.
Setting standard_setting(int number, int origin_choice);

/// All tabulated settings of a group, the standard one first.
std::vector<Setting> settings_numbered(int number);

/// The settings that a Hermann-Mauguin symbol may stand for, the usual one first: "F d -3 m" has
/// two origins, and "P 21/c" two unique axes.
std::vector<Setting> settings_named(const std::string& name);

/// None if the text is no Hall symbol.
std::optional<std::vector<CellOperator>> hall_operators(const std::string& symbol);

/// From text such as "-y, x+1/2, z". None if it is no operator.
std::optional<CellOperator> parse_operator(const std::string& text);

/// The group that some operators generate. None if they generate no space group. Its number is 0 if
/// the tables lack it on these axes, with this origin.
std::optional<Setting> generated_setting(const std::vector<CellOperator>& generators);

}  // namespace kikudex
