#include "io/hdf5/library.hpp"

#include <fmt/format.h>
#include <lzf.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <new>
#include <vector>

#include "io/hdf5/bitshuffle.hpp"
#include "io/hdf5/file.hpp"

namespace kikudex::hdf5 {
namespace {

constexpr H5Z_filter_t bitshuffle_filter = 32008, zstd_filter = 32015;

struct FilterPlugin {
  H5Z_filter_t id;
  std::string_view name;
  std::string_view debian_package;  ///< Empty if there is none.
};

/// hdf5plugin has all of these.
constexpr std::array<FilterPlugin, 5> usual_plugins{{
    {307, "bzip2", "hdf5-filter-plugin"},
    {32001, "blosc", "hdf5-filter-plugin-blosc-serial"},
    {32004, "lz4", "hdf5-filter-plugin"},
    {32013, "zfp", "hdf5-filter-plugin-zfp-serial"},
    {32026, "blosc2", ""},
}};

constexpr std::string_view hdf5plugin_advice =
    "install the Python package hdf5plugin and set HDF5_PLUGIN_PATH to its folder \"plugins\"";

/// Returns the decoded size, or 0 for failure. The third parameter, where there is one, is a
/// chunk's size; another filter may have added to it.
size_t decode_lzf(unsigned flags, size_t parameter_count, const unsigned parameters[], size_t size,
                  size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  for (size_t room = parameter_count >= 3 && parameters[2] > 0 ? parameters[2] : *capacity;
       room > 0 && room <= std::numeric_limits<unsigned>::max(); room *= 2) {
    void* decoded = H5allocate_memory(room, false);
    if (decoded == nullptr) break;
    const size_t length =
        lzf_decompress(*buffer, static_cast<unsigned>(size), decoded, static_cast<unsigned>(room));
    const bool needs_room = errno == E2BIG;
    if (length > 0) {
      H5free_memory(*buffer);
      *buffer = decoded;
      *capacity = room;
      return length;
    }
    H5free_memory(decoded);
    if (!needs_room) break;
  }
  return 0;
}

/// A chunk is one frame, which states its decoded size. HDF5's chunks are smaller than 4 GiB.
size_t decode_zstd(unsigned flags, size_t /*parameter_count*/, const unsigned /*parameters*/[],
                   size_t size, size_t* capacity, void** buffer) {
  const unsigned long long room = ZSTD_getFrameContentSize(*buffer, size);
  if ((flags & H5Z_FLAG_REVERSE) == 0 || room > std::numeric_limits<unsigned>::max()) return 0;
  void* decoded = H5allocate_memory(room, false);
  if (decoded == nullptr) return 0;
  if (ZSTD_decompress(decoded, room, *buffer, size) != room) {
    H5free_memory(decoded);
    return 0;
  }
  H5free_memory(*buffer);
  *buffer = decoded;
  *capacity = room;
  return room;
}

size_t decode_bitshuffle(unsigned flags, size_t parameter_count, const unsigned parameters[],
                         size_t size, size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  std::optional<std::string> chunk;
  try {
    chunk = decode_bitshuffle_chunk({static_cast<const char*>(*buffer), size},
                                    {parameters, parameter_count});
  } catch (const std::bad_alloc&) {
    return 0;  // No exception may pass through the library.
  }
  if (!chunk) return 0;
  void* decoded = H5allocate_memory(chunk->size(), false);
  if (decoded == nullptr) return 0;
  std::ranges::copy(*chunk, static_cast<char*>(decoded));
  H5free_memory(*buffer);
  *buffer = decoded;
  return *capacity = chunk->size();
}

struct StoredFilter {
  H5Z_filter_t id;
  std::string name;  ///< As the file gives it, which may be empty.
};

std::vector<StoredFilter> filters_of(hid_t dataset) {
  const Handle layout(H5Dget_create_plist(dataset));
  std::vector<StoredFilter> filters;
  for (int i = 0; i < H5Pget_nfilters(layout.id()); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t id = H5Pget_filter2(layout.id(), i, nullptr, nullptr, nullptr,
                                           name.size() - 1, name.data(), nullptr);
    filters.push_back({id, name.data()});
  }
  return filters;
}

/// We decode LZF, which h5py and Oxford write; zstd, for which Debian has no plugin; and
/// bitshuffle, whose older plugins give wrong values without an error if it is combined with zstd.
/// A filter that the process has already stays, since h5py may share the library and write with it.
void register_decoder(H5Z_filter_t id) {
  for (const H5Z_class2_t& decoder :
       {H5Z_class2_t{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, decode_lzf},
        H5Z_class2_t{H5Z_CLASS_T_VERS, bitshuffle_filter, 0, 1, "bitshuffle", nullptr, nullptr,
                     decode_bitshuffle},
        H5Z_class2_t{H5Z_CLASS_T_VERS, zstd_filter, 0, 1, "zstd", nullptr, nullptr, decode_zstd}}) {
    if (unsigned abilities = 0; decoder.id == id && H5Zget_filter_info(id, &abilities) < 0)
      H5Zregister(&decoder);
  }
}

}  // namespace

std::string missing_filter(hid_t dataset) {
  for (const StoredFilter& filter : filters_of(dataset)) {
    register_decoder(filter.id);
    if (H5Zfilter_avail(filter.id) > 0) continue;
    const auto* plugin = std::ranges::find(usual_plugins, filter.id, &FilterPlugin::id);
    if (plugin == usual_plugins.end()) {
      return fmt::format(
          "is compressed with HDF5's filter {}{}, whose plugin is not installed; set "
          "HDF5_PLUGIN_PATH to a folder that holds the plugin, or save the file again with gzip",
          filter.id, filter.name.empty() ? "" : fmt::format(" ({})", filter.name));
    }
    return fmt::format(
        "is compressed with the {} filter, whose plugin is not installed or not in "
        "HDF5_PLUGIN_PATH; {}{}",
        plugin->name,
        plugin->debian_package.empty()
            ? ""
            : fmt::format("install the Debian package {}, or ", plugin->debian_package),
        hdf5plugin_advice);
  }
  return "";
}

std::string older_plugin_advice(hid_t object) {
  if (H5Iget_type(object) != H5I_DATASET) return "";
  for (const StoredFilter& filter : filters_of(object)) {
    const auto* plugin = std::ranges::find(usual_plugins, filter.id, &FilterPlugin::id);
    if (plugin == usual_plugins.end()) continue;
    return fmt::format(
        ". If the file is not damaged, the plugin of its {} filter is too old for it; {}",
        plugin->name, hdf5plugin_advice);
  }
  return "";
}

}  // namespace kikudex::hdf5
