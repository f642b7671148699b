// Groups and files.

#include "io/hdf5/file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/binary_file.hpp"
#include "io/files.hpp"
#include "io/hdf5/library.hpp"
#include "kikudex/errors.hpp"

namespace kikudex::hdf5 {
namespace {

constexpr size_t most_cache_bytes = size_t{256} << 20;

Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access.id(), false, true);
  return access;
}

Handle making_groups() {
  Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links.id(), 1);
  return links;
}

/// Room for the chunks that hold one item, four times over, as threads read in different places.
/// None where chunks are not compressed, since the library then reads just what is asked for.
size_t wanted_cache_bytes(hid_t dataset, const Extents& extents, size_t item_rank) {
  const Handle layout(H5Dget_create_plist(dataset));
  if (item_rank == 0 || H5Pget_nfilters(layout.id()) <= 0) return 0;
  std::vector<hsize_t> chunk(extents.size(), 1);
  H5Pget_chunk(layout.id(), static_cast<int>(chunk.size()), chunk.data());
  size_t bytes = H5Tget_size(Handle(H5Dget_type(dataset)).id());
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    bytes *= axis + item_rank < extents.size() ? chunk[axis] : round_up(extents[axis], chunk[axis]);
  }
  // With room for less than one item, every read would decompress all of its chunks again.
  return std::max(bytes + bytes / 8, std::clamp(4 * bytes, size_t{16} << 20, most_cache_bytes));
}

template <class Info>
herr_t collect_name(hid_t /*group*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

bool Group::has(const std::string& path) const {
  const auto lock = lock_library();
  return H5Oexists_by_name(handle_.id(), path.c_str(), H5P_DEFAULT) > 0;
}

void Group::require_links(const std::string& path) const {
  const auto lock = lock_library();
  follow_links(*this, handle_.id(), path, *files_read_);
}

bool Group::has_dataset(const std::string& path) const {
  const auto lock = lock_library();
  require_links(path);
  if (!has(path)) return false;
  const Handle object(check(H5Oopen(handle_.id(), path.c_str(), H5P_DEFAULT)));
  return H5Iget_type(object.id()) == H5I_DATASET;
}

std::vector<std::string> Group::members() const {
  const auto lock = lock_library();
  std::vector<std::string> names;
  check(H5Literate(handle_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names));
  return names;
}

std::vector<std::string> Group::all_datasets() const {
  const auto lock = lock_library();
  std::vector<std::string> paths;
  check(H5Lvisit(handle_.id(), H5_INDEX_NAME, H5_ITER_INC, collect_name, &paths));
  std::erase_if(paths, [&](const std::string& path) { return !has(path) || !has_dataset(path); });
  return paths;
}

Group Group::group(const std::string& path) const {
  const auto lock = lock_library();
  require_links(path);
  if (!has(path)) fail(fmt::format("the group {} is missing; export the file again", path));
  return {Handle(check(H5Gopen2(handle_.id(), path.c_str(), H5P_DEFAULT))), label_of(path),
          writing_, files_read_};
}

Dataset Group::dataset(const std::string& path, size_t item_rank) const {
  const auto lock = lock_library();
  if (!has_dataset(path)) {
    fail(fmt::format("the dataset {} is missing; export the file again", path));
  }
  const auto open = [&](size_t cache_bytes) {
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access.id(), 10007, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    return Dataset(Handle(check(H5Dopen2(handle_.id(), path.c_str(), access.id()))), label_of(path),
                   writing_, files_read_, cache_bytes);
  };
  // The cache is fixed on opening, but its size follows from the layout.
  size_t cache_bytes = 0;
  {
    const Dataset plain = open(0);
    cache_bytes = wanted_cache_bytes(plain.handle_.id(), plain.extents(), item_rank);
  }
  return open(cache_bytes);
}

std::optional<double> Group::number(const std::string& path) const {
  require_links(path);
  if (!has(path)) return std::nullopt;
  const Dataset found = dataset(path);
  if (found.size() != 1) found.fail("one number was expected here; export the file again");
  const double value = found.read_all<double>().front();
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string Group::text(const std::string& path) const {
  require_links(path);
  return has(path) ? dataset(path).read_text() : "";
}

Group Group::add_group(const std::string& path) {
  const auto lock = lock_library();
  return {Handle(check(H5Gcreate2(handle_.id(), path.c_str(), making_groups().id(), H5P_DEFAULT,
                                  H5P_DEFAULT))),
          label_of(path), writing_, files_read_};
}

Dataset Group::add_text(const std::string& path, std::string_view text) {
  const auto lock = lock_library();
  const std::string terminated(text);
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), terminated.size() + 1);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  Dataset made = create(path, type.id(), {1});
  check(H5Dwrite(made.handle_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, terminated.c_str()));
  return made;
}

Dataset Group::create(const std::string& path, NumberType type, const Extents& extents) {
  const auto lock = lock_library();
  return create(path, memory_type(type), extents);
}

Dataset Group::create(const std::string& path, std::int64_t type, const Extents& extents) {
  const std::vector<hsize_t> sizes(extents.begin(), extents.end());
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  return {Handle(check(H5Dcreate2(handle_.id(), path.c_str(), type, space.id(),
                                  making_groups().id(), H5P_DEFAULT, H5P_DEFAULT))),
          label_of(path), writing_, files_read_};
}

std::string Group::label_of(const std::string& path) const {
  const bool is_root = H5Iget_type(handle_.id()) == H5I_FILE;
  return fmt::format("{}{}{}{}", label_, is_root ? ": " : "",
                     path.starts_with('/') || label_.ends_with('/') ? "" : "/", path);
}

std::vector<std::string> Object::attribute_names() const {
  const auto lock = lock_library();
  std::vector<std::string> found;
  check(H5Aiterate2(handle_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &found));
  return found;
}

void Group::add_lines(const std::string& name, const std::vector<std::string>& lines) {
  const auto lock = lock_library();
  std::vector<const char*> pointers;
  pointers.reserve(lines.size());
  for (const std::string& line : lines) pointers.push_back(line.c_str());
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), H5T_VARIABLE);
  const hsize_t count = lines.size();
  const Handle space(H5Screate_simple(1, &count, nullptr));
  const Handle dataset(check(H5Dcreate2(handle_.id(), name.c_str(), type.id(), space.id(),
                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
  check(H5Dwrite(dataset.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                 static_cast<const void*>(pointers.data())));
}

File File::open(const std::filesystem::path& path) {
  require_readable(path);
  const auto lock = lock_library();
  const Handle access = unlocked_access();
  Handle handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
  // A program that shares the library, such as h5py, may have the file open with a lock.
  if (handle.id() < 0 && last_failure().find("locking flag") != std::string::npos) {
    const Handle usual(H5Pcreate(H5P_FILE_ACCESS));
    handle = Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, usual.id()));
  }
  if (handle.id() < 0) {
    const std::string cause = last_failure();
    throw InputError(fmt::format(
        "{}: {}", path.string(),
        cause.find("signature") != std::string::npos
            ? "this is not an HDF5 file; check the name, or convert it to HDF5"
            : fmt::format("this HDF5 file is cut off or damaged ({}); copy it again", cause)));
  }
  return {std::move(handle), path.string(), false};
}

File File::create(const std::filesystem::path& path, const std::filesystem::path& shown) {
  const auto lock = lock_library();
  const Handle access = unlocked_access();
  // Small writes would wait in this buffer until a dataset closes, where their failure is lost.
  H5Pset_sieve_buf_size(access.id(), 0);
  File file(Handle(), shown.string(), true);
  file.handle_ =
      Handle(file.check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id())));
  return file;
}

FileSet File::files_read() const {
  const auto lock = lock_library();
  return *files_read_;
}

void File::flush() {
  const auto lock = lock_library();
  check(H5Fflush(handle_.id(), H5F_SCOPE_LOCAL));
}

bool has_signature(const std::filesystem::path& path) {
  const BinaryFile file(path);
  // The signature may follow a user block of 512 bytes, or of a higher power of two.
  for (size_t place = 0; place < file.size(); place = std::max<size_t>(2 * place, 512)) {
    if (file.read(place, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

}  // namespace kikudex::hdf5
