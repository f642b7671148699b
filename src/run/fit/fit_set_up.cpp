#include "run/fit/fit_set_up.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/matrix3.hpp"
#include "kernels/devices.hpp"
#include "run/fit/causes.hpp"
#include "run/fit/fit_images.hpp"
#include "run/fit/fit_text.hpp"
#include "run/fit/sample_search.hpp"
#include "run/fit/voltage.hpp"
#include "run/phase_loading.hpp"

namespace kikudex {
namespace {

using Kind = Fault::Kind;

/// Replaces a scan file's list of pattern centres by its least-squares plane, since a config can
/// hold only a plane.
void flatten_variation(PatternModel& model, const Grid& grid, const ScanFile& scan) {
  const std::vector<PatternCentre>& pcs = scan.point_pcs;
  if (pcs.empty()) return;
  double count = 0, y = 0, x = 0, yy = 0, xy = 0, xx = 0;
  std::array<Vector3, 3> moments{};  // Of the change, times 1, the row and the column.
  for (size_t point = 0; point < pcs.size(); ++point) {
    if (!is_plausible(pcs[point])) continue;
    const auto [row, column] = steps_from_centre(grid, point);
    const Vector3 change = pcs[point] - scan.pc.value_or(pcs[point]);
    count += 1;
    y += row;
    x += column;
    yy += row * row;
    xy += row * column;
    xx += column * column;
    for (size_t i = 0; i < 3; ++i) {
      moments[0][i] += change[i];
      moments[1][i] += change[i] * row;
      moments[2][i] += change[i] * column;
    }
  }
  // The ridge keeps the matrix invertible for a map of one line.
  const double ridge = 1e-9 * (1 + yy + xx);
  const Matrix3 solve = inverse({{{count, y, x}, {y, yy + ridge, xy}, {x, xy, xx + ridge}}});
  const Matrix3 plane = product(solve, moments);
  model.detector.pc = model.detector.pc + plane[0];
  model.variation.deviations = nullptr;
  for (size_t i = 0; i < 6; ++i) model.variation.gradient[i / 3][i % 3] += plane[1 + i / 3][i % 3];
}

/// Fitted values are rounded, so that the stored config is short and reproduces them exactly.
double rounded(double value, double steps) { return std::round(value * steps) / steps + 0.0; }

class Examiner {
 public:
  Examiner(const Workspace& work, std::span<const Phase> phases, Call& call)
      : work_(work),
        config_(work.config()),
        call_(call),
        engine_(*host_, *work.device, call),
        given_{work.resolved.geometry, {phases.begin(), phases.end()}},
        search_(work, engine_, call.remember, given_, fit_mask(work, engine_)) {
    given_.blur_radians = 0;
  }

  Examination run() {
    const Attempt attempt = search_.run();
    found_.fitted = attempt.fitted;
    note_voltage();
    note_background();
    // A wrong voltage distorts the fitted geometry, so the geometry is then not judged.
    if (!has_wrong_voltage(attempt)) judge(attempt);
    SetUp single = attempt.reader->set_up;
    single.averaging.reset();
    add(find_swapped_map({engine_, work_.scan(), std::move(single)}));
    fit_decay(work_, engine_, found_.fitted);
    return std::move(found_);
  }

 private:
  void add(std::optional<Fault> fault) {
    if (fault) found_.faults.push_back(std::move(*fault));
  }
  void change(const std::string& line) { found_.fitted.changes += line + "\n"; }

  void judge(const Attempt& attempt) {
    if (attempt.calibration) {
      judge_geometry(found_.calibration.emplace(*attempt.calibration));
    } else if (search_.is_reversed()) {
      add_reversed_contrast();
    } else {
      add_unexplained(attempt.found.survey);
    }
  }

  double simulated_kv() const {
    return std::ranges::max(given_.phases, {}, &Phase::simulated_kv).simulated_kv;
  }

  void note_voltage() {
    const std::optional<double> stated = config_.scan.kv;
    if (!config_.has_crystals() || stated == simulated_kv()) return;
    found_.fitted.kv = simulated_kv();
    change(fmt::format(
        "scan.kv = {:g}; {}", simulated_kv(),
        stated ? fmt::format("the given voltage was {:g} kV", *stated) : "none was given"));
    if (stated)
      add(Fault{Kind::corrected_voltage,
                voltage_cause(simulated_kv()) + "; the voltage from the bands is used"});
  }

  std::string voltage_cause(double kv) const {
    return fmt::format(
        "the band widths indicate about {:g} kV, but the voltage is given as {:g} kV", kv,
        config_.scan.kv.value_or(0));
  }

  bool has_wrong_voltage(const Attempt& attempt) {
    if (!config_.has_crystals() || config_.scan.kv != simulated_kv()) return false;
    const std::optional<double> kv = other_voltage(work_, simulated_kv(), attempt, call_);
    if (!kv) return false;
    add(Fault{Kind::wrong_voltage, voltage_cause(*kv), {setting("scan", "kv", Parameters(*kv))}});
    const double factor = std::max(*kv / simulated_kv(), simulated_kv() / *kv);
    if (config_.detector.fit_pc && factor < policy::most_corrected_voltage_factor)
      found_.fitted.kv = *kv;
    return true;
  }

  void note_background() {
    const BackgroundKind kind = found_.fitted.background;
    if (!is_fitted(kind) || kind == config_.scan.background) return;
    change(
        kind == BackgroundKind::shared
            ? R"(scan.background = "shared": what the patterns of different grains have in common is removed)"
            : R"(scan.background = "smooth": the smooth part of the mean pattern is removed, which keeps a single crystal's bands)");
  }

  void add_reversed_contrast() {
    Parameters fix;
    if (is_fitted(found_.fitted.background))
      fix.get("scan").set("background",
                          *fitted_config(work_.resolved, found_.fitted).at("scan.background"));
    fix.set("preprocess", search_.negating_stages(found_.fitted));
    add(Fault{Kind::reversed_contrast, "the contrast is reversed: bands are dark", {fix}});
  }

  void add_unexplained(const Survey& survey) {
    if (!work_.resolved.has_pc) {
      add(Fault{Kind::no_pc,
                "no pattern centre makes the patterns match. Their phase may not be listed, or "
                "they may have no bands or very faint bands; add the phase, or give detector.pc"});
    } else if (survey.has_bands && survey.is_doubted) {
      add(Fault{Kind::wrong_phase,
                "the patterns have bands that no listed phase explains: many unrelated "
                "orientations fit equally well, at every pattern centre that was tried. Add the "
                "right phase under [[phase]]"});
    } else if (survey.usable > 0) {
      add(Fault{Kind::no_bands,
                "hardly any sampled pattern matches better than chance, so the set-up could not be "
                "checked. The patterns have no bands, or very faint bands. For faint bands, an "
                "nlpar stage may help"});
    }
  }

  void judge_geometry(Calibration& fitted) {
    const bool is_off = !work_.resolved.has_pc || fitted.rules_out(given_);
    const std::optional<Fault> mirror = explain_pc(work_.resolved, fitted.fit.model.detector.pc);
    add(mirror);
    if (!mirror) {
      VendorComparison vendor = compare_with_vendor(work_, fitted);
      found_.vendor_fact = std::move(vendor.fact);
      add(std::move(vendor.fault));
    }
    const double shift = largest_shift(fitted.fit);
    flatten_variation(fitted.fit.model, work_.resolved.grid, work_.file);
    if (config_.detector.fit_pc) {
      if (is_off) move_pc(fitted);
      if (!mirror && fitted.grains < policy::least_compared_grains) warn_of_few_grains(shift);
      if (!config_.detector.blur_deg && fitted.blur_deg > 0) {
        found_.fitted.blur_deg = fitted.blur_deg;
        change(
            fmt::format("detector.blur_deg = {:g}: the simulated patterns are blurred to match the "
                        "measured ones",
                        fitted.blur_deg));
      }
    } else if (is_off && !mirror && shift > policy::harmless_pc_shift) {
      add(Fault{Kind::pc_off,
                fmt::format("the pattern centre is off by up to {:.3f}, which rotates the "
                            "orientations by about {:.1f} degrees: {} fits best{}. "
                            "Set detector.fit_pc = true, or run `kikudex calibrate`",
                            shift, to_degrees(shift / fitted.fit.model.detector.pc.z),
                            format_pc(fitted.fit.model.detector.pc),
                            fitted.gradient_fitted ? ", and it drifts over the map" : "")});
    }
  }

  /// A wrong pattern centre distorts a pattern as a strain does, so one grain of an fcc metal can
  /// match as bcc.
  void warn_of_few_grains(double shift) {
    const bool has_pc = work_.resolved.has_pc;
    if (has_pc && shift <= policy::explained_pc_distance) return;
    add(Fault{
        Kind::pc_off,
        fmt::format("the pattern centre was {} in a fit to fewer than three grains. A similar "
                    "phase can also fit so few grains, so check that the listed phase is right{}",
                    has_pc ? fmt::format("moved by {:.2f}", shift) : "found",
                    has_pc ? "" : ", or give detector.pc")});
  }

  /// The shift is taken only at the anchors, since a gradient from a small area is unreliable at
  /// the map's corners.
  double largest_shift(const GeometryFit& fit) const {
    double largest = 0;
    for (const Anchor& anchor : fit.anchors) {
      const Vector3 shift = fit.model.pc_at(work_.resolved.grid, anchor.point) -
                            given_.pc_at(work_.resolved.grid, anchor.point);
      largest = std::max(largest, std::sqrt(dot(shift, shift)));
    }
    return largest;
  }

  void move_pc(const Calibration& calibration) {
    Fitted& fitted = found_.fitted;
    const auto [x, y, z] = calibration.fit.model.detector.pc;
    fitted.moves_pc = true;
    fitted.pc = {rounded(x, 1e4), rounded(y, 1e4), rounded(z, 1e4)};
    for (size_t i = 0; i < 6; ++i)
      fitted.gradient[i / 3][i % 3] =
          rounded(calibration.fit.model.variation.gradient[i / 3][i % 3], 1e9);
    change(fmt::format("detector.pc = {} in Bruker's convention, from {} grain{}; {}",
                       format_pc(fitted.pc), calibration.grains, calibration.grains == 1 ? "" : "s",
                       work_.resolved.has_pc ? "the given one was " + format_pc(given_.detector.pc)
                                             : "none was given"));
    if (calibration.gradient_fitted)
      change(fmt::format("detector.pc_gradient = {}: the pattern centre moves with the beam",
                         format_gradient(fitted.gradient)));
  }

  const Workspace& work_;
  const Config& config_;
  Call& call_;
  std::unique_ptr<Backend> host_ = make_cpu_backend();
  Engine engine_;
  PatternModel given_;
  SampleSearch search_;
  Examination found_;
};

}  // namespace

Examination examine_set_up(const Workspace& work, std::span<const Phase> phases, Call& call) {
  Examination found = Examiner(work, phases, call).run();
  if (found.fitted.kv == 0 || !work.config().scan.kv) return found;
  PhaseStore store;
  return Examiner(work, prepare_phases(work, found.fitted.kv, call, store), call).run();
}

Fitted fit_set_up(const Workspace& work, std::span<const Phase> phases, Call& call) {
  if (!work.config().all_have_masters())
    return fit_images(work, {*make_cpu_backend(), *work.device, call});
  Examination found = examine_set_up(work, phases, call);
  std::string problems;
  for (const Fault& fault : found.faults) {
    // Without any pattern centre the run cannot continue, even with search.check = false.
    if (fault.kind == Kind::no_pc) throw SetUpError(fault.cause);
    if (fault.stops() && work.config().check) problems += describe_fault(fault);
    found.fitted.warnings += fault.cause + "\n";
  }
  if (problems.empty()) return std::move(found.fitted);
  throw SetUpError(
      fmt::format("the set-up is wrong, so nothing was indexed.\n{}\nIf you are sure that it is "
                  "right, set search.check to false.",
                  problems));
}

void announce(const Fitted& fitted, Monitor& monitor) {
  std::istringstream changes(fitted.changes), warnings(fitted.warnings);
  for (std::string line; std::getline(changes, line);) monitor.note("fitted: " + line);
  for (std::string line; std::getline(warnings, line);) monitor.warn(line);
}

}  // namespace kikudex
