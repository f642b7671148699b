#include "io/results/shard_file.hpp"

#include <fmt/format.h>
#include <utility>
#include "io/files.hpp"
#include "io/hdf5/euler_datasets.hpp"
#include "io/store/archive.hpp"

namespace kikudex {

namespace {

void write_sealed(hdf5::File& file, const std::string& dataset, Bytes bytes, std::uint64_t seed) {
  bytes = with_checksum(std::move(bytes), seed);
  file.add_dataset<std::uint8_t>(dataset, {bytes.size()})
      .write<std::uint8_t>(0, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

hdf5::File open_shard(const std::filesystem::path& path) {
  require_readable(path);
  if (!is_shard_file(path)) {
    throw InputError(
        path.string() +
        ": this is not a shard; name the files that `kikudex index --shard I/N` wrote");
  }
  return hdf5::File::open(path);
}

}  // namespace

bool is_shard_file(const std::filesystem::path& path) {
  return hdf5::has_signature(path) && hdf5::File::open(path).has_dataset("shard/header");
}

std::filesystem::path Shard::file_for(const std::filesystem::path& result) const {
  return result.parent_path() / fmt::format("{}.shard-{}-of-{}{}", result.stem().string(), index,
                                            count, result.extension().string());
}

void write_shard(hdf5::File& file, const Shard& shard, const RunHeader& header,
                 DictionaryAngles dictionary,
                 const std::function<SavedTile(size_t tile)>& load_tile) {
  Encoder place;
  place(shard.index, shard.count);
  write_sealed(file, "shard/place", place.bytes(), 0);
  write_sealed(file, "shard/header", encode_header(header), 0);
  for (size_t phase = 0; shard.index == 0 && phase < dictionary.size(); ++phase) {
    hdf5::Dataset angles = file.add_dataset<float>(fmt::format("shard/dictionary/{}", phase),
                                                   {dictionary[phase].size(), 3});
    write_euler(angles, 0, dictionary[phase]);
  }
  const size_t tiles = header.tiles().size();
  RunRecord record = header.record;
  for (size_t tile = shard.first_tile(tiles); tile < shard.end_tile(tiles); ++tile) {
    const SavedTile saved = load_tile(tile);
    record.reading.add(saved.reading);
    write_sealed(file, fmt::format("shard/tiles/{}", tile), encode_tile(saved), tile);
  }
  write_run_record(file, record, header.layout.grid.shape());
}

ShardReader::ShardReader(const std::filesystem::path& path)
    : file_(open_shard(path)),
      header_(decode_header(read_sealed("shard/header", 0), path.string())) {
  const Bytes place = read_sealed("shard/place", 0);
  Decoder(place, path.string())(shard_.index, shard_.count);
  header_.record.map_axes = map_axes_named_in(read_run_text(path, "map_axes"));
  header_.record.fitted = read_run_text(path, "fitted");
}

Bytes ShardReader::read_sealed(const std::string& dataset, std::uint64_t seed) const {
  const hdf5::Dataset stored = file_.dataset(dataset);
  std::optional<Bytes> bytes;
  if (stored.extents().size() == 1 && stored.size() < size_t{1} << 32) {
    Bytes sealed(stored.size());
    stored.read({0}, stored.extents(), reinterpret_cast<std::uint8_t*>(sealed.data()));
    bytes = without_checksum(std::move(sealed), seed);
  }
  if (!bytes) stored.fail("it is damaged; run this shard again with --overwrite");
  return std::move(*bytes);
}

std::vector<std::vector<PackedEuler>> ShardReader::dictionary() const {
  std::vector<std::vector<PackedEuler>> phases(header_.layout.phases.size());
  for (size_t phase = 0; phase < phases.size(); ++phase)
    phases[phase] = read_euler(file_.dataset(fmt::format("shard/dictionary/{}", phase)));
  return phases;
}

SavedTile ShardReader::tile(size_t number) const {
  return decode_tile(read_sealed(fmt::format("shard/tiles/{}", number), number), file_.label());
}

}  // namespace kikudex
