#include "python/inputs.hpp"

#include <fmt/format.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/masters/emsoft_crystal.hpp"
#include "io/scans/array_scan.hpp"

namespace kikudex::python {

namespace nb = nanobind;

namespace {

using AnyArray = nb::ndarray<nb::ro, nb::device::cpu>;

std::string to_bytes(nb::handle text) {
  const nb::bytes bytes(text.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

ElementType element_type(const AnyArray& array) {
  const std::array known{nb::dtype<std::uint8_t>(),  nb::dtype<std::uint16_t>(),
                         nb::dtype<std::uint32_t>(), nb::dtype<std::uint64_t>(),
                         nb::dtype<std::int8_t>(),   nb::dtype<std::int16_t>(),
                         nb::dtype<std::int32_t>(),  nb::dtype<std::int64_t>(),
                         nb::dtype<float>(),         nb::dtype<double>()};
  return static_cast<ElementType>(std::ranges::find(known, array.dtype()) - known.begin());
}

ScanFile viewed_scan(nb::handle patterns) {
  const auto array = nb::cast<AnyArray>(patterns, false);
  return scan_viewing({array.data(),
                       element_type(array),
                       {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                       {array.stride_ptr(), array.stride_ptr() + array.ndim()}});
}

/// `lazy` is a kikudex._scans.Blocks.
ScanFile lazy_scan(nb::handle lazy, Watch& watch) {
  const auto read = [lazy, &watch](const Block& block, std::span<std::byte> bytes) {
    watch.ask([&] {
      const auto patterns = nb::cast<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>(lazy.attr(
          "read")(block.first_row, block.first_column, block.shape.rows, block.shape.columns));
      if (patterns.nbytes() != bytes.size()) throw std::logic_error("a block has the wrong size");
      std::memcpy(bytes.data(), patterns.data(), bytes.size());
    });
  };
  const auto chunk = nb::cast<std::array<size_t, 2>>(lazy.attr("chunk"));
  const auto pixel_bytes = nb::cast<size_t>(lazy.attr("dtype").attr("itemsize"));
  return scan_reading({nb::cast<std::vector<size_t>>(lazy.attr("shape")),
                       static_cast<PixelKind>(pixel_bytes / 2),
                       {chunk[0], chunk[1]},
                       read});
}

std::optional<Matrix<float>> to_image(nb::handle value) {
  if (value.is_none()) return std::nullopt;
  const auto array = nb::cast<Dense<float, 2>>(value);
  Matrix<float> image({array.shape(0), array.shape(1)});
  std::copy_n(array.data(), array.size(), image.values().begin());
  return image;
}

HeldMarks to_marks(nb::handle value) {
  std::optional<Matrix<float>> image = to_image(value);
  return image ? std::make_shared<const Matrix<float>>(std::move(*image)) : nullptr;
}

StatedScan to_stated(nb::handle scan) {
  StatedScan stated;
  stated.kv = nb::cast<std::optional<double>>(scan.attr("kv"));
  if (const auto step = nb::cast<std::optional<std::array<double, 2>>>(scan.attr("step_um")))
    stated.step = Micrometres{(*step)[0], (*step)[1]};
  stated.static_background = to_image(scan.attr("background"));
  const nb::object geometry = scan.attr("geometry");
  if (geometry.is_none()) return stated;
  const auto angle = [&](const char* name) {
    return nb::cast<double>(geometry.attr("angles")[name]);
  };
  stated.sample_tilt_deg = angle("sample_tilt");
  stated.tilt_deg = angle("tilt");
  stated.azimuthal_deg = angle("azimuthal");
  stated.twist_deg = angle("twist");
  const auto pcs = nb::cast<Dense<double, 2>>(geometry.attr("pcs"));
  for (size_t i = 0; i < pcs.size(); ++i) stated.pcs.at(i % 3).push_back(pcs.data()[i]);
  return stated;
}

}  // namespace

Parameters to_parameters(nb::handle value) {
  const Origin origin{"the settings", "."};
  if (nb::isinstance<nb::dict>(value)) {
    Parameters table(Parameters::Table{}, origin);
    for (const auto [key, item] : nb::borrow<nb::dict>(value))
      table.set(to_bytes(key), to_parameters(item));
    return table;
  }
  if (nb::isinstance<nb::list>(value)) {
    Parameters list(Parameters::List{}, origin);
    for (const nb::handle item : value) list.append(to_parameters(item));
    return list;
  }
  if (nb::isinstance<nb::str>(value)) return Parameters(to_bytes(value), origin);
  if (nb::isinstance<nb::bool_>(value)) return Parameters(nb::cast<bool>(value), origin);
  if (std::int64_t whole = 0; nb::isinstance<nb::int_>(value) && nb::try_cast(value, whole))
    return Parameters(whole, origin);
  return Parameters(nb::cast<double>(value), origin);
}

ScanRequest to_request(nb::handle scan, Watch& watch) {
  ScanRequest request{.stated = to_stated(scan),
                      .start = to_bytes(scan.attr("start")),
                      .points = to_marks(scan.attr("points")),
                      .mask = to_marks(scan.attr("pixels")),
                      .overwrite = nb::cast<bool>(scan.attr("overwrite"))};
  const nb::object patterns = scan.attr("patterns");
  if (nb::isinstance<nb::str>(patterns)) {
    request.file = to_bytes(patterns);
  } else {
    request.array =
        nb::hasattr(patterns, "read") ? lazy_scan(patterns, watch) : viewed_scan(patterns);
  }
  return request;
}

MasterPattern to_master(const Dense<float, 3>& hemispheres, int space_group,
                        const std::array<double, 6>& cell) {
  const auto refuse = [](const std::string& complaint) {
    throw InputError("the master pattern: " + complaint);
  };
  const size_t side = hemispheres.shape(1);
  if (hemispheres.shape(0) != 2 || hemispheres.shape(2) != side || side % 2 == 0 || side < 3)
    refuse("each hemisphere must be a square with an odd side; load it again without cropping");
  MasterPattern master{
      {space_group, 1, {cell[0], cell[1], cell[2]}, {cell[3], cell[4], cell[5]}, {}},
      side,
      {hemispheres.data(), hemispheres.data() + hemispheres.size()},
      {}};
  if (space_group < 1 || space_group > 230 || !is_possible_cell(master.structure))
    refuse("its phase needs a space group from 1 to 230 and lattice parameters; set them");
  if (const std::string complaint = unknown_frame(master.structure); !complaint.empty())
    refuse(complaint + ", or give the path of the master's file");
  const auto [lowest, highest] = std::ranges::minmax(master.intensity);
  if (lowest == highest ||
      !std::ranges::all_of(master.intensity, [](float value) { return std::isfinite(value); }))
    refuse("it is blank or not finite; choose another energy");
  return master;
}

}  // namespace kikudex::python
