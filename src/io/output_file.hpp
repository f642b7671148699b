#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace kikudex {

/// A file that appears under its name only when it is complete. Until then it is written under a
/// temporary name, by default beside it, which is removed if commit() is never reached.
class OutputFile {
 public:
  /// Throws InputError as check_output() does, or if the folder cannot be written to.
  OutputFile(std::filesystem::path path, bool overwrite,
             std::span<const std::filesystem::path> inputs,
             const std::filesystem::path& temporary_folder = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& temporary() const { return temporary_; }

  /// Adds to the temporary file. Throws RunError if that fails.
  void append(std::string_view bytes);

  /// If something has taken the name meanwhile and may not be replaced, both files are kept, and
  /// a RunError says where.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  bool overwrite_;
  bool finished_ = false;
};

/// A name of its own for a file that is still being written. It ends in .partial.
std::filesystem::path partial_name(const std::filesystem::path& path);

/// Throws InputError if writing the path would lose an input, under whatever name, or would
/// replace anything without `overwrite`.
void check_output(const std::filesystem::path& path, bool overwrite,
                  std::span<const std::filesystem::path> inputs);

}  // namespace kikudex
