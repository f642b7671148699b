#include "run/phase_hand.hpp"

#include <fmt/format.h>

#include "crystal/hand.hpp"
#include "crystal/symmetry.hpp"
#include "io/masters/simulation_mark.hpp"
#include "run/crystal_master.hpp"
#include "run/identity.hpp"

namespace kikudex {

bool has_corrected_hand(const PhaseConfig& phase) {
  if (phase.source == PhaseSource::crystal) {
    Monitor silent;  // The notes come when the phase is loaded.
    return !has_inversion_centre(load_crystal(phase.file.string(), silent));
  }
  if (!hdf5::has_signature(phase.file)) return false;
  const hdf5::File file = hdf5::File::open(phase.file);
  return phase.has_master() ? is_inverted_master(file) : is_inverted_dictionary(file);
}

void report_master_hand(const std::filesystem::path& path, const Structure& structure,
                        Monitor& monitor) {
  if (has_inversion_centre(structure)) return;
  // A master in memory has only a name.
  if (path.is_absolute() && hdf5::has_signature(path) &&
      is_inverted_master(hdf5::File::open(path))) {
    monitor.note(path.string() +
                 " was simulated by version 0.1.0 with the wrong handedness or polarity, which is "
                 "corrected here; simulate it again before you use it in another program");
    return;
  }
  const bool is_ours = !structure.operators.empty();
  if (is_ours) return;
  const std::string cause = path.string() +
                            " has no centre of symmetry, and all EMsoft masters that were tested "
                            "show the inverted crystal. ";
  if (inverting_rotation(structure)) {
    monitor.warn(cause +
                 "So the polarity may be reversed; if that matters, give the phase as a 'crystal' "
                 "instead of a 'master'");
  } else {
    monitor.note(cause +
                 "To tell the enantiomorphs apart, give each as a 'crystal' instead of a 'master'");
  }
}

void correct_dictionary_hand(const std::filesystem::path& path, StoredDictionary& dictionary,
                             Monitor& monitor) {
  if (!is_inverted_dictionary(hdf5::File::open(path))) return;
  const std::optional<Quaternion> rotation = inverting_rotation(dictionary.structure);
  if (!rotation) {
    monitor.warn(path.string() +
                 " was simulated by version 0.1.0, and its patterns show the other enantiomorph; "
                 "write it again with 'kikudex dictionary'");
    return;
  }
  const Symmetry symmetry = Symmetry::of(dictionary.structure);
  for (PackedEuler& angles : dictionary.angles)
    angles = pack(symmetry.reduce({*rotation * unpack(angles).q}));
  monitor.note(path.string() +
               " was simulated by version 0.1.0 with the wrong polarity, so its orientations are "
               "corrected here");
}

std::optional<std::string> doubt_of_hand(const std::string& identity,
                                         std::span<const PhaseInfo> phases) {
  for (const PhaseInfo& phase : phases) {
    if (identity.empty() || knows_contents(identity) || has_inversion_centre(phase.structure))
      continue;
    return fmt::format(
        "version 0.1.0 indexed this map, and {} has no centre of symmetry. If kikudex simulated "
        "its master, its hand or polarity is reversed; index the scan again",
        phase.name);
  }
  return std::nullopt;
}

}  // namespace kikudex
