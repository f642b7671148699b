#pragma once

// What the files of this folder share. All but lock_library() need the library to be locked.

#include <hdf5.h>

#include <mutex>
#include <string>

#include "io/hdf5/file.hpp"

namespace kikudex::hdf5 {

/// Held around every call, since most builds of HDF5 are not thread-safe. The first one sets the
/// library up.
std::unique_lock<std::recursive_mutex> lock_library();

/// HDF5's words for the deepest cause of its last failure on this thread.
std::string last_failure();

/// Not to be closed.
hid_t memory_type(NumberType type);

// The compression filters that HDF5 itself lacks.

inline constexpr H5Z_filter_t lzf_filter = 32000;

/// Loads a dataset's filters. Names the first that is not installed, and says how to get it. Empty
/// if all are there.
std::string missing_filter(hid_t dataset);

/// The end of a message about a failed read, if the object is a dataset that a plugin decodes.
std::string older_plugin_advice(hid_t object);

// The other files that an object depends on. HDF5 silently reads a missing part of a virtual
// dataset, or the missing end of external storage, as zeros.

/// Adds the files whose external links lie on the path. `owner` fails if such a link is broken.
void follow_links(const Object& owner, hid_t group, const std::string& path, FileSet& files);

/// All files that a dataset's values come from, with its own. `owner` fails if a source is missing
/// or too small, or needs a filter that is not installed.
FileSet find_sources(const Object& owner, hid_t dataset);

}  // namespace kikudex::hdf5
