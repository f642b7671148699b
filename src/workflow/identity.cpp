#include "workflow/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include "io/files.hpp"
#include "io/toml_file.hpp"

namespace kikudex {

namespace {

using IdentityLines = std::map<std::string, std::string>;

void add_identity_lines(const Parameters& node, const std::string& name, IdentityLines& lines) {
  constexpr std::array<std::string_view, 5> irrelevant{"compute", "simulate", "output.file",
                                                       "output.exports", "output.sample_rotation"};
  if (std::ranges::count(irrelevant, name) > 0) return;
  if (node.is_table() ||
      (node.is_list() && !node.children().empty() && node.children().front().is_table())) {
    size_t position = 0;
    for (const Parameters& child : node.children()) {
      const std::string key = node.is_table() ? child.key() : std::to_string(position++);
      add_identity_lines(child, name.empty() ? key : fmt::format("{}.{}", name, key), lines);
    }
    return;
  }
  const auto* text = std::get_if<std::string>(&node.value());
  std::error_code unknown;
  const bool is_input = text != nullptr && text->starts_with('/') && !name.ends_with("name") &&
                        !name.ends_with("dataset") && !name.ends_with("group") &&
                        std::filesystem::exists(*text, unknown);
  lines[name] = is_input ? "the file " + fingerprint(*text) : to_toml_value(node);
}

IdentityLines split_identity(const std::string& identity) {
  IdentityLines lines;
  std::istringstream text(identity);
  for (std::string line; std::getline(text, line);) {
    if (const size_t equals = line.find(" = "); equals != std::string::npos)
      lines[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return lines;
}

}  // namespace

std::string run_identity(const Parameters& config,
                         std::span<const std::filesystem::path> linked_files) {
  constexpr size_t most_linked = 4;
  IdentityLines lines;
  add_identity_lines(config, "", lines);
  for (const std::filesystem::path& file :
       linked_files.first(std::min(linked_files.size(), most_linked))) {
    if (std::error_code unknown; std::filesystem::is_regular_file(file, unknown))
      lines["a further input"] += fingerprint(file) + ";";
  }
  std::string identity;
  for (const auto& [key, value] : lines) identity += fmt::format("{} = {}\n", key, value);
  return identity;
}

std::string identity_difference(const std::string& old_identity, const std::string& new_identity) {
  constexpr size_t most_named = 3;
  IdentityLines before = split_identity(old_identity), now = split_identity(new_identity);
  for (const auto& [key, value] : before) now.try_emplace(key, "not set");
  std::vector<std::string> differences;
  for (const auto& [key, value] : now) {
    const std::string& old = before.try_emplace(key, "not set").first->second;
    if (old != value && differences.size() < most_named)
      differences.push_back(fmt::format("{} is {} there and {} here", key, old, value));
  }
  return fmt::format("{}", fmt::join(differences, ", "));
}

}  // namespace kikudex
