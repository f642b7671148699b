#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/text.hpp"
#include "io/hdf5/library.hpp"

namespace kikudex::hdf5 {
namespace {

namespace fs = std::filesystem;
using Sizes = std::vector<hsize_t>;

/// What one of the library's functions writes, given its first arguments.
template <class Get, class... Arguments>
std::string name_from(Get get, Arguments... arguments) {
  std::array<char, PATH_MAX> name{};
  get(arguments..., name.data(), name.size() - 1);
  return name.data();
}

Sizes extents_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  Sizes extents(std::max(H5Sget_simple_extent_ndims(space.id()), 0));
  H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
  return extents;
}

hsize_t size_of(const Sizes& extents) {
  hsize_t size = 1;
  for (const hsize_t extent : extents) size *= extent;
  return size;
}

/// In a source's name, "%b" stands for the number of a block and "%%" for a percent sign.
std::string name_of_block(std::string_view pattern, size_t block) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool escaped = pattern[i] == '%' && i + 1 < pattern.size();
    if (escaped) ++i;
    name += escaped && pattern[i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

/// If a selection has no end, the number of its blocks that start inside the dataset.
std::optional<size_t> unlimited_blocks(hid_t selection, const Sizes& extents) {
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
      H5Sis_regular_hyperslab(selection) <= 0)
    return std::nullopt;
  std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
  H5Sget_regular_hyperslab(selection, start.data(), stride.data(), count.data(), block.data());
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (count[axis] != H5S_UNLIMITED && block[axis] != H5S_UNLIMITED) continue;
    return divide_up(extents[axis] - std::min(start[axis], extents[axis]),
                     std::max<hsize_t>(stride[axis], 1));
  }
  return std::nullopt;
}

/// Whether a source of these extents has all that a part of a virtual dataset takes from it.
bool holds_part(const Sizes& extents, hid_t in_source, hid_t in_whole) {
  if (H5Sget_select_type(in_source) == H5S_SEL_ALL) {
    return static_cast<hssize_t>(size_of(extents)) >= H5Sget_select_npoints(in_whole);
  }
  std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
  if (H5Sget_select_bounds(in_source, first.data(), last.data()) < 0) return true;
  return std::ranges::equal(extents, std::span(last).first(extents.size()), std::greater());
}

/// Where HDF5 looks for a source of a virtual dataset, in its order.
std::vector<fs::path> places_of_source(hid_t dataset, const std::string& stored) {
  const fs::path own = name_from(H5Fget_name, dataset);
  if (stored == ".") return {own};
  std::vector<fs::path> places;
  fs::path name = stored;
  if (name.is_absolute()) {
    places.push_back(name);
    name = name.filename();
  }
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable == nullptr ? "" : variable);
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    if (!prefix.empty()) places.push_back(prefix / name);
  }
  // This is the variable again, with "${ORIGIN}" filled in.
  const Handle access(H5Dget_access_plist(dataset));
  const std::string prefix = name_from(H5Pget_virtual_prefix, access.id());
  if (!prefix.empty()) places.push_back(prefix / name);
  std::error_code unknown;
  places.insert(places.end(),
                {own.parent_path() / name, name, fs::canonical(own, unknown).parent_path() / name});
  return places;
}

class SourceWalk {
 public:
  explicit SourceWalk(const Object& owner) : owner_(owner) {}

  FileSet files;

  /// Messages call the dataset `subject`.
  void visit(hid_t dataset, const std::string& subject, size_t depth) {
    constexpr size_t most_depth = 16;
    if (depth > most_depth) {
      owner_.fail(
          fmt::format("its virtual datasets refer to each other in a circle, or more than {} deep; "
                      "make it again",
                      most_depth));
    }
    files.insert(name_from(H5Fget_name, dataset));
    if (const std::string lack = missing_filter(dataset); !lack.empty())
      owner_.fail(fmt::format("{} {}", subject, lack));
    const Handle layout(H5Dget_create_plist(dataset));
    if (H5Pget_external_count(layout.id()) > 0) visit_raw_files(dataset, layout.id(), subject);
    if (H5Pget_layout(layout.id()) != H5D_VIRTUAL) return;
    const Sizes extents = extents_of(dataset);
    size_t parts = 0;
    H5Pget_virtual_count(layout.id(), &parts);
    for (size_t part = 0; part < parts; ++part)
      visit_part(dataset, layout.id(), part, extents, depth);
  }

  /// HDF5 keeps each source open, and takes one that it cannot open for missing.
  void allow_open_files() const {
    constexpr rlim_t for_other_files = 128;
    const rlim_t needed = files.size() + for_other_files;
    rlimit limit{};
    if (sources_.empty() || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    if (needed <= limit.rlim_cur) return;
    owner_.fail(fmt::format(
        "it is made of {} files, so {} must be open at once, but this system allows {}; raise "
        "`ulimit -n`, or copy the values into one file",
        with_commas(files.size()), with_commas(needed), with_commas(limit.rlim_cur)));
  }

 private:
  struct Source {
    Handle dataset;
    fs::path file;
    std::string lack;  ///< Why it cannot be opened. Empty if it can.
  };

  Source open_source(hid_t whole, const std::string& file_name, const std::string& name) {
    const std::vector<fs::path> places = places_of_source(whole, file_name);
    Source source{Handle(), fs::path(name_from(H5Fget_name, whole)).parent_path() / file_name,
                  "that file is missing"};
    for (const fs::path& place : places) {
      if (std::error_code unknown; !fs::is_regular_file(place, unknown)) continue;
      // With the settings that the library will use, so that this fails wherever that would.
      const Handle access(H5Fget_access_plist(Handle(H5Iget_file_id(whole)).id()));
      const hid_t id = H5Fopen(place.c_str(), H5F_ACC_RDONLY, access.id());
      source.file = place;
      source.lack = id < 0 ? fmt::format("that file cannot be opened ({})", last_failure()) : "";
      if (id < 0) continue;
      const Handle file(id);
      follow_links(owner_, id, name, files);
      source.dataset = Handle(H5Dopen2(id, name.c_str(), H5P_DEFAULT));
      if (source.dataset.id() < 0) source.lack = "that file has no such dataset";
      break;
    }
    return source;
  }

  /// Gives its extents.
  const Sizes& visit_source(hid_t whole, const std::string& file_name, const std::string& name,
                            size_t depth) {
    const std::array key{name_from(H5Fget_name, whole), file_name, name};
    if (const auto known = sources_.find(key); known != sources_.end()) return known->second;
    const Source source = open_source(whole, file_name, name);
    const std::string subject = fmt::format("its source \"{}\" in {}", name, source.file.string());
    if (!source.lack.empty()) {
      owner_.fail(fmt::format(
          "this virtual dataset needs {}, but {}; put a complete copy of the file there", subject,
          source.lack));
    }
    files.insert(source.file);
    visit(source.dataset.id(), subject, depth + 1);
    return sources_[key] = extents_of(source.dataset.id());
  }

  void visit_part(hid_t whole, hid_t layout, size_t part, const Sizes& extents, size_t depth) {
    const std::string files_named = name_from(H5Pget_virtual_filename, layout, part);
    const std::string datasets_named = name_from(H5Pget_virtual_dsetname, layout, part);
    const auto file_of = [&](size_t block) { return name_of_block(files_named, block); };
    const auto dataset_of = [&](size_t block) { return name_of_block(datasets_named, block); };
    const auto visit_block = [&](size_t block) -> const Sizes& {
      return visit_source(whole, file_of(block), dataset_of(block), depth);
    };
    const Handle in_whole(H5Pget_virtual_vspace(layout, part));
    const std::optional<size_t> blocks = unlimited_blocks(in_whole.id(), extents);
    const Sizes& first = visit_block(0);
    if (!blocks) {
      const Handle in_source(H5Pget_virtual_srcspace(layout, part));
      if (holds_part(first, in_source.id(), in_whole.id())) return;
      owner_.fail(fmt::format(
          "this virtual dataset needs more of its source \"{}\" in {} than the {} values that it "
          "has; put a complete copy of the file there",
          dataset_of(0), file_of(0), fmt::join(first, " x ")));
    }
    if (file_of(0) == file_of(1) && dataset_of(0) == dataset_of(1)) return;
    for (size_t block = 1; block < *blocks; ++block) visit_block(block);
    // The library ends a numbered series at its first gap, which only a later source reveals.
    constexpr size_t longest_gap = 1000;
    for (size_t block = *blocks + 1; block <= *blocks + longest_gap; ++block) {
      if (!open_source(whole, file_of(block), dataset_of(block)).lack.empty()) continue;
      visit_block(*blocks);
      break;
    }
  }

  void visit_raw_files(hid_t dataset, hid_t layout, const std::string& subject) {
    const Handle access(H5Dget_access_plist(dataset));
    const fs::path folder = name_from(H5Pget_efile_prefix, access.id());
    hsize_t left = size_of(extents_of(dataset)) * H5Tget_size(Handle(H5Dget_type(dataset)).id());
    for (int i = 0; i < H5Pget_external_count(layout) && left > 0; ++i) {
      std::array<char, PATH_MAX> name{};
      off_t offset = 0;
      hsize_t room = 0;
      H5Pget_external(layout, i, name.size() - 1, name.data(), &offset, &room);
      const hsize_t used = std::min(room, left);
      left -= used;
      std::error_code missing;
      const fs::path file = fs::absolute(folder / name.data(), missing);
      const std::uintmax_t size = fs::file_size(file, missing);
      if (missing) {
        owner_.fail(
            fmt::format("{} keeps its values in {}, which is missing; put that file there, or set "
                        "HDF5_EXTFILE_PREFIX to its folder",
                        subject, file.string()));
      }
      if (size < offset + used) {
        owner_.fail(
            fmt::format("{} keeps its values in {}, which has {} bytes of {}; copy it again",
                        subject, file.string(), with_commas(size), with_commas(offset + used)));
      }
      files.insert(file);
    }
  }

  const Object& owner_;
  /// The extents of those that were visited, by the file that names them, their file and their
  /// path.
  std::map<std::array<std::string, 3>, Sizes> sources_;
};

struct LinksFollowed {
  FileSet& files;
  std::string last_target;
};

herr_t note_link(const char* from_file, const char* /*from_group*/, const char* to_file,
                 const char* to_object, unsigned* /*flags*/, hid_t /*access*/, void* data) {
  auto& followed = *static_cast<LinksFollowed*>(data);
  followed.files.insert(from_file);
  followed.last_target = fmt::format("\"{}\" in {}", to_object, to_file);
  return 0;
}

}  // namespace

void follow_links(const Object& owner, hid_t group, const std::string& path, FileSet& files) {
  LinksFollowed followed{files, ""};
  const Handle access(H5Pcreate(H5P_LINK_ACCESS));
  H5Pset_elink_cb(access.id(), note_link, &followed);
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string start = path.substr(0, end);
    followed.last_target.clear();
    if (H5Oexists_by_name(group, start.c_str(), access.id()) > 0) continue;
    if (followed.last_target.empty() || H5Lexists(group, start.c_str(), H5P_DEFAULT) <= 0) return;
    owner.fail(
        fmt::format("{} is a link to {}, which is missing or cannot be opened; put a complete copy "
                    "of that file "
                    "beside this one",
                    start, followed.last_target));
  }
}

FileSet find_sources(const Object& owner, hid_t dataset) {
  SourceWalk walk(owner);
  walk.visit(dataset, "it", 0);
  walk.allow_open_files();
  return std::move(walk.files);
}

}  // namespace kikudex::hdf5
