#pragma once

// Every threshold by which kikudex decides something, with its unit and its evidence. "Chosen"
// means that no measurement singles the value out. If you change a threshold of the search, raise
// search_version.

#include <array>
#include <cstddef>

#include "crystal/orientation.hpp"

namespace kikudex::policy {

// Pattern sizes, as the shorter side in pixels. Finer pixels add little precision, and do not help
// to find the right local maximum.
inline constexpr size_t refined_side = 120;
inline constexpr size_t searched_side = 60;

// The search by FFT.
struct Depth {
  double spacing_radians;  ///< Between directions.
  double blur_share;       ///< The master's blur, over the spacing. From 0.15 to 0.35 do alike.
  size_t rings, angles;
  size_t terms;  ///< Complex ones.
  /// If bands are w < 1 times as wide as usual, let b = w^narrow_band_power. The spacing is then
  /// multiplied by b^0.5, the terms by b^-1.5 and the gain by 1 / b. The deep search finds albite
  /// without this.
  double narrow_band_power;
  size_t matches;     ///< The directions that are kept for each phase.
  size_t candidates;  ///< The most local maxima that are refined.
  /// A local maximum that is not refined is assumed to reach at most
  /// gain * score + gain_spreads * (the noise's standard deviation).
  /// Against a search of 14 candidates, this bound held to within 0.01 at 98% of the points or
  /// more, in real steel and in simulated metals and minerals.
  float gain, gain_spreads;
};
/// On unrelated nickel patterns at a correlation of 0.12, the quick search finds about 80% of the
/// orientations. The deep search finds 98%, as exhaustive search does. A deeper one found no more.
inline constexpr Depth quick_depth{to_radians(2.8), 0.25, 40, 128, 288, 0.6, 16, 4, 1.55F, 1.5F};
inline constexpr Depth deep_depth{to_radians(1.4), 0.25, 64, 256, 1536, 0, 32, 8, 1.3F, 0.5F};
/// The depths are for a view that reaches this far from its axis, and for bands about as wide as
/// those of metals at 20 kV. Those of silicates measure 1.2 degrees.
inline constexpr double usual_reach_radians = to_radians(48);
inline constexpr double usual_band_width_radians = to_radians(1.7);
/// A narrow view or narrow bands reduce the spacing to no less than this share. The cost grows as
/// 1 / share^2 (chosen).
inline constexpr double least_spacing_share = 0.6;
/// A match within peak_spacings spacings of a better one belongs to its peak. In the peak's mean, a
/// match has the weight max(score - peak_foot * best score, 0) (chosen).
inline constexpr double peak_spacings = 2.2;
inline constexpr float peak_foot = 0.5F;

// Refinement.
// The master's blur in the coarse refinement, in coarse pixels. With it, 1% more faint patterns are
// found.
inline constexpr double coarse_blur_pixels = 0.28;
inline constexpr double least_coarse_blur_radians = to_radians(0.35);
inline constexpr double most_coarse_blur_radians = to_radians(0.6);
/// A neighbour's proposal gets at most this many coarse steps. With more, it moves to local maxima
/// of the noise, which raises the chance level that all proposals must beat.
inline constexpr size_t near_coarse_steps = 2;
/// The coarse and the fine refinement round their starts to grids of these spacings. Each spacing
/// is smaller than the start's error.
inline constexpr double coarse_start_radians = to_radians(0.35),
                        fine_start_radians = to_radians(0.06);
/// A trial is refined at the fine size if its coarse score is above this share of the best one. A
/// share of 0.8 gave the same results.
inline constexpr float share_to_finish = 0.88F;

// Neighbours first.
// The most points in a patch. To save memory, a patch has a quarter as many if a pattern has more
// than most_pixels_for_whole_patch pixels.
inline constexpr size_t patch_points = 1024, most_pixels_for_whole_patch = 24576;
/// The rows and columns between the points that are always searched (chosen).
inline constexpr std::ptrdiff_t lattice_stride = 4;
/// A neighbour proposes its answer only if the cosine between the two patterns' coefficients is
/// above this. Noise alone gives about 0.06.
inline constexpr float least_likeness = 0.2F;
/// A proposal is kept only if its score is at least share_to_keep of the best score around it; a
/// twin reaches 75%. Also, its score^2 / image quality must be at least share_to_explain of the
/// proposer's; a twin reaches 56%.
inline constexpr float share_to_keep = 0.9F, share_to_explain = 0.7F;
/// The rivals that a proposal inherits must stay below this share of its score. The value is less
/// than share_to_keep.
inline constexpr float most_inherited_share = 0.85F;
/// A score may be this many standard deviations of the noise too low before a second grain is
/// suspected (chosen).
inline constexpr float ceiling_spreads = 2;
/// The fewest doubtful patterns that are summed (chosen).
inline constexpr size_t least_summed = 3;

// Whether a doubtful point gets the deep search.
// It does if its significance is at least this, which 2% of the patterns without bands reach.
inline constexpr double trace_significance = 2.5;
/// Otherwise the faint points within region_radius rows and columns decide. A point is not faint if
/// it lies in a grain and its strength is at least clear_over_chance times that of chance (chosen).
inline constexpr std::ptrdiff_t region_radius = 4;
inline constexpr double clear_over_chance = 2;
/// The point gets the deep search if there are at most few_faint_points of them, or if at least
/// least_traces + trace_share * (their number) beat chance. Noise alone gives a share of 1%, and
/// patterns at a correlation of 0.08 give 11%.
inline constexpr double few_faint_points = 4, least_traces = 2, trace_share = 0.04;

// From matches to candidates.
/// Two orientations closer than this are one local maximum, since a peak is a few degrees wide.
inline constexpr double same_peak_radians = to_radians(3);
/// The fewest and the most matches in a mean. More add nothing, and the time for clustering grows
/// with the square of their number.
inline constexpr size_t least_matches = 20, most_clustered = 64;
/// Clusters of an exhaustive search that are refined (chosen).
inline constexpr size_t most_candidates = 5;
/// A cluster is a candidate if it is below the best score by at most max(candidate_share * best
/// score, candidate_spreads * the noise's standard deviation). A peak that lies between two entries
/// can lose that share.
inline constexpr float candidate_share = 0.4F, candidate_spreads = 1.5F;
/// Clear synthetic patterns take three steps, and real ones up to a dozen.
inline constexpr size_t most_refinement_steps = 15;

// Judging an answer, in standard deviations above the scores of patterns without bands.
// A point is indexed if it reaches this. About 1% of the patterns without bands do.
inline constexpr double indexed_significance = 3;
/// A point below this is doubtful. A wrong orientation that shares bands with the right one also
/// beats chance, but seldom by this much.
inline constexpr double settled_significance = 6;
/// The lead in log-likelihood over any rival that settles a point: odds of 150 to 1.
inline constexpr double settled_log_likelihood = 5;
/// A start is trusted if its score is at least this share of the upper quartile of the sample's
/// scores. A twin reaches 75%.
inline constexpr float share_to_trust_start = 0.85F;

// The neighbours' vote. Shares are of the neighbours' mean score. A twin reaches 75%.
// A point below the first share tries its neighbours' orientations, and one below the second gets
// the deep search. The first is higher because a proposal costs far less than a search.
inline constexpr double share_to_ask_neighbours = 0.9, share_to_search = 0.75;
/// A thin twin matches its parent's orientation with a low score. So a point below this share, by
/// more than two standard deviations of the noise, stays doubtful although two neighbours agree
/// with it.
inline constexpr double share_despite_agreement = 0.6;
inline constexpr float spreads_despite_agreement = 2;
inline constexpr size_t confirming_neighbours = 2;
/// The prior of an orientation that no neighbour has. A clear pattern's log-likelihood is in the
/// hundreds, so a grain of one point survives.
inline constexpr double lone_prior = 1e-6;
/// The weight of a voter that agrees with none of its own neighbours (chosen).
inline constexpr double lone_vote = 0.01;
/// A start within this angle of an earlier trial is skipped, since it would end at the same peak.
inline constexpr double tried_radians = to_radians(1.5);
/// A proposal travels one point in each sweep (chosen).
inline constexpr size_t most_sweeps = 12;
/// nlpar's decay is chosen so that a typical pattern keeps this share of the weight among its eight
/// neighbours, as Brewick et al. advise.
inline constexpr double own_averaging_weight = 0.34;

// Bands that no listed phase explains. search/explanation.hpp describes the two signs.
// A sign counts only if it passes its limit by this many standard errors (chosen).
inline constexpr double sign_errors = 2.5;
/// Crowding = (fifth local maximum - its chance level) / (first local maximum - its chance level).
/// Over a real or a simulated sample, a right phase gave at most 0.03. A wrong one gave 0.16 to
/// 0.48, and down to 0.08 with a pattern centre that was fitted to it. Above the first value the
/// phase is in doubt, and above the second it is taken to be wrong.
inline constexpr double doubted_crowding = 0.05, certain_crowding = 0.25;
/// A doubted sample is accepted if its fit explains at least this share of the detail that
/// neighbours have in common. Right phases gave 0.51 to 0.84 on real scans, and wrong ones 0.26 to
/// 0.43.
inline constexpr double explained_detail = 0.55;
/// That detail is the difference between blurs of this width and of twice this width. Coarser
/// structure fits any phase.
inline constexpr double detail_radians = to_radians(0.85);
/// Without bands, the standard deviation of the fifth local maximum is this share of the first's.
inline constexpr double crowd_deviation_share = 0.6;
/// A pattern adds to the crowding only if score^2 / image quality is below this. A wrong phase gave
/// at most 0.17 on real and simulated scans, and a right one 0.2 to 2.5.
inline constexpr double explained_quality = 0.3;
/// Let r = score / sqrt(c), where c is the correlation between neighbours. A grain is not explained
/// if its r is below this share of the r of the sample's best grains. Blurred and overlapping
/// patterns reach 0.76, and one pyroxene indexed as another at most 0.61.
inline constexpr double least_explained_share = 0.67;
/// Above this share a grain is explained, even if it is crowded. A point outside grains must reach
/// this share, since its score is the best of many tries (chosen).
inline constexpr double well_explained_share = 0.8;
/// The r that is assumed if the sample does not give one. Real scans gave 0.44 to 0.72.
inline constexpr double usual_explained = 0.5;
/// Neighbours with a correlation above this are copies of one pattern, including its noise.
inline constexpr float copied_pattern_dot = 0.995F;
/// A point in a grain of fewer than least_sure_grain points is also judged with its region. The
/// region has the other such points within unknown_region_radius rows and columns, and must have at
/// least least_region_pairs pairs of neighbours (chosen).
inline constexpr size_t least_sure_grain = 10;
inline constexpr std::ptrdiff_t unknown_region_radius = 2;
inline constexpr double least_region_pairs = 8;
/// A region has bands if its mean significance is above this. The standard error is about 0.25.
inline constexpr double banded_region_significance = 1;

// The mask.
// Pixels outside the phosphor are flat or dark. A flat pixel differs from its neighbours by at most
// flat_share of the usual difference; real scans gave 0 and 0.14. A dark pixel is at most
// dark_share of the range above the darkest.
inline constexpr float flat_share = 0.25F, dark_share = 0.05F;
/// A flat or a dark area is masked only if it covers at least this share of the image. A round
/// phosphor leaves 21% uncovered (chosen).
inline constexpr double least_flat_area = 0.005, least_dark_area = 0.08;
/// A pixel is stuck or dead if it changes by less than this share of the usual change, over at
/// least least_patterns_for_stuck patterns. Working pixels of real scans gave 0.2 or more.
inline constexpr float stuck_share = 0.05F;
inline constexpr size_t least_patterns_for_stuck = 8;
/// Nothing is masked if less than this share of the image would be left, or if a side of the
/// pattern has fewer than least_masked_side pixels (chosen).
inline constexpr double least_active_area = 0.25;
inline constexpr size_t least_masked_side = 16;

// The fit of the set-up.
// The sample has bands if more than one in usable_per_indexed patterns beats chance, or if any
// pattern has a significance above lone_band_significance.
inline constexpr size_t usable_per_indexed = 10;
inline constexpr float lone_band_significance = 10;
/// A search for the pattern centre is worth trying if the mean strength is at least this far above
/// chance. Without bands the difference is 0 +/- 0.05.
inline constexpr double trace_strength = 0.2;
/// An anchor has at least this share of the strength of the strongest patterns. Patterns of an
/// unlisted phase reached at most 0.6.
inline constexpr float anchor_share = 0.65F;
/// Patterns above this multiple of the median strength suggest a listed phase among unlisted ones.
inline constexpr float outstanding_strength = 1.8F;
/// Patterns in a fit of the geometry, and the fewest for its gradient (chosen).
inline constexpr size_t most_anchors = 48, least_gradient_anchors = 16;
/// Anchors within this angle count as one grain (chosen).
inline constexpr double same_grain_radians = to_radians(5);
/// If a new pattern centre explains only part of the sample, it must lie within far_pc_shift of a
/// given one, and that part must have grains that are more than unrelated_grain_radians apart. One
/// deformed grain of the real steel passed as four grains of austenite, with a pattern centre that
/// was 0.19 off.
inline constexpr double far_pc_shift = 0.08, unrelated_grain_radians = to_radians(20);
/// The search for a pattern centre sees only a few blurred patterns, which may be of one grain. So
/// the whole sample decides among the centres that reach this share of the best score there. On
/// real nickel, the right centre reached 0.83 to 0.99 of the score of ferrite with a wrong one.
inline constexpr double rival_pc_share = 0.75;
inline constexpr size_t most_pc_candidates = 3;
/// If a fit moves the pattern centre by more than this, it may have started from wrong
/// orientations, so the sample is searched again (chosen).
inline constexpr double resurveyed_pc_shift = 0.015;
/// The bias of one real grain's pattern centre, and the least error of any fit.
inline constexpr double one_grain_pc_error = 0.002, least_pc_error = 0.00015;
/// A given pattern centre is replaced if chi-squared is above the first value, and a fitted
/// gradient is kept above the second. Noise alone passes them once in 300 and in 20,000 scans.
inline constexpr double least_pc_chi_squared = 14, least_gradient_chi_squared = 20;
/// The blurs are tried in this order, as long as each raises the score by at least least_blur_gain.
inline constexpr std::array tried_blurs_deg{0.2, 0.3, 0.4, 0.55, 0.7, 0.9};
inline constexpr double least_blur_gain = 1.005;
/// Other backgrounds are tried if distant patterns correlate by at least this. Patterns without a
/// common artefact give 0 +/- 0.005.
inline constexpr float shared_flaw_dot = 0.02F;
/// Another background is taken if it raises the strength by more than this factor (chosen).
inline constexpr double background_gain = 1.05;
/// The predicted errors of refinement are scaled only if the measured factor is above this. A
/// smaller factor may be noise.
inline constexpr double least_error_scale = 1.1;

// The voltage.
// The rough masters that find it have this smallest d-spacing, and this side in pixels (chosen).
inline constexpr double rough_spacing_angstrom = 0.7;
inline constexpr size_t rough_master_side = 201;
/// A voltage that is found within usual_voltage_share of one of these is rounded to it (chosen).
inline constexpr std::array usual_voltages{10.0, 15.0, 20.0, 30.0};
inline constexpr double usual_voltage_share = 0.15;
/// A stated voltage is wrong if the best one differs by more than the first factor, and raises the
/// score by more than the second.
inline constexpr double contradicting_voltage_factor = 1.3, least_voltage_gain = 1.01;
/// If the two differ by less than this factor, the run continues with the voltage that was found,
/// as it does with a fitted pattern centre. Four real scans of known voltage were found within 20%
/// (chosen).
inline constexpr double most_corrected_voltage_factor = 1.75;

// Transmission.
// A pixel belongs to the direct beam if (value - median) / (90th percentile - median) is above
// this. A smooth glow stays below 2 (chosen).
inline constexpr float direct_beam_deciles = 3;

// A wrong set-up.
// A pattern centre that is off by at most this, in fractions of the pattern, gets no warning. Such
// an error rotates orientations by about 0.25 degrees.
inline constexpr double harmless_pc_shift = 0.0025;
/// Patterns are taken to be upside down if PCy > highest_pcy, measured from the top edge; it is
/// normally well below 0.5. This applies only if the sample is tilted by 55 to 85 degrees and the
/// detector by at most 15.
inline constexpr double highest_pcy = 0.62, usual_tilt_deg = 70, tilt_range_deg = 15;
/// A flip or another convention explains a fitted pattern centre if it predicts that centre to
/// within explained_pc_distance, and explanation_gain times more closely than the given centre
/// does. The given centre must be off by at least least_explained_pc_shift (chosen).
inline constexpr double explained_pc_distance = 0.04, explanation_gain = 2.5,
                        least_explained_pc_shift = 0.015;
/// Negated or averaged patterns are preferred if they raise the strength by more than this factor
/// (chosen).
inline constexpr double clear_strength_gain = 1.3;
/// The map's rows and columns are swapped if exchanging them makes neighbours more similar by more
/// than this many standard errors (chosen).
inline constexpr double swapped_map_errors = 5;
/// The vendor's orientations show a fault if they tilt the sample's normal by more than this angle.
/// At least least_compared_grains grains must be compared.
inline constexpr double tilted_frame_radians = to_radians(3);
inline constexpr size_t least_compared_grains = 3;
/// A config contradicts the scan's file if an angle differs by more than contradicting_deg, or
/// another value by more than contradicting_share (chosen).
inline constexpr double contradicting_deg = 0.2, contradicting_share = 0.02;
/// The patterns still contain the static background if its correlation with their mean, or the
/// slope of that regression, is above background_fit. It has another bit depth if the brightness
/// differs by a factor of more than 2^background_octaves (chosen).
inline constexpr double background_fit = 0.5, background_octaves = 3;

// Masters and dictionaries.
// A rotation is a pseudo-symmetry if the rotated master correlates with the original by at least
// least_self_correlation. That includes the Dauphiné twin of quartz. A rotation is tried only if
// one blurred view correlates by more than least_view_correlation (chosen).
inline constexpr float least_self_correlation = 0.6F, least_view_correlation = 0.45F;
/// A master gets a warning if equivalent views correlate by less than this. A correct master gives
/// nearly 1, and a shifted .sht 0.4 to 0.6.
inline constexpr double least_symmetry_agreement = 0.8;
/// A cubochoric grid with fewer steps has entries over 3 degrees apart, and can miss a peak.
inline constexpr size_t coarsest_safe_steps = 40;
/// By how much a stored dictionary's angles and pattern centre may differ from the scan's (chosen).
inline constexpr double harmless_tilt_deg = 0.2, harmless_stored_pc_shift = 0.01;

// A finished map. All values are chosen.
// A fault is reported above the first share of the points, is the main fault above the second, and
// hides doubts about the indexed points above the third.
inline constexpr double notable_share = 0.05, main_share = 0.5, hiding_share = 0.9;
/// An unknown phase is reported above this share of the points. Fewer are usual along boundaries.
inline constexpr double notable_unknown_share = 0.01;
/// A map of at least least_points_for_lone indexed points gets a warning if more than this share of
/// them agree with no neighbour.
inline constexpr double most_lone_share = 0.25;
inline constexpr size_t least_points_for_lone = 20;
/// The choice is uncertain if a rival's correlation is within this of the answer's.
inline constexpr float close_margin = 0.005F;

}  // namespace kikudex::policy
