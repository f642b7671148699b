#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "run/fit/causes.hpp"

namespace kikudex {

namespace {

struct Explanation {
  std::string cause;
  Parameters fix{};
  size_t changes = 0;
  bool mirrored = false;
  double distance = 0;
};

/// On a steeply tilted sample, the pattern centre lies in the upper part of the pattern.
bool is_too_low(const Detector& detector) {
  return detector.pc.y > policy::highest_pcy &&
         std::abs(detector.angles.tilt_deg) <= policy::tilt_range_deg &&
         std::abs(detector.angles.sample_tilt_deg - policy::usual_tilt_deg) <=
             policy::tilt_range_deg;
}

/// `flip` is relative to the configured one; its bits are vertical and horizontal.
Explanation put_in_words(const Config& config, size_t flip, PcConvention convention) {
  Explanation words;
  if (flip != 0) {
    words = {fmt::format("the patterns are {}", mirror_words.at(flip)),
             flip_setting(config, static_cast<Flip>(flip)), 1, true};
  }
  if (convention != config.detector.pc_convention) {
    words.cause += fmt::format("{}detector.pc is in another convention", flip != 0 ? ", and " : "");
    words.fix.get("detector").get("pc_convention", std::string(name_of(convention)));
    ++words.changes;
  }
  return words;
}

/// A mirrored pattern fits perfectly with a mirrored pattern centre, so a flip and a wrong
/// convention can look alike. They differ only in where the true centre would lie.
std::vector<Explanation> explanations(const Config& config, const Detector& given,
                                      const PatternCentre& fitted) {
  const DetectorConfig& typed = config.detector;
  const Vector3 shift = fitted - given.pc;
  double most_distance = policy::explained_pc_distance;
  if (!is_too_low(given)) {
    const double off = std::sqrt(dot(shift, shift));
    if (off < policy::least_explained_pc_shift) return {};
    most_distance = std::min(most_distance, off / policy::explanation_gain);
  }
  std::vector<Explanation> found;
  for (const PcConvention convention :
       {PcConvention::bruker, PcConvention::edax, PcConvention::oxford, PcConvention::emsoft4,
        PcConvention::emsoft5}) {
    if (!typed.pc && convention != typed.pc_convention) continue;
    const PatternCentre truth =
        typed.pc ? to_bruker(*typed.pc, convention, given.shape, typed.pixel_size_um) : given.pc;
    if (is_too_low(given.with_pc(truth))) continue;
    for (size_t flip = 0; flip < 4; ++flip) {
      const Vector3 error = PatternCentre{flip / 2 == 1 ? 1 - truth.x : truth.x,
                                          flip % 2 == 1 ? 1 - truth.y : truth.y, truth.z} -
                            fitted;
      Explanation candidate = put_in_words(config, flip, convention);
      candidate.distance = std::sqrt(dot(error, error));
      if (candidate.distance < most_distance) found.push_back(std::move(candidate));
    }
  }
  return found;
}

}  // namespace

std::optional<Fault> explain_pc(const ResolvedConfig& resolved, const PatternCentre& fitted) {
  const Config& config = resolved.config;
  const Detector& given = resolved.geometry.detector;
  std::vector<Explanation> found;
  if (resolved.has_pc) found = explanations(config, given, fitted);
  if (found.empty()) {
    if (!is_too_low(given.with_pc(fitted))) return std::nullopt;
    Parameters fix = flip_setting(config, Flip::vertical);
    if (resolved.has_pc) {
      const auto rounded = [](double value) { return std::round(1e4 * value) / 1e4; };
      fix.get("detector")
          .set("pc",
               Parameters::list_of({rounded(fitted.x), rounded(1 - fitted.y), rounded(fitted.z)}));
      if (config.detector.pc_convention != PcConvention::bruker)
        fix.get("detector").get("pc_convention", "bruker");
    }
    return Fault{
        Fault::Kind::mirrored,
        fmt::format("the patterns seem to be upside down: their pattern centre has PCy = "
                    "{:.2f} from the top edge, but on a tilted sample PCy should be at most {:g}",
                    fitted.y, policy::highest_pcy),
        {fix}};
  }
  const size_t fewest = std::ranges::min(found, {}, &Explanation::changes).changes;
  std::erase_if(found, [&](const Explanation& other) { return other.changes > fewest; });
  const Explanation best = std::ranges::min(found, {}, &Explanation::distance);
  const auto rival = std::ranges::find_if(
      found, [&](const Explanation& other) { return other.cause != best.cause; });
  const Fault::Kind kind = std::ranges::any_of(found, &Explanation::mirrored)
                               ? Fault::Kind::mirrored
                               : Fault::Kind::pc_convention;
  if (rival == found.end()) return Fault{kind, best.cause, {best.fix}};
  return Fault{kind,
               fmt::format("either {}, or {}. Both fit equally well, but only one gives the "
                           "correct orientations, so "
                           "compare with a known crystal or the vendor's map",
                           best.cause, rival->cause),
               {best.fix, rival->fix}};
}

}  // namespace kikudex
