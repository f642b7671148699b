#include "io/json.hpp"

#include <nlohmann/json.hpp>

namespace kikudex {
namespace {

nlohmann::ordered_json json_of(const Parameters& node) {
  return std::visit(
      [&]<class T>(const T& value) -> nlohmann::ordered_json {
        if constexpr (std::is_same_v<T, Parameters::Table>) {
          auto members = nlohmann::ordered_json::object();
          for (const Parameters& member : node.children()) members[member.key()] = json_of(member);
          return members;
        } else if constexpr (std::is_same_v<T, Parameters::List>) {
          auto items = nlohmann::ordered_json::array();
          for (const Parameters& item : node.children()) items.push_back(json_of(item));
          return items;
        } else {
          return value;
        }
      },
      node.value());
}

}  // namespace

std::string to_json(const Parameters& tree) {
  return json_of(tree).dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::string valid_utf8(std::string_view text) {
  return nlohmann::ordered_json::parse(to_json(Parameters(std::string(text)))).get<std::string>();
}

}  // namespace kikudex
