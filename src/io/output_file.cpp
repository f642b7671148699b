#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <utility>

#include "kikudex/errors.hpp"

namespace kikudex {

namespace fs = std::filesystem;

void check_output(const fs::path& path, bool overwrite, std::span<const fs::path> inputs) {
  std::error_code unknown;
  if (!fs::exists(path, unknown)) return;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(path, input, unknown)) {
      throw InputError(fmt::format("{}: this is an input of the run; give the output another name",
                                   path.string()));
    }
  }
  if (!fs::is_regular_file(path)) {
    throw InputError(
        fmt::format("{}: this is a folder or a device; name a file to write", path.string()));
  }
  if (!overwrite) {
    throw InputError(fmt::format(
        "{}: this exists already; choose another name, or pass --overwrite to replace it",
        path.string()));
  }
}

fs::path partial_name(const fs::path& path) {
  // Not the process number, which the nodes of a cluster share.
  return fmt::format("{}.{:08x}.partial", path.string(), std::random_device()());
}

OutputFile::OutputFile(fs::path path, bool overwrite, std::span<const fs::path> inputs,
                       const fs::path& temporary_folder)
    : path_(std::move(path)), overwrite_(overwrite) {
  check_output(path_, overwrite, inputs);
  if (!path_.has_filename()) {
    throw InputError(fmt::format("'{}' names no file; give the output a name", path_.string()));
  }
  temporary_ = partial_name(temporary_folder.empty() ? path_ : temporary_folder / path_.filename());
  const int file = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (file < 0) {
    throw InputError(fmt::format("{}: cannot write there: {}; make the folder, or choose another",
                                 path_.string(), std::strerror(errno)));
  }
  close(file);
}

OutputFile::~OutputFile() {
  if (!finished_) unlink(temporary_.c_str());
}

void OutputFile::append(std::string_view bytes) {
  std::ofstream file(temporary_, std::ios::binary | std::ios::app);
  file << bytes;
  file.close();
  if (!file) {
    throw RunError(fmt::format("{}: writing failed ({}); free some disk space, or write elsewhere",
                               path_.string(), std::strerror(errno)));
  }
}

void OutputFile::commit() {
  // Without this, a crash of the machine could leave the name on a file without its data.
  const int file = open(temporary_.c_str(), O_WRONLY);
  const int failure = file < 0 || fsync(file) != 0 ? errno : 0;
  if (file >= 0) close(file);
  if (failure != 0) {
    throw RunError(fmt::format("{}: writing failed: {}", path_.string(), std::strerror(failure)));
  }

  finished_ = true;
  std::error_code error;
  if (!overwrite_) {
    // A new link fails if the name is taken, even by a race. Not every file system has links.
    fs::create_hard_link(temporary_, path_, error);
    if (!error) {
      fs::remove(temporary_, error);
      return;
    }
  }
  if (overwrite_ || !fs::exists(path_)) fs::rename(temporary_, path_, error);
  if (error) {
    throw RunError(
        fmt::format("{}: the output cannot be renamed to this: {}. The finished output is in {}",
                    path_.string(), error.message(), temporary_.string()));
  }
}

}  // namespace kikudex
