#include "crystal/gemmi/space_groups.hpp"

#include <algorithm>
#include <gemmi/symmetry.hpp>
#include <regex>
#include <set>
#include <stdexcept>

namespace kikudex {
namespace {

constexpr double denominator = gemmi::Op::DEN;

CellOperator from_gemmi(const gemmi::Op& op) {
  CellOperator made;
  for (size_t r = 0; r < 3; ++r) {
    for (size_t c = 0; c < 3; ++c) made.matrix[r][c] = op.rot[r][c] / denominator;
    made.shift[r] = op.tran[r] / denominator;
  }
  return made;
}

gemmi::Op to_gemmi(const CellOperator& op) {
  const auto whole = [](double value) {
    return static_cast<int>(std::lround(value * denominator));
  };
  gemmi::Op made{};
  for (size_t r = 0; r < 3; ++r) {
    for (size_t c = 0; c < 3; ++c) made.rot[r][c] = whole(op.matrix[r][c]);
    made.tran[r] = whole(op.shift[r]);
  }
  return made.wrap();
}

template <class Operators>
std::vector<CellOperator> all_from_gemmi(const Operators& group) {
  std::vector<CellOperator> all;
  for (const gemmi::Op op : group) all.push_back(from_gemmi(op));  // NOLINT(performance-*)
  return all;
}

Setting setting_of(const gemmi::SpaceGroup& group) {
  return {group.number, group.ext == '2' ? 2 : 1, group.xhm(), all_from_gemmi(group.operations())};
}

std::string without(std::string text, std::string_view letters) {
  const auto unwanted = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  text.erase(std::remove_if(text.begin(), text.end(), unwanted), text.end());
  return text;
}

/// Whether gemmi, which does not check, can compute with this operator or Hall symbol in its ints.
bool has_small_numbers(const std::string& text) {
  static const std::regex large(R"(\d{4}|[-+,(] *\d\d+\*)");
  return text.size() <= 200 && !std::regex_search(text, large);
}

/// "P 1 21/c 1" as "P21/c".
std::string short_name(const gemmi::SpaceGroup& group) {
  std::string name = group.hm + std::string(" ");
  if (group.number >= 3 && group.number <= 15) {
    for (size_t one = name.find(" 1 "); one != std::string::npos; one = name.find(" 1 "))
      name.erase(one, 2);
  }
  return without(name, " ");
}

/// The names that other programs print, as gemmi's tables would have them.
const gemmi::SpaceGroup* find_by_name(const std::string& written) {
  // ICSD ends a name with S or Z for the origin, and H or R for the axes.
  std::string name = without(written, "_()");
  for (const auto& [theirs, ours] : {std::pair{" S$", ":1"}, {" Z$", ":2"}, {" ([HR])$", ":$1"}}) {
    name = std::regex_replace(name, std::regex(theirs), ours);
  }
  // Full symbols, as in "P 21/b 21/n 21/m" and "F 4/m -3 2/m"; and the old "F m 3 m".
  const std::string shortened = std::regex_replace(name, std::regex(" 21?/"), " ");
  const std::string cubic = std::regex_replace(shortened, std::regex("4[123]?/(. *-?3)"), "$1");
  const std::string barred = std::regex_replace(cubic, std::regex("([a-z]) *3"), "$1 -3");
  for (const std::string& candidate : {name, shortened, cubic, barred}) {
    if (const gemmi::SpaceGroup* group = gemmi::find_spacegroup_by_name(candidate)) return group;
  }
  return nullptr;
}

}  // namespace

Setting standard_setting(int number, int origin_choice) {
  if (number < 1 || number > 230) throw std::out_of_range("space groups run from 1 to 230");
  const gemmi::SpaceGroup& first = gemmi::get_spacegroup_by_number(number);
  if (first.ext != '1' && first.ext != '2') return setting_of(first);
  return setting_of(
      gemmi::get_spacegroup_by_name(first.hm + std::string(origin_choice == 2 ? ":2" : ":1")));
}

std::vector<Setting> settings_numbered(int number) {
  std::vector<Setting> found;
  for (const gemmi::SpaceGroup& group : gemmi::spacegroup_tables::main) {
    if (group.number == number) found.push_back(setting_of(group));
  }
  return found;
}

std::vector<Setting> settings_named(const std::string& name) {
  if (name.size() > 40) return {};
  const gemmi::SpaceGroup* named = find_by_name(name);
  if (named == nullptr) return {};
  std::vector<Setting> found{setting_of(*named)};
  if (std::regex_search(name, std::regex(":| [SZHR]$"))) return found;
  const bool is_short = without(name, " _()") == short_name(*named);
  for (const gemmi::SpaceGroup& group : gemmi::spacegroup_tables::main) {
    if (&group != named && group.number == named->number &&
        (std::string_view(group.hm) == named->hm ||
         (is_short && short_name(group) == short_name(*named)))) {
      found.push_back(setting_of(group));
    }
  }
  return found;
}

std::optional<std::vector<CellOperator>> hall_operators(const std::string& symbol) {
  if (!has_small_numbers(symbol)) return std::nullopt;
  try {
    return all_from_gemmi(gemmi::symops_from_hall(symbol.c_str()));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<CellOperator> parse_operator(const std::string& text) {
  // Some programs write a half as 0.5, which older versions of gemmi do not take.
  static const std::regex decimal(R"(\d?\.\d{1,12})");
  if (text.size() > 200) return std::nullopt;
  std::string rest = text;
  std::string fractions;
  for (std::smatch match; std::regex_search(rest, match, decimal); rest = match.suffix()) {
    const double parts = std::stod(match.str()) * denominator;
    if (std::abs(parts - std::round(parts)) > 0.1) return std::nullopt;
    fractions += match.prefix().str() + std::to_string(std::lround(parts)) + "/24";
  }
  fractions += rest;
  if (!has_small_numbers(fractions)) return std::nullopt;
  try {
    return from_gemmi(gemmi::parse_triplet(fractions));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<Setting> generated_setting(const std::vector<CellOperator>& generators) {
  constexpr size_t most_operators = 1536;  // m-3m, in an F cell doubled along each axis.
  std::vector<gemmi::Op> group{gemmi::Op::identity()};
  std::set<gemmi::Op> known{group.front()};
  for (size_t i = 0; i < group.size(); ++i) {
    if (group.size() > most_operators) return std::nullopt;
    for (const CellOperator& generator : generators) {
      if (std::abs(std::abs(determinant(generator.matrix)) - 1) > 1e-6) return std::nullopt;
      const gemmi::Op next = to_gemmi(generator) * group[i];
      for (const auto& row : next.rot) {
        if (std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2]) > 20 * gemmi::Op::DEN)
          return std::nullopt;
      }
      if (known.insert(next).second) group.push_back(next);
    }
  }
  if (const gemmi::SpaceGroup* listed =
          gemmi::find_spacegroup_by_ops(gemmi::split_centering_vectors(group))) {
    return setting_of(*listed);
  }
  return Setting{0, 1, "", all_from_gemmi(group)};
}

}  // namespace kikudex
