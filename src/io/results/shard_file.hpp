#pragma once

#include <functional>
#include "io/results/saved_work.hpp"

namespace kikudex {

/// One of the parts into which a job array cuts a run.
struct Shard {
  /// Its tiles are those from here up to the next shard's first.
  size_t first_tile(size_t tiles) const { return index * tiles / count; }
  size_t end_tile(size_t tiles) const { return (index + 1) * tiles / count; }

  /// result.h5 becomes result.shard-I-of-N.h5.
  std::filesystem::path file_for(const std::filesystem::path& result) const;

  size_t index = 0;
  size_t count = 1;
};

/// Throws InputError for an HDF5 file that cannot be opened.
bool is_shard_file(const std::filesystem::path& path);

/// The first shard alone holds the dictionary.
void write_shard(hdf5::File& file, const Shard& shard, const RunHeader& header,
                 DictionaryAngles dictionary,
                 const std::function<SavedTile(size_t tile)>& load_tile);

/// Throws InputError for another kind of file, and for a damaged one.
class ShardReader {
 public:
  explicit ShardReader(const std::filesystem::path& path);

  const Shard& shard() const { return shard_; }
  const RunHeader& header() const { return header_; }
  /// By phase.
  std::vector<std::vector<PackedEuler>> dictionary() const;
  SavedTile tile(size_t number) const;

 private:
  Bytes read_sealed(const std::string& dataset, std::uint64_t seed) const;

  hdf5::File file_;
  Shard shard_;
  RunHeader header_;
};

}  // namespace kikudex
