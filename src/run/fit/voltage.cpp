#include "run/fit/voltage.hpp"

#include <algorithm>
#include <cmath>

#include "core/monitor.hpp"
#include "kernels/devices.hpp"
#include "run/crystal_master.hpp"
#include "run/fit/fit_images.hpp"
#include "run/phase_loading.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {
namespace {

/// The voltages that are tried form a ladder: rung i has 5 * 2^(i / 3) kV, from 5 to 40 kV.
constexpr int rungs_per_octave = 3, top_rung = 9;

double kv_of_rung(double rung) {
  return Illumination::least_kv * std::exp2(rung / rungs_per_octave);
}

int rung_of(double kv) {
  return static_cast<int>(std::lround(rungs_per_octave * std::log2(kv / Illumination::least_kv)));
}

/// Rounds to a usual voltage if one is near, and otherwise to whole kV.
double rounded_kv(double kv) {
  const double usual = std::ranges::min(policy::usual_voltages, {},
                                        [&](double own) { return std::abs(std::log(kv / own)); });
  return std::abs(kv / usual - 1) < policy::usual_voltage_share ? usual : std::round(kv);
}

class VoltageLadder {
 public:
  struct Top {
    double kv = 0;
    double gain = 1;  ///< The score at `kv` divided by the score at the start.
  };

  VoltageLadder(const Workspace& work, Call& call)
      : work_(work), call_(call), engine_(*host_, *work.device, call) {}

  /// Searches the sample at one rung, finds the voltage with the best score, and repeats from there
  /// until the two agree. None if the phases do not explain the sample at any voltage that was
  /// tried.
  std::optional<double> settle(double start_kv) {
    constexpr size_t most_rounds = 3;
    const Fitted masked = fit_mask(work_, engine_);
    int rung = rung_of(start_kv);
    for (size_t round = 1;; ++round) {
      const PatternModel given{work_.resolved.geometry, phases_at(rung)};
      const Attempt attempt = SampleSearch(work_, engine_, call_.remember, given, masked).run();
      const std::optional<Top> top = climb(attempt, rung);
      if (!top) return std::nullopt;
      const int off = std::abs(rung_of(top->kv) - rung);
      rung = rung_of(top->kv);
      if (attempt.calibration && (off <= 1 || round == most_rounds)) return top->kv;
      if (off == 0 || round == most_rounds) return std::nullopt;
    }
  }

  /// The nearest voltage at which the anchors' score has a maximum. None if no anchor is of a phase
  /// that is given as a crystal.
  std::optional<Top> climb(const Attempt& attempt, int start) {
    std::vector<Anchor> anchors =
        attempt.calibration ? attempt.calibration->fit.anchors : attempt.found.survey.anchors;
    std::erase_if(anchors, [&](const Anchor& anchor) {
      return work_.config().phases[anchor.phase].source != PhaseSource::crystal;
    });
    if (anchors.empty() || !attempt.found.survey.has_bands) return std::nullopt;
    const RowFormat format = coarse_format(attempt.reader->set_up);
    const AnchorRows patterns(*attempt.reader, format, anchors);
    GeometryFit from{attempt.calibration ? attempt.calibration->fit.model : attempt.found.model,
                     anchors};
    std::map<int, GeometryFit> fits;
    const auto score_at = [&](int rung) {
      if (!fits.contains(rung)) {
        PatternModel model = from.model;
        for (size_t i = 0; i < model.phases.size(); ++i) {
          if (std::ranges::count(anchors, i, &Anchor::phase) > 0)
            model.phases[i] = rough_phase(i, rung);
        }
        fits.emplace(rung, fit_geometry(patterns, model, from.anchors));
      }
      return fits.at(rung).score;
    };
    int rung = start;
    for (const int step : {-1, 1}) {
      while (rung + step >= 0 && rung + step <= top_rung &&
             score_at(rung + step) > score_at(rung)) {
        rung += step;
        from = fits.at(rung);
      }
    }
    double shift = 0;
    if (rung > 0 && rung < top_rung) {
      const double below = score_at(rung - 1), above = score_at(rung + 1);
      shift = (above - below) / std::max(2 * (2 * score_at(rung) - above - below), 1e-12);
    }
    return Top{kv_of_rung(rung + shift), score_at(rung) / score_at(start)};
  }

 private:
  /// A rough master is many times quicker to simulate than a full one, and has all the wide bands.
  const Phase& rough_phase(size_t number, int rung) {
    const std::pair key(number, rung);
    if (rough_.contains(key)) return rough_.at(key);
    const PhaseConfig& listed = work_.config().phases[number];
    const MasterSettings settings{
        beam_of(work_, kv_of_rung(rung)),
        std::max(listed.min_spacing_angstrom, policy::rough_spacing_angstrom),
        policy::rough_master_side};
    const MasterMaker maker{work_.config().compute.cache, engine_.memory_bytes, engine_.pool,
                            quiet_};
    const auto master = std::make_shared<const MasterPattern>(
        maker.make(listed.file.string(), crystal_of(listed, quiet_), settings).summed());
    return rough_
        .emplace(key, Phase{{listed.name, master->structure},
                            listed.file.string(),
                            Symmetry::of(master->structure),
                            master,
                            sharp_cube_map(*host_, *master)})
        .first->second;
  }

  std::vector<Phase> phases_at(int rung) {
    std::vector<Phase> phases;
    for (const PhaseConfig& listed : work_.config().phases) {
      phases.push_back(listed.source == PhaseSource::crystal
                           ? rough_phase(phases.size(), rung)
                           : load_stored_master(work_, listed, quiet_));
    }
    return phases;
  }

  const Workspace& work_;
  Call& call_;
  /// The run gives its messages later, when it loads the full masters.
  QuietMonitor quiet_{call_.monitor, QuietMonitor::ProgressBar::hidden};
  std::unique_ptr<Backend> host_ = make_cpu_backend();
  Engine engine_;
  std::map<std::pair<size_t, int>, Phase> rough_;
};

}  // namespace

double find_voltage(const Workspace& work, Call& call) {
  const Illumination usual;
  if (work.config().scan.kv || !work.config().has_crystals())
    return work.config().scan.kv.value_or(usual.kv);
  call.monitor.note("finding the beam's voltage from the widths of the bands");
  VoltageLadder ladder(work, call);
  for (const double start : {usual.kv, usual.kv / 2}) {
    if (const std::optional<double> kv = ladder.settle(start)) return rounded_kv(*kv);
  }
  call.monitor.warn(
      "the beam's voltage is not known, and the patterns do not show it, so masters are simulated "
      "at 20 kV; set scan.kv");
  return usual.kv;
}

std::optional<double> other_voltage(const Workspace& work, double simulated_kv,
                                    const Attempt& attempt, Call& call) {
  if (!attempt.found.survey.has_bands) return std::nullopt;
  const auto contradicts = [&](double kv) {
    return std::max(kv / simulated_kv, simulated_kv / kv) > policy::contradicting_voltage_factor;
  };
  VoltageLadder ladder(work, call);
  const std::optional<VoltageLadder::Top> top = ladder.climb(attempt, rung_of(simulated_kv));
  if (attempt.calibration &&
      !(top && contradicts(top->kv) && top->gain > policy::least_voltage_gain))
    return std::nullopt;
  // A wrong phase may prefer another voltage too, but does not explain the patterns at it.
  const std::optional<double> kv =
      ladder.settle(top && contradicts(top->kv) ? top->kv : Illumination().kv);
  return kv && contradicts(*kv) ? std::optional(rounded_kv(*kv)) : std::nullopt;
}

}  // namespace kikudex
