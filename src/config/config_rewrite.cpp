#include "config/config_rewrite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "config/scan_name.hpp"
#include "io/files.hpp"
#include "io/toml/edit.hpp"
#include "io/toml/file.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

namespace {

namespace fs = std::filesystem;

const Parameters* child_at(const Parameters* node, const std::string& key) {
  if (node == nullptr) return nullptr;
  size_t position = 0;
  for (const Parameters& child : node->children()) {
    if (key == (node->is_table() ? child.key() : std::to_string(position++))) return &child;
  }
  return nullptr;
}

bool holds_tables(const Parameters& node) {
  return node.is_table() ||
         (node.is_list() && !node.children().empty() && node.children().front().is_table());
}

class ConfigRewriter {
 public:
  ConfigRewriter(const fs::path& file, const fs::path& new_file)
      : text(read_file(file, std::uintmax_t{1} << 24)),
        file_(file),
        folder_(fs::weakly_canonical(fs::absolute(new_file).parent_path())) {}

  /// `typed` is null where the file lacks the key.
  void update(const Parameters* typed, const Parameters& wanted, const Parameters* resolved) {
    if (resolved == nullptr) return;
    // A lone [phase] has become a list of one.
    if (wanted.is_table() && resolved->is_list()) resolved = &resolved->children().front();
    if (typed != nullptr && typed->is_table() && wanted.is_list())
      return update(typed, wanted.children().front(), resolved);
    const bool same_form = wanted.is_table() || (typed != nullptr && typed->children().size() ==
                                                                         wanted.children().size());
    if (holds_tables(wanted) && same_form) {
      size_t position = 0;
      for (const Parameters& child : wanted.children()) {
        keys_.push_back(wanted.is_table() ? child.key() : std::to_string(position++));
        update(child_at(typed, keys_.back()), child, child_at(resolved, keys_.back()));
        keys_.pop_back();
      }
      return;
    }
    const std::string value = to_toml_value(rebased(wanted, *resolved));
    if ((typed == nullptr || to_toml_value(*typed) != value) && !set_in_toml(text, keys_, value)) {
      throw InputError(
          fmt::format("--set changes the entries of {}, which cannot be written into a copy of {}; "
                      "make that change in the file",
                      fmt::join(keys_, "."), file_.string()));
    }
  }

  std::string text;

 private:
  Parameters rebased(const Parameters& wanted, const Parameters& resolved) const {
    const auto* path = std::get_if<std::string>(&resolved.value());
    const auto* given = std::get_if<std::string>(&wanted.value());
    // The copy must serve other scans too, so {scan} stays in the name.
    std::string unfilled;
    if (given != nullptr && path != nullptr && *path != *given &&
        given->find(scan_field) != std::string::npos) {
      unfilled = Parameters(wanted).path();
      path = &unfilled;
    }
    if (path != nullptr && given == nullptr) return resolved;  // Text that looks like a number.
    if (path != nullptr && path->starts_with('/') && !given->starts_with('/') &&
        !given->starts_with("~/")) {
      const fs::path target =
          fs::weakly_canonical(fs::path(*path).parent_path()) / fs::path(*path).filename();
      if ((folder_ / *given).lexically_normal() != target) {
        // Without a dot or a slash, it could be taken for a built-in name.
        const std::string relative = target.lexically_proximate(folder_).string();
        return Parameters(relative.find_first_of("./") == std::string::npos ? "./" + relative
                                                                            : relative);
      }
    }
    Parameters copy = wanted;
    size_t position = 0;
    for (Parameters& child : copy.children()) {
      const std::string key = copy.is_table() ? child.key() : std::to_string(position++);
      if (const Parameters* counterpart = child_at(&resolved, key))
        copy.set(key, rebased(child, *counterpart));
    }
    return copy;
  }

  fs::path file_;
  fs::path folder_;
  std::vector<std::string> keys_;
};

}  // namespace

std::string rewritten_config(const fs::path& file, std::span<const std::string> assignments,
                             const Parameters& resolved, const fs::path& new_file) {
  const Parameters typed = read_toml(file);
  Parameters wanted = typed;
  for (const std::string& assignment : assignments) apply_assignment(wanted, assignment);
  ConfigRewriter rewriter(file, new_file);
  rewriter.update(&typed, wanted, &resolved);
  return rewriter.text;
}

}  // namespace kikudex
