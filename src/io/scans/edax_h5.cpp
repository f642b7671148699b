// EDAX's .h5 and .oh5.

#include <utility>

#include "core/text.hpp"
#include "io/scans/h5ebsd.hpp"
#include "io/scans/placement.hpp"

namespace kikudex {
namespace {

/// EDAX stores counts of up to 65535 in a dataset that it declares as signed.
class UnsignedPatterns : public PatternSource {
 public:
  explicit UnsignedPatterns(std::unique_ptr<PatternSource> stored) : stored_(std::move(stored)) {}

  Shape shape() const override { return stored_->shape(); }
  size_t count() const override { return stored_->count(); }
  size_t cache_bytes() const override { return stored_->cache_bytes(); }

  void read(size_t first, std::span<float> pixels) const override {
    stored_->read(first, pixels);
    for (float& pixel : pixels) pixel += pixel < 0 ? 65536.0F : 0.0F;
  }

 private:
  std::unique_ptr<PatternSource> stored_;
};

}  // namespace

ScanFile read_edax_scan(const hdf5::File& file, const ScanLocation& location, Monitor& monitor) {
  H5Ebsd edax(file, location.group, monitor);
  ScanFile& scan = edax.scan;
  scan.format = "edax-h5";
  edax.open_patterns("Pattern", "Pattern Height", "Pattern Width",
                     "export the scan again with its patterns, or name its .up1 or .up2 file as "
                     "scan.file and this one as scan.metadata");
  const std::string type = edax.ebsd.dataset("Data/Pattern").type_name();
  if (type == "int16" || type == ">int16") {
    scan.patterns = std::make_unique<UnsignedPatterns>(std::move(scan.patterns));
  }
  edax.read_grid("nRows", "nColumns", "Step Y", "Step X");
  if (lower_case(edax.header.text("Grid Type")) == "hexgrid") {
    scan.lattice = lattice_for_count(Lattice::hexagonal_trimmed, scan.map_shape.value_or(Shape{}),
                                     scan.patterns->count());
  }
  edax.take_geometry(read_edax_header(edax.group));
  edax.place_by("Data/Y Position", "Data/X Position");
  return std::move(scan);
}

}  // namespace kikudex
