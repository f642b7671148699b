#include "config/scan_name.hpp"

#include <algorithm>
#include <iterator>

namespace kikudex {
namespace {

/// Replaces each {scan} in a file name, or in a list of them. Returns the folders that are named
/// after the scan.
std::vector<std::filesystem::path> fill_scan_name(Parameters& value, Parameters& scan) {
  std::vector<std::filesystem::path> folders;
  for (Parameters& item : value.children())
    std::ranges::copy(fill_scan_name(item, scan), std::back_inserter(folders));
  const auto* written = std::get_if<std::string>(&value.value());
  if (written == nullptr || written->find(scan_field) == std::string::npos) return folders;
  const std::string name = scan_name(scan.get("file").path());
  std::string text = *written;
  const bool names_folder = text.find('/', text.find(scan_field)) != std::string::npos;
  for (size_t at = 0; (at = text.find(scan_field, at)) != std::string::npos; at += name.size())
    text.replace(at, scan_field.size(), name);
  value.set_text(text);
  if (names_folder) folders.push_back(value.path().parent_path());
  return folders;
}

}  // namespace

std::string scan_name(const std::filesystem::path& scan) {
  const std::filesystem::path file = scan.has_filename() ? scan : scan.parent_path();
  std::error_code unknown;
  return std::filesystem::is_directory(file, unknown) ? file.filename() : file.stem();
}

std::vector<std::filesystem::path> fill_scan_names(Parameters& tree) {
  std::vector<std::filesystem::path> folders;
  Parameters& scan = tree.get("scan");
  if (scan.find("file") == nullptr) return folders;
  for (const char* key : {"metadata", "points", "background"}) {
    if (Parameters* value = scan.find(key)) fill_scan_name(*value, scan);
  }
  if (Parameters* search = tree.find("search");
      search != nullptr && search->find("start") != nullptr)
    fill_scan_name(search->get("start"), scan);
  Parameters* output = tree.find("output");
  for (const char* key : {"file", "exports"}) {
    if (Parameters* value = output != nullptr ? output->find(key) : nullptr)
      std::ranges::copy(fill_scan_name(*value, scan), std::back_inserter(folders));
  }
  return folders;
}

}  // namespace kikudex
