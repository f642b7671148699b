#include "io/masters/crystal_file.hpp"

#include "crystal/cif.hpp"
#include "crystal/contents.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/masters/emsoft_crystal.hpp"
#include "io/masters/sht_master.hpp"

namespace kikudex {

Structure read_crystal_file(const std::filesystem::path& path, Monitor& monitor) {
  require_readable(path);
  if (is_sht_file(path))
    throw InputError(path.string() + ": this is a master pattern already; name it as 'master'");
  return completed(hdf5::has_signature(path)
                       ? read_xtal(hdf5::File::open(path))
                       : structure_from_cif(read_file(path, 100'000'000), path.string(), monitor),
                   path.string(), monitor);
}

std::string phase_name_for(const std::filesystem::path& path) {
  std::string stem = valid_utf8(path.stem().string());
  if (stem.find_first_not_of("0123456789_-") != std::string::npos || hdf5::has_signature(path))
    return stem;
  const std::string title = title_of_cif(read_file(path, 100'000'000), path.string());
  return title.empty() ? stem : valid_utf8(title);
}

}  // namespace kikudex
