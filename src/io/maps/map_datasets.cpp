#include "io/maps/map_datasets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace kikudex {

size_t column_length(const hdf5::Dataset& dataset) {
  const hdf5::Extents& extents = dataset.extents();
  const size_t count = extents.empty() ? 1 : extents[0];
  if (count > most_map_file_points) {
    dataset.fail(fmt::format("it claims {} points, and the limit is {}; is the file damaged?",
                             with_commas(count), with_commas(most_map_file_points)));
  }
  return count;
}

template <class T>
std::vector<T> read_column(const hdf5::Dataset& dataset, size_t count, size_t column) {
  if (dataset.size() == count && column == 0) return dataset.read_all<T>();
  const hdf5::Extents& extents = dataset.extents();
  if (extents.empty() || extents.size() > 2 || extents[0] < count ||
      column >= (extents.size() == 2 ? extents[1] : 1)) {
    dataset.fail(fmt::format("it should have a row for each of {} points; export the file again",
                             with_commas(count)));
  }
  std::vector<T> values(count);
  hdf5::Extents offsets{0, column};
  hdf5::Extents counts{count, 1};
  offsets.resize(extents.size());
  counts.resize(extents.size());
  dataset.read(offsets, counts, values.data());
  return values;
}

template std::vector<float> read_column(const hdf5::Dataset&, size_t, size_t);
template std::vector<std::int32_t> read_column(const hdf5::Dataset&, size_t, size_t);

namespace {

constexpr std::array bunge_members{&PackedEuler::phi1, &PackedEuler::big_phi, &PackedEuler::phi2};

}  // namespace

std::vector<PackedEuler> read_angle_columns(const hdf5::Group& data,
                                            const std::array<const char*, 3>& names,
                                            double to_radians) {
  std::vector<PackedEuler> angles(column_length(data.dataset(names[0])));
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::vector<float> values =
        read_column<float>(data.dataset(names.at(axis)), angles.size());
    for (size_t i = 0; i < angles.size(); ++i) {
      angles[i].*bunge_members.at(axis) = static_cast<float>(values[i] * to_radians);
    }
  }
  return angles;
}

std::vector<PackedEuler> read_angle_table(const hdf5::Dataset& table, size_t count) {
  std::vector<PackedEuler> angles;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::vector<float> values = read_column<float>(table, count, axis);
    angles.resize(count);
    for (size_t i = 0; i < count; ++i) angles[i].*bunge_members.at(axis) = values[i];
  }
  return angles;
}

std::vector<Micrometres> read_positions(const hdf5::Group& group, const std::string& x,
                                        const std::string& y, size_t count) {
  std::vector<Micrometres> positions(count);
  for (const auto& [name, axis] : {std::pair{x, &Micrometres::x}, {y, &Micrometres::y}}) {
    if (!group.has_dataset(name)) return {};
    const hdf5::Dataset dataset = group.dataset(name);
    if (dataset.size() == 1) continue;  // orix's way with the unused axis of a line.
    if (dataset.size() != count) return {};
    const std::vector<double> values = dataset.read_all<double>();
    for (size_t i = 0; i < count; ++i) positions[i].*axis = values[i];
  }
  return positions;
}

std::vector<std::pair<std::int32_t, hdf5::Group>> numbered_groups(const hdf5::Group& parent,
                                                                  const std::string& path) {
  std::vector<std::pair<std::int32_t, hdf5::Group>> found;
  if (!parent.has(path)) return found;
  const hdf5::Group group = parent.group(path);
  for (const std::string& name : group.members()) {
    std::int32_t number = -1;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (number >= 0) found.emplace_back(number, group.group(name));
  }
  return found;
}

double column_mean(const hdf5::Group& group, const std::string& name) {
  double sum = 0;
  double count = 0;
  if (!group.has_dataset(name)) return NAN;
  for (const float value : group.dataset(name).read_all<float>()) {
    if (!std::isfinite(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

std::array<double, 6> read_cell(const hdf5::Group& phase, const std::string& path) {
  std::array<double, 6> cell{};
  if (!phase.has_dataset(path)) return cell;
  const hdf5::Dataset dataset = phase.dataset(path);
  if (dataset.size() != cell.size()) dataset.fail("six numbers were expected; export it again");
  std::ranges::copy(dataset.read_all<double>(), cell.begin());
  return cell;
}

}  // namespace kikudex
