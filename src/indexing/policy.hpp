#pragma once

// Every threshold by which kikudex decides something, with its unit and its evidence. "Chosen"
// means that no measurement singles the value out. Changing one of the search's takes a new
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
  /// For bands w times as wide as usual, the spacing shrinks as the root of w to this power, and
  /// the terms and the gain grow. The deep search finds albite without that.
  double narrow_band_power;
  size_t matches;     ///< The directions that are kept for each phase.
  size_t candidates;  ///< The most local maxima that are refined.
  /// A local maximum that is not refined is taken to reach `gain` times its score, plus so many
  /// standard deviations of the noise. Against a search of 14 candidates, that held to within 0.01
  /// at 98% of the points or more, in real steel and in simulated metals and minerals.
  float gain, gain_spreads;
};
/// Of unrelated nickel patterns at a correlation of 0.12, the first finds about four in five. The
/// second finds 98%, as exhaustive search does. A deeper one found no more.
inline constexpr Depth quick_depth{to_radians(2.8), 0.25, 40, 128, 288, 0.6, 16, 4, 1.55F, 1.5F};
inline constexpr Depth deep_depth{to_radians(1.4), 0.25, 64, 256, 1536, 0, 32, 8, 1.3F, 0.5F};
/// The depths are for a view that reaches this far from its axis, and for bands about as wide as
/// those of metals at 20 kV. Those of silicates measure 1.2 degrees.
inline constexpr double usual_reach_radians = to_radians(48);
inline constexpr double usual_band_width_radians = to_radians(1.7);
/// The least share of either that a depth follows. The cost grows with its inverse square (chosen).
inline constexpr double least_spacing_share = 0.6;
/// Matches within so many spacings of a better one are its peak. In the peak's mean, each weighs
/// its score's excess over this share of the best (chosen).
inline constexpr double peak_spacings = 2.2;
inline constexpr float peak_foot = 0.5F;

// Refinement.
/// The blur of the first climb, in coarse pixels. With it, 1% more faint patterns are found.
inline constexpr double coarse_blur_pixels = 0.28;
inline constexpr double least_coarse_blur_radians = to_radians(0.35);
inline constexpr double most_coarse_blur_radians = to_radians(0.6);
/// A proposal gets only so many steps there. With more it wanders off to the noise's own peaks,
/// which raises the level that all proposals must beat.
inline constexpr size_t near_coarse_steps = 2;
/// The lattices from which the coarse and the fine climb start. Each is finer than its start's
/// error.
inline constexpr double coarse_start_radians = to_radians(0.35),
                        fine_start_radians = to_radians(0.06);
/// A trial goes on at the fine size from this share of the best coarse score. 0.8 changed nothing.
inline constexpr float share_to_finish = 0.88F;

// Neighbours first.
/// The points of a patch. One with more pixels in a pattern has a quarter, for the memory's sake.
inline constexpr size_t patch_points = 1024, most_pixels_for_whole_patch = 24576;
/// The rows and columns between the points that are always searched (chosen).
inline constexpr std::ptrdiff_t lattice_stride = 4;
/// A neighbour proposes from this cosine between the coefficients. Noise alone gives about 0.06.
inline constexpr float least_likeness = 0.2F;
/// A proposal is kept from this share of the best score around it; a twin reaches 75%. Its squared
/// score over the image quality must reach the second share of the proposer's; a twin reaches 56%.
inline constexpr float share_to_keep = 0.9F, share_to_explain = 0.7F;
/// Nor may its inherited rivals reach this share of its score, which is below the share to keep.
inline constexpr float most_inherited_share = 0.85F;
/// Standard deviations of the noise by which a score may fall short without a second grain
/// (chosen).
inline constexpr float ceiling_spreads = 2;
/// The fewest doubtful patterns that are summed (chosen).
inline constexpr size_t least_summed = 3;

// Whether a doubtful point gets the deep search.
/// It does from this significance, which one in fifty patterns without bands reaches.
inline constexpr double trace_significance = 2.5;
/// Or else the points within so many rows and columns decide, less those in grains that are this
/// many times stronger than chance (chosen).
inline constexpr std::ptrdiff_t region_radius = 4;
inline constexpr double clear_over_chance = 2;
/// It does if they are so few, or if so many of them beat chance, plus a share. Chance alone gives
/// 1%, and patterns at a correlation of 0.08 give 11%.
inline constexpr double few_faint_points = 4, least_traces = 2, trace_share = 0.04;

// From matches to candidates.
/// Two orientations closer than this are one local maximum, since a peak is a few degrees wide.
inline constexpr double same_peak_radians = to_radians(3);
/// Matches for a mean. More add nothing, and the time for clustering grows with their square.
inline constexpr size_t least_matches = 20, most_clustered = 64;
/// Clusters of an exhaustive search that are refined (chosen).
inline constexpr size_t most_candidates = 5;
/// A cluster is a candidate within this share of the best score, which a peak between two entries
/// can lose, or within this many standard deviations of the noise.
inline constexpr float candidate_share = 0.4F, candidate_spreads = 1.5F;
/// Clear synthetic patterns take three steps, and real ones up to a dozen.
inline constexpr size_t most_refinement_steps = 15;

// Judging an answer, in standard deviations above the scores of patterns without bands.
/// About one such pattern in a hundred passes.
inline constexpr double indexed_significance = 3;
/// A wrong orientation that shares bands with the right one beats chance too, but seldom by this.
inline constexpr double settled_significance = 6;
/// The lead in log-likelihood over any rival that settles a point: odds of 150 to 1.
inline constexpr double settled_log_likelihood = 5;
/// A start is trusted at this share of the sample's upper quartile of scores. A twin reaches 75%.
inline constexpr float share_to_trust_start = 0.85F;

// The neighbours' vote. Shares are of the neighbours' mean score.
/// A twin reaches 75%. A proposal costs far less than a search, so it is tried sooner.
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
/// A start this near to one that was tried would end in the same place.
inline constexpr double tried_radians = to_radians(1.5);
/// A proposal travels one point in each sweep (chosen).
inline constexpr size_t most_sweeps = 12;
/// The weight that nlpar leaves a typical pattern among eight neighbours, as Brewick et al. advise.
inline constexpr double own_averaging_weight = 0.34;

// Bands that no listed phase explains.
/// Either sign counts beyond so many standard errors (chosen).
inline constexpr double sign_errors = 2.5;
/// The fifth local maximum's excess over chance, as a share of the first one's. Over a real or a
/// simulated sample, a right phase gave at most 0.03. A wrong one gave 0.16 to 0.48, and down to
/// 0.08 with a pattern centre that was fitted to it. The first value raises a doubt, and the second
/// decides.
inline constexpr double doubted_crowding = 0.05, certain_crowding = 0.25;
/// A doubted sample is explained if its fit explains this share of the detail that neighbours have
/// in common. Right phases gave 0.51 to 0.84 on real scans, and wrong ones 0.26 to 0.43.
inline constexpr double explained_detail = 0.55;
/// That detail lies between this blur and twice as much. Coarser structure fits any phase.
inline constexpr double detail_radians = to_radians(0.85);
/// By chance, the fifth scatters this much less than the first.
inline constexpr double crowd_deviation_share = 0.6;
/// With a wrong phase, the squared score was at most 0.17 times the image quality on real and
/// simulated scans. With a right one it was 0.2 to 2.5 times.
inline constexpr double explained_quality = 0.3;
/// The score over the root of the signal's share, as a share of the same in the sample's best
/// grains. Blurred and overlapping patterns reach 0.76, and one pyroxene as another at most 0.61.
inline constexpr double least_explained_share = 0.67;
/// From this share a grain is explained, however many other orientations come near. A point outside
/// grains must reach it, since its score is the best of many tries (chosen).
inline constexpr double well_explained_share = 0.8;
/// That ratio where the sample does not show it. Real scans gave 0.44 to 0.72.
inline constexpr double usual_explained = 0.5;
/// Neighbours that correlate better are copies of one pattern, noise and all.
inline constexpr float copied_pattern_dot = 0.995F;
/// A point in a smaller grain is judged with its region too: the other such points within
/// so many rows and columns, if they make so many pairs (chosen).
inline constexpr size_t least_sure_grain = 10;
inline constexpr std::ptrdiff_t unknown_region_radius = 2;
inline constexpr double least_region_pairs = 8;
/// The mean significance from which a region has bands. Its standard error is about 0.25.
inline constexpr double banded_region_significance = 1;

// The mask.
/// Beside the phosphor, pixels differ from their neighbours by less than this share of what is
/// usual; real scans gave 0 and 0.14. Or they are this near to the darkest, as a share of the
/// range.
inline constexpr float flat_share = 0.25F, dark_share = 0.05F;
/// The least share of the image that each must cover. A round phosphor leaves 21% (chosen).
inline constexpr double least_flat_area = 0.005, least_dark_area = 0.08;
/// A stuck or dead pixel changes by less than this share of what is usual, over at least so many
/// patterns. Sound pixels of real scans gave 0.2 or more.
inline constexpr float stuck_share = 0.05F;
inline constexpr size_t least_patterns_for_stuck = 8;
/// Nothing is masked if less would be left, or in patterns with a shorter side (chosen).
inline constexpr double least_active_area = 0.25;
inline constexpr size_t least_masked_side = 16;

// The fit of the set-up.
/// The sample has bands if one in so many patterns beats chance, or one reaches this significance.
inline constexpr size_t usable_per_indexed = 10;
inline constexpr float lone_band_significance = 10;
/// From this mean excess of strength over chance, a search for the pattern centre may pay. Without
/// bands it is 0, give or take 0.05.
inline constexpr double trace_strength = 0.2;
/// Anchors reach this share of the strength of the strongest patterns. Those of an unlisted phase
/// reached at most 0.6.
inline constexpr float anchor_share = 0.65F;
/// Patterns with this multiple of the median strength show a listed phase among unlisted ones.
inline constexpr float outstanding_strength = 1.8F;
/// Patterns in a fit of the geometry, and the fewest for its gradient (chosen).
inline constexpr size_t most_anchors = 48, least_gradient_anchors = 16;
/// Anchors within this angle count as one grain (chosen).
inline constexpr double same_grain_radians = to_radians(5);
/// Where a new pattern centre explains only part of the sample, it must lie this near to a given
/// one, and that part must hold grains this far apart. One deformed grain of the real steel passed
/// as four grains of austenite, with a pattern centre that was 0.19 off.
inline constexpr double far_pc_shift = 0.08, unrelated_grain_radians = to_radians(20);
/// A fit that moves the pattern centre further may have started from wrong orientations (chosen).
inline constexpr double resurveyed_pc_shift = 0.015;
/// The bias of one real grain's pattern centre, and the least error of any fit.
inline constexpr double one_grain_pc_error = 0.002, least_pc_error = 0.00015;
/// A given pattern centre is replaced from this chi-squared, and a gradient is kept from the
/// second. Noise alone passes them once in 300 and in 20,000 scans.
inline constexpr double least_pc_chi_squared = 14, least_gradient_chi_squared = 20;
/// The blurs that are tried in turn, for as long as each raises the score by this factor.
inline constexpr std::array tried_blurs_deg{0.2, 0.3, 0.4, 0.55, 0.7, 0.9};
inline constexpr double least_blur_gain = 1.005;
/// Other backgrounds are tried if distant patterns correlate by more. Without a common flaw they
/// give 0, give or take 0.005.
inline constexpr float shared_flaw_dot = 0.02F;
/// Another background is taken if it raises the strength by this factor (chosen).
inline constexpr double background_gain = 1.05;
/// The errors of refinement are widened only by more than this, which is beyond the scale's noise.
inline constexpr double least_error_scale = 1.1;

// The voltage.
/// The masters that find it have this finest spacing and this side (chosen).
inline constexpr double rough_spacing_angstrom = 0.7;
inline constexpr size_t rough_master_side = 201;
/// One that is found within this share of a usual one is taken as that (chosen).
inline constexpr std::array usual_voltages{10.0, 15.0, 20.0, 30.0};
inline constexpr double usual_voltage_share = 0.15;
/// A stated one is wrong if another differs by this factor, and raises the score by the second.
inline constexpr double contradicting_voltage_factor = 1.3, least_voltage_gain = 1.01;
/// Up to this factor the run goes on with the voltage that was found, as it does with a fitted
/// pattern centre. Four real scans of known voltage were found within 20% (chosen).
inline constexpr double most_corrected_voltage_factor = 1.75;

// Transmission.
/// The direct beam's pixels lie above the median by so many times the upper decile's excess. A
/// smooth glow stays below 2 (chosen).
inline constexpr float direct_beam_deciles = 3;

// A wrong set-up.
/// In fractions of the pattern. This rotates orientations by about a quarter of a degree.
inline constexpr double harmless_pc_shift = 0.0025;
/// PCy from the top edge. It is normally well below a half, on a sample that is tilted by 55 to 85
/// degrees and a detector that is tilted by at most 15.
inline constexpr double highest_pcy = 0.62, usual_tilt_deg = 70, tilt_range_deg = 15;
/// A flip or a convention explains a fitted pattern centre within this distance, if it comes so
/// many times nearer than the given one, which is off by at least the third value (chosen).
inline constexpr double explained_pc_distance = 0.04, explanation_gain = 2.5,
                        least_explained_pc_shift = 0.015;
/// The contrast is reversed if negating raises the strength by this factor (chosen).
inline constexpr double clear_strength_gain = 1.3;
/// Standard errors by which the map's swapped shape must join grains better (chosen).
inline constexpr double swapped_map_errors = 5;
/// The vendor's orientations show a fault if they move the sample's normal further, in at least so
/// many grains.
inline constexpr double tilted_frame_radians = to_radians(3);
inline constexpr size_t least_compared_grains = 3;
/// A config contradicts the scan's file by more than so many degrees, or this share of a value
/// (chosen).
inline constexpr double contradicting_deg = 0.2, contradicting_share = 0.02;
/// A static background is in the patterns above this correlation with their mean, or this slope. It
/// is at another bit depth if their brightness differs by more than so many factors of two
/// (chosen).
inline constexpr double background_fit = 0.5, background_octaves = 3;

// Masters and dictionaries.
/// A rotation is a pseudo-symmetry from this correlation of a master with itself, which takes in
/// the Dauphiné twin of quartz. One blurred view must reach the second value for the rotation to be
/// tried (chosen).
inline constexpr float least_self_correlation = 0.6F, least_view_correlation = 0.45F;
/// Equivalent views of a sound master correlate near 1, and those of a shifted .sht at 0.4 to 0.6.
inline constexpr double least_symmetry_agreement = 0.8;
/// A coarser cubochoric grid, with entries over 3 degrees apart, can step over a peak.
inline constexpr size_t coarsest_safe_steps = 40;
/// By how much a stored dictionary's angles and pattern centre may differ from the scan's (chosen).
inline constexpr double harmless_tilt_deg = 0.2, harmless_stored_pc_shift = 0.01;

// A finished map. All are chosen.
/// The shares of the points from which a fault is named, is the main one, and hides all others.
inline constexpr double notable_share = 0.05, main_share = 0.5, hiding_share = 0.9;
/// The share of points of an unknown phase that is named. Fewer are usual along boundaries.
inline constexpr double notable_unknown_share = 0.01;
/// The share of points that agree with no neighbour, in a map of at least so many.
inline constexpr double most_lone_share = 0.25;
inline constexpr size_t least_points_for_lone = 20;
/// A rival within this much of the correlation makes the choice uncertain.
inline constexpr float close_margin = 0.005F;

}  // namespace kikudex::policy
