#pragma once

#include "io/results/result_file.hpp"
#include "kikudex/indexer.hpp"
#include "run/phase_loading.hpp"

namespace kikudex {

/// What a calling program says of a scan. It replaces what the scan's file says.
struct StatedScan : StatedSetUp {
  /// Bruker's x, y and z, each once or for every pattern; or empty.
  std::array<std::vector<double>, 3> pcs{};
  std::optional<Micrometres> step{};
  std::optional<Matrix<float>> static_background{};
};

struct ScanRequest {
  ScanFile array{};  ///< It has no patterns if the scan is a file.
  std::string file{};
  StatedScan stated{};
  std::string start{};         ///< In place of search.start, unless it is empty.
  HeldMarks points{}, mask{};  ///< In place of scan.points and detector.mask.
  bool overwrite = false;
};

struct MemoryResult {
  ResultMap map;
  std::vector<PhaseInfo> phases;
};

struct FittedGeometry {
  Geometry geometry;
  Grid grid;
};

/// The implementation of both the C++ library and the Python package. It keeps the device and the
/// prepared phases of a config that names no scan. Several threads may call it at once.
class MemoryIndexer {
 public:
  /// Crystals are simulated now if the config has the voltage and the sample's tilt, and otherwise
  /// for each scan's.
  MemoryIndexer(Parameters settings, std::vector<HeldPhase> held, Monitor& monitor);

  /// It also writes the config's output, if there is one.
  MemoryResult index(ScanRequest request, Monitor& outer) const;
  FittedGeometry calibrate(ScanRequest request, Monitor& monitor) const;
  /// A row for each pattern, as the scan would store it. The keys of `detector` replace the
  /// config's, and give the shape.
  Matrix<float> simulate(std::span<const Orientation> orientations, size_t phase,
                         const Parameters& detector, Monitor& monitor) const;
  /// For the config's own voltage and sample tilt.
  std::vector<Phase> masters(Monitor& monitor) const;

 private:
  Workspace open(ScanRequest request, Purpose purpose, Monitor& monitor) const;
  Call make_call(Monitor& monitor) const;

  std::vector<HeldPhase> held_;
  Config config_;
  std::shared_ptr<Device> device_;
  std::shared_ptr<KeptBytes> kept_ = std::make_shared<KeptBytes>();
  mutable PhaseStore phases_;
};

}  // namespace kikudex
