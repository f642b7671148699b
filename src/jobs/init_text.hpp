#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "core/monitor.hpp"

namespace kikudex {

/// A config that is being written for people to read.
class ConfigText {
 public:
  /// `file` is where it will be kept. If that is empty, its paths are absolute.
  explicit ConfigText(std::filesystem::path file) : file_(std::move(file)) {}

  const std::filesystem::path& file() const { return file_; }
  const std::string& text() const { return text_; }

  void line(std::string_view whole) { text_.append(whole).append("\n"); }
  /// `heading` has its brackets.
  void section(std::string_view heading) { text_.append("\n").append(heading).append("\n"); }
  /// `value` is TOML.
  void set(std::string_view key, std::string_view value, std::string_view remark = "");
  /// The same, commented out.
  void offer(std::string_view key, std::string_view value, std::string_view remark = "");
  /// A line that the user must complete.
  void demand(std::string_view key, std::string_view example, std::string_view remark);
  const std::vector<std::string>& demanded() const { return demanded_; }

  /// A TOML string on one line, whatever the bytes.
  static std::string quoted(std::string_view text);
  std::string quoted_path(const std::filesystem::path& path) const;

 private:
  std::filesystem::path file_;
  std::string text_;
  std::vector<std::string> demanded_;
};

/// Writes the config that repeats a run of EMEBSDDI or EMDI. A mask that only an image can describe
/// is written beside the config's file, if it has one.
void translate_namelist(ConfigText& text, const std::filesystem::path& namelist, bool overwrite,
                        Monitor& monitor);

}  // namespace kikudex
