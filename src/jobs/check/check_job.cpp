#include "jobs/check/check_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <sstream>

#include "core/sorting.hpp"
#include "core/stopwatch.hpp"
#include "indexing/setup/pseudo_symmetry.hpp"
#include "io/images/png_writer.hpp"
#include "io/output_file.hpp"

#include "run/fit/fit_set_up.hpp"
#include "run/fit/fit_text.hpp"
#include "run/pattern_views.hpp"
#include "run/phase_loading.hpp"

namespace kikudex {

namespace {

/// A row for each pattern: measured, processed and simulated, all at one size.
Matrix<Colour> draw_views(std::span<const PatternViews> views) {
  constexpr size_t height = 240, gap = 6;
  const Shape raw = views.front().raw.shape();
  const size_t width = std::max<size_t>(height * raw.columns / raw.rows, 1);
  Matrix<Colour> sheet({views.size() * (height + gap) - gap, 3 * (width + gap) - gap},
                       {255, 255, 255, 255});
  for (size_t i = 0; i < views.size(); ++i) {
    size_t left = 0;
    for (const Matrix<float>* image : {&views[i].raw, &views[i].processed, &views[i].simulated}) {
      const Matrix<Colour> grey = in_grey(*image);
      for (size_t r = 0; r < height; ++r) {
        for (size_t c = 0; c < width; ++c)
          sheet(i * (height + gap) + r, left + c) =
              grey(r * grey.rows() / height, c * grey.columns() / width);
      }
      left += width + gap;
    }
  }
  return sheet;
}

class Checkup {
 public:
  Checkup(const Workspace& work, const PointSearch& point_search, Call& call)
      : work_(work), point_search_(point_search), reader_(point_search.reader()), call_(call) {}

  void check_point(size_t row, size_t column) {
    const Grid& grid = reader_.grid;
    if (row >= grid.shape().rows || column >= grid.row_length(row)) {
      throw InputError(
          fmt::format("--point {},{} is not on the map of {}; give ROW,COLUMN, counting from 0",
                      row, column, to_string(grid.shape())));
    }
    const size_t point = grid.point(row, column);
    if (!work_.resolved.chosen.empty() && !work_.resolved.chosen[point])
      return report.faults.push_back({Fault::Kind::left_out, "scan.points leaves this point out"});
    Judge judge = point_search_.judge();
    const Finding finding =
        grid.is_hole(point) ? Finding() : point_search_.search_alone(point, judge);
    if (!finding.usable())
      return report.faults.push_back(
          {Fault::Kind::unusable_patterns, "this point has no usable pattern"});
    const Trial& answer = finding.answer();
    const auto [phi1, big_phi, phi2] =
        to_euler(point_search_.model().phases[answer.phase].symmetry.reduce(answer.peak));
    add("Phase", point_search_.model().phases[answer.phase].info.name);
    add("Bunge angles",
        fmt::format("{:.2f}, {:.2f}, {:.2f} deg, precise to {:.2f}", to_degrees(phi1),
                    to_degrees(big_phi), to_degrees(phi2), to_degrees(answer.precision_radians)));
    add("Score", fmt::format("{:.3f}, which is {:.1f} standard deviations above chance",
                             answer.score, judge.significance(finding)));
    if (!judge.is_indexed(finding))
      report.faults.push_back({Fault::Kind::some_at_chance,
                               "this point matches no better than chance; run `kikudex check` "
                               "without --point to look for the cause"});
    show(point, finding);
  }

  void check_sample(const Examination& examined, double preparing_seconds) {
    const Survey found(point_search_);
    if (found.usable == 0)
      return report.faults.push_back(
          {Fault::Kind::unusable_patterns,
           "every sampled pattern is missing, constant, saturated or not finite"});
    add("Sample", fmt::format("{} patterns, of which {} match better than chance", found.usable,
                              found.indexed));
    add("Median score",
        fmt::format("{:.3f}; chance reaches {:.3f} ({:.1f} standard deviations)",
                    found.median_score, found.chance_score, found.median_significance));
    list_pseudo_symmetry();
    show_sample();
    if (examined.calibration) describe_geometry(*examined.calibration);
    if (!examined.vendor_fact.empty()) add("The scan's map", examined.vendor_fact);
    for (const Fault& fault : examined.faults) {
      if (fault.kind == Fault::Kind::pc_off || fault.kind == Fault::Kind::corrected_voltage) {
        call_.monitor.warn(fault.cause);
      } else {
        report.faults.push_back(fault);
      }
    }
    if (!report.faults.empty()) return;
    std::istringstream changes(examined.fitted.changes);
    for (std::string line; std::getline(changes, line);) add("A run will fit", line);
    with_starts(work_, point_search_.model().phases, call_.monitor);  // It may refuse the file.
    report.forecast = forecast_run(point_search_, work_.resolved.chosen, preparing_seconds);
  }

  CheckReport report;
  std::vector<PatternViews> views;

 private:
  void add(std::string heading, std::string fact) {
    report.facts.emplace_back(std::move(heading), std::move(fact));
  }

  void show(size_t point, const Finding& finding) {
    views.push_back(view_pattern(reader_, &point_search_.model(),
                                 {point, finding.answer().phase, finding.answer().peak}));
  }

  /// The best, a typical and the worst.
  void show_sample() {
    std::vector<const SampledPattern*> ranked = point_search_.sample().patterns();
    sort_stably(ranked, std::less(),
                [](const SampledPattern* pattern) { return pattern->finding.answer().score; });
    for (const size_t rank : {ranked.size() - 1, ranked.size() / 2, size_t{0}})
      show(ranked[rank]->point, ranked[rank]->finding);
  }

  void describe_geometry(const Calibration& calibration) {
    const GeometryFit& fit = calibration.fit;
    add("Pattern centre",
        fmt::format("{} fits best, with standard errors of [{:.4f}]",
                    format_pc(fit.model.detector.pc), fmt::join(fit.pc_error, ", ")));
    if (calibration.gradient_fitted)
      add("Its gradient", format_gradient(fit.model.variation.gradient) + " fits best");
  }

  void list_pseudo_symmetry() {
    for (const Phase& phase : point_search_.model().phases) {
      for (const SymmetryOp& rotation : phase.pseudo_symmetry) {
        add("Pseudo-symmetry",
            fmt::format("{}: {}, correlation {:.3f}", phase.info.name,
                        describe_rotation(phase.symmetry.reduce({rotation.q}).q),
                        self_correlation(reader_.engine.backend, *phase.map, rotation)));
      }
    }
  }

  const Workspace& work_;
  const PointSearch& point_search_;
  const ScanReader& reader_;
  Call& call_;
};

}  // namespace

CheckReport check_config(const Config& config, const CheckRequest& request, Monitor& monitor) {
  std::optional<OutputFile> image;
  if (!request.image.empty()) {
    require_png_name(request.image);
    image.emplace(request.image, request.overwrite, config.inputs());
  }
  const Stopwatch stopwatch;
  const Workspace work = open_workspace(config, Purpose::index, monitor);
  check_output(request.image, request.overwrite, work.file.linked_files);
  const Remember cache = cache_of(config.compute, monitor);
  Call call{monitor, kept_in_memory(cache)};
  PhaseStore store;
  std::vector<Phase> phases = prepare_masters(work, call, &store);
  const Examination examined = examine_set_up(work, phases, call);
  follow_fitted_voltage(work, examined.fitted, call, store, phases);
  const ScanReader reader({*work.device, call}, work.scan(), work.set_up(examined.fitted));
  const auto point_search = PointSearch::prepare(
      reader, config.search, PatternModel::of(reader.set_up.geometry, phases, work.device->pool),
      call.remember, cache);
  Checkup checkup(work, *point_search, call);
  if (request.point) {
    checkup.check_point((*request.point)[0], (*request.point)[1]);
  } else {
    checkup.check_sample(examined, stopwatch.seconds());
  }
  monitor.throw_if_stopped();
  if (image && !checkup.views.empty()) {
    image->append(encode_png(draw_views(checkup.views)));
    image->commit();
  }
  return std::move(checkup.report);
}

}  // namespace kikudex
