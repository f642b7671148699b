#include "jobs/init_text.hpp"

#include <fmt/format.h>
#include "io/json.hpp"

namespace kikudex {

void ConfigText::set(std::string_view key, std::string_view value, std::string_view remark) {
  const std::string entry = fmt::format("{} = {}", key, value);
  line(remark.empty() ? entry : fmt::format("{:<30}  # {}", entry, remark));
}

void ConfigText::offer(std::string_view key, std::string_view value, std::string_view remark) {
  set(fmt::format("# {}", key), value, remark);
}

void ConfigText::demand(std::string_view key, std::string_view example, std::string_view remark) {
  offer(key, example, fmt::format("NEEDED: {}", remark));
  demanded_.emplace_back(key);
}

std::string ConfigText::quoted(std::string_view text) {
  // A JSON string is a valid TOML string, except that TOML forbids a raw DEL character.
  std::string json = to_json(Parameters(std::string(text)));
  for (size_t at = json.find('\x7F'); at != std::string::npos; at = json.find('\x7F')) {
    json.replace(at, 1, "\\u007F");
  }
  return json;
}

std::string ConfigText::quoted_path(const std::filesystem::path& path) const {
  namespace fs = std::filesystem;
  // A link keeps its own name, which may be all that tells its format.
  const fs::path whole =
      fs::is_directory(path)
          ? fs::canonical(path)
          : fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename();
  if (file_.empty()) return quoted(whole.string());
  const fs::path folder = fs::weakly_canonical(fs::absolute(file_).parent_path());
  const std::string relative = whole.lexically_relative(folder).string();
  if (relative.empty() || relative.starts_with("../../../")) return quoted(whole.string());
  return quoted(relative.starts_with('~') ? "./" + relative : relative);
}

}  // namespace kikudex
