// Failures, attributes and datasets.

#include <fmt/format.h>
#include <lzf.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <functional>
#include <numeric>

#include "core/text.hpp"
#include "io/hdf5/library.hpp"
#include "kikudex/errors.hpp"

namespace kikudex::hdf5 {
namespace {

/// 8 GiB of floats: more than any list of angles or centres that we could use.
constexpr size_t most_values_at_once = size_t{1} << 31;

/// The first of `count` strings, fixed or variable in length; none on failure.
std::optional<std::string> first_string(hid_t type, size_t count,
                                        const std::function<herr_t(void*)>& read) {
  std::string text;
  if (H5Tget_class(type) != H5T_STRING || count == 0) return std::nullopt;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> strings(count);
    if (read(static_cast<void*>(strings.data())) < 0) return std::nullopt;
    if (strings[0] != nullptr) text = strings[0];
    for (char* string : strings) H5free_memory(string);
  } else {
    text.resize(count * H5Tget_size(type));
    if (read(text.data()) < 0) return std::nullopt;
    text.resize(std::min(H5Tget_size(type), text.find('\0')));
  }
  return text;
}

}  // namespace

void Object::fail(std::string_view complaint) const {
  const std::string message = fmt::format("{}: {}", label_, complaint);
  if (writing_) throw RunError(message);
  throw InputError(message);
}

std::int64_t Object::check(std::int64_t result) const {
  if (result >= 0) return result;
  const std::string cause = last_failure();
  if (writing_)
    fail(fmt::format("writing failed ({}); free some disk space, or write elsewhere", cause));
  fail(fmt::format(
      "this cannot be read ({}); the file is damaged or cut off, so copy or export it again{}",
      cause, older_plugin_advice(handle_.id())));
}

std::optional<double> Object::number_attribute(const std::string& name) const {
  const auto lock = lock_library();
  if (H5Aexists(handle_.id(), name.c_str()) <= 0) return std::nullopt;
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT)));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id()) != 1) {
    return std::nullopt;
  }
  const Handle type(H5Aget_type(attribute.id()));
  const std::optional<std::string> text = first_string(
      type.id(), 1, [&](void* into) { return H5Aread(attribute.id(), type.id(), into); });
  const std::string digits(trim_blanks(text.value_or("")));
  double value = 0;
  const bool found =
      text ? std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc()
           : H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, &value) >= 0;
  return found ? std::optional(value) : std::nullopt;
}

void Object::set_attribute(const std::string& name, std::string_view text) {
  const auto lock = lock_library();
  // Of variable length, which h5py gives back as a str and which has no limit on its size.
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), H5T_VARIABLE);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(check(
      H5Acreate2(handle_.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT)));
  const std::string terminated(text);
  const char* pointer = terminated.c_str();
  check(H5Awrite(attribute.id(), type.id(), static_cast<const void*>(&pointer)));
}

void Object::write_attribute(const std::string& name, NumberType type, size_t count,
                             const void* values) {
  const auto lock = lock_library();
  const hsize_t extent = count;
  const Handle space(count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &extent, nullptr));
  const Handle attribute(check(H5Acreate2(handle_.id(), name.c_str(), memory_type(type), space.id(),
                                          H5P_DEFAULT, H5P_DEFAULT)));
  check(H5Awrite(attribute.id(), memory_type(type), values));
}

void Object::annotate(std::string_view units, std::string_view description) {
  set_attribute("units", units);
  set_attribute("description", description);
}

std::string Object::text_attribute(const std::string& name) const {
  const auto lock = lock_library();
  if (H5Aexists(handle_.id(), name.c_str()) <= 0) return "";
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT)));
  const Handle type(check(H5Aget_type(attribute.id())));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id()) != 1) return "";
  const auto read = [&](void* into) {
    return static_cast<herr_t>(check(H5Aread(attribute.id(), type.id(), into)));
  };
  return first_string(type.id(), 1, read).value_or("");
}

std::vector<std::int64_t> Object::whole_attribute(const std::string& name) const {
  const auto lock = lock_library();
  if (H5Aexists(handle_.id(), name.c_str()) <= 0) return {};
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT)));
  const Handle space(check(H5Aget_space(attribute.id())));
  std::vector<std::int64_t> values(check(H5Sget_simple_extent_npoints(space.id())));
  check(H5Aread(attribute.id(), H5T_NATIVE_INT64, values.data()));
  return values;
}

Dataset::Dataset(Handle handle, std::string label, bool writing,
                 std::shared_ptr<FileSet> files_read, size_t cache_bytes)
    : Object(std::move(handle), std::move(label), writing, std::move(files_read)),
      cache_bytes_(cache_bytes) {
  const Handle space(check(H5Dget_space(handle_.id())));
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(space.id())));
  H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
  extents_.assign(extents.begin(), extents.end());
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) extents_ = {0};
}

size_t Dataset::size() const {
  return std::reduce(extents_.begin(), extents_.end(), size_t{1}, std::multiplies());
}

size_t Dataset::checked_size() const {
  if (size() > most_values_at_once) {
    fail(fmt::format("it claims {} values, which is too many; the file is damaged", size()));
  }
  return size();
}

bool Dataset::holds_numbers() const {
  const auto lock = lock_library();
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(handle_.id())).id());
  return kind == H5T_INTEGER || kind == H5T_FLOAT;
}

std::string Dataset::type_name() const {
  const auto lock = lock_library();
  const Handle type(H5Dget_type(handle_.id()));
  const size_t bits = H5Tget_precision(type.id());
  const bool swapped = bits > 8 && H5Tget_order(type.id()) == H5T_ORDER_BE;
  const char* kind = H5Tget_class(type.id()) == H5T_FLOAT     ? "float"
                     : H5Tget_sign(type.id()) == H5T_SGN_NONE ? "uint"
                                                              : "int";
  const bool padded = bits != 8 * H5Tget_size(type.id());
  return fmt::format("{}{}{}{}", swapped ? ">" : "", kind, bits, padded ? ", padded" : "");
}

std::optional<size_t> Dataset::place_in_file() const {
  const auto lock = lock_library();
  const Handle layout(check(H5Dget_create_plist(handle_.id())));
  // With a user block, a dataset that was never written gives an address too.
  if (H5Pget_layout(layout.id()) != H5D_CONTIGUOUS || H5Pget_external_count(layout.id()) != 0 ||
      H5Dget_storage_size(handle_.id()) !=
          size() * H5Tget_size(Handle(H5Dget_type(handle_.id())).id()))
    return std::nullopt;
  const haddr_t address = H5Dget_offset(handle_.id());
  return address == HADDR_UNDEF ? std::nullopt : std::optional<size_t>(address);
}

std::optional<std::string> Dataset::read_compressed_item(size_t item) const {
  auto lock = lock_library();
  std::vector<hsize_t> place(extents_.size());
  H5Z_filter_t filter = H5Z_FILTER_NONE;
  if (const Handle layout(H5Dget_create_plist(handle_.id())); H5Pget_nfilters(layout.id()) == 1) {
    filter = H5Pget_filter2(layout.id(), 0, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    H5Pget_chunk(layout.id(), static_cast<int>(place.size()), place.data());
  }
  if ((filter != H5Z_FILTER_DEFLATE && filter != lzf_filter) || place[0] != 1 ||
      !std::equal(place.begin() + 1, place.end(), extents_.begin() + 1)) {
    return std::nullopt;
  }
  const size_t length = size() / extents_[0] * H5Tget_size(Handle(H5Dget_type(handle_.id())).id());
  std::ranges::fill(place, 0);
  place[0] = item;
  hsize_t stored = 0;
  if (H5Dget_chunk_storage_size(handle_.id(), place.data(), &stored) < 0 || stored == 0 ||
      stored > 2 * length + 64) {
    return std::nullopt;
  }
  std::string packed(stored, '\0');
  std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
  size_t room = packed.size();
  check(H5Dread_chunk2(handle_.id(), H5P_DEFAULT, place.data(), &skipped_filters, packed.data(),
                       &room));
#else
  check(H5Dread_chunk(handle_.id(), H5P_DEFAULT, place.data(), &skipped_filters, packed.data()));
#endif
  lock.unlock();

  // What does not come to the right length is left to read(), which says what is wrong.
  if (skipped_filters != 0) return stored == length ? std::optional(packed) : std::nullopt;
  std::string bytes(length, '\0');
  uLongf made = length;
  if (filter == lzf_filter) {
    made = lzf_decompress(packed.data(), static_cast<unsigned>(stored), bytes.data(),
                          static_cast<unsigned>(length));
  } else if (uncompress(reinterpret_cast<Bytef*>(bytes.data()), &made,
                        reinterpret_cast<const Bytef*>(packed.data()), stored) != Z_OK) {
    return std::nullopt;
  }
  return made == length ? std::optional(std::move(bytes)) : std::nullopt;
}

const FileSet& Dataset::checked_sources() const {
  if (sources_.empty()) {
    sources_ = find_sources(*this, handle_.id());
    files_read_->insert(sources_.begin(), sources_.end());
  }
  return sources_;
}

std::vector<std::filesystem::path> Dataset::source_files() const {
  const auto lock = lock_library();
  std::array<char, PATH_MAX> name{};
  check(H5Fget_name(handle_.id(), name.data(), name.size()));
  std::vector<std::filesystem::path> files{name.data()};
  const Handle layout(check(H5Dget_create_plist(handle_.id())));
  size_t parts = 0;
  if (H5Pget_layout(layout.id()) == H5D_VIRTUAL) H5Pget_virtual_count(layout.id(), &parts);
  for (size_t part = 0; part < parts; ++part) {
    check(H5Pget_virtual_filename(layout.id(), part, name.data(), name.size()));
    files.push_back(files.front().parent_path() / name.data());
  }
  const FileSet named(files.begin(), files.end());
  std::ranges::set_difference(checked_sources(), named, std::back_inserter(files));
  return files;
}

std::string Dataset::read_text() const {
  const auto lock = lock_library();
  checked_sources();
  const Handle type(check(H5Dget_type(handle_.id())));
  const std::optional<std::string> text = first_string(type.id(), checked_size(), [&](void* into) {
    return H5Dread(handle_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, into);
  });
  if (!text) fail("text was expected here; export the file again");
  return std::string(trim_blanks(*text));
}

void Dataset::write_items(size_t first, size_t value_count, NumberType type, const void* values) {
  if (value_count == 0) return;
  Extents offsets(extents_.size());
  Extents counts = extents_;
  offsets[0] = first;
  counts[0] = value_count / (size() / extents_[0]);
  transfer(offsets, counts, type, nullptr, values);
}

void Dataset::transfer(const Extents& offsets, const Extents& counts,
                       std::optional<NumberType> type, void* into, const void* from) const {
  if (size() == 0) return;
  const auto lock = lock_library();
  const std::vector<hsize_t> start(offsets.begin(), offsets.end());
  const std::vector<hsize_t> count(counts.begin(), counts.end());
  const Handle in_file(check(H5Dget_space(handle_.id())));
  const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  if (!count.empty()) {
    check(H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                              nullptr));
  }
  const hid_t id = handle_.id();
  const Handle stored(H5Dget_type(id));
  const hid_t wanted = type ? memory_type(*type) : stored.id();
  if (from != nullptr) {
    check(H5Dwrite(id, wanted, in_memory.id(), in_file.id(), H5P_DEFAULT, from));
  } else {
    checked_sources();
    // h5py's true and false are an enumeration.
    if (!holds_numbers() && H5Tget_class(stored.id()) != H5T_ENUM)
      fail("numbers were expected here; export the file again");
    check(H5Dread(id, wanted, in_memory.id(), in_file.id(), H5P_DEFAULT, into));
  }
}

}  // namespace kikudex::hdf5
