#include <fmt/format.h>
#include <fmt/ranges.h>
#include "app/commands.hpp"
#include "config/config.hpp"
#include "core/text.hpp"
#include "io/json.hpp"
#include "io/results/shard_file.hpp"
#include "io/text_lines.hpp"
#include "jobs/compare_job.hpp"
#include "jobs/exports.hpp"
#include "report/report.hpp"

namespace kikudex {

namespace {

std::optional<SampleRotation> typed_rotation(const Arguments& arguments) {
  if (!arguments.has("--sample-rotation")) return {};
  const std::string typed = arguments.text("--sample-rotation");
  Parameters list(Parameters::List{}, {"--sample-rotation " + typed, {}});
  const std::vector<std::string_view> fields = split_fields(typed, ", []");
  for (const std::string_view field : fields) {
    if (const std::optional<double> number = parse_decimal(field)) list.append(Parameters(*number));
  }
  if (fields.size() != 4 || list.children().size() != 4) {
    throw InputError(
        fmt::format("--sample-rotation {}: give an axis and degrees, as in 0,0,1,90", typed));
  }
  return read_sample_rotation(list);
}

Option grain_threshold_option() {
  return {"--grain-threshold", Option::Count::optional,
          "Find the grains again, with boundaries from this disorientation on", "DEG"};
}

std::optional<double> typed_threshold(const Arguments& arguments) {
  if (!arguments.has("--grain-threshold")) return {};
  return arguments.number("--grain-threshold", 0, 0, 180);
}

void run_export(const Arguments& arguments, Monitor& monitor) {
  const std::string output = arguments.text("--output");
  const bool grains = arguments.has("--grains");
  const size_t count = export_result(
      {arguments.text("RESULT"), output, typed_rotation(arguments), arguments.overwrite(),
       arguments.has("--square"), arguments.has("--emsoft"), grains, typed_threshold(arguments)},
      monitor);
  if (!arguments.quiet())
    fmt::print("Wrote {} {} to {}\n", with_commas(count), grains ? "grains" : "points", output);
}

Parameters comparison_tree(const Comparison& found) {
  const auto whole = [](size_t count) { return static_cast<std::int64_t>(count); };
  Parameters tree;
  tree.get("points", whole(found.points));
  tree.get("phase_agreement", found.phase_agreement());
  tree.get("indexed_alike", whole(found.indexed_alike));
  tree.get("only_in_a", whole(found.only_in_a));
  tree.get("only_in_b", whole(found.only_in_b));
  tree.get("median_deg", found.median_deg);
  tree.get("max_deg", found.max_deg);
  tree.get("within_5_deg", found.within_5_deg);
  for (const char* key : {"scores", "sample_rotation", "turned_median_deg"})
    tree.get(key, double{NAN});
  if (found.scores) {
    Parameters& scores = tree.set("scores", Parameters());
    scores.get("counted", whole(found.scores->counted));
    scores.get("failed", whole(found.scores->failed));
    scores.get("one_sided", whole(found.scores->one_sided));
    scores.get("missing", whole(found.scores->missing));
  }
  if (found.frame) {
    const auto& [axis, degrees] = found.frame->rotation;
    tree.set("sample_rotation", Parameters::list_of({axis[0], axis[1], axis[2], degrees}));
    tree.set("turned_median_deg", Parameters(found.frame->median_deg));
  }
  return tree;
}

void print_frame_rotation(const FrameRotation& frame, bool of_b) {
  const auto& [axis, degrees] = frame.rotation;
  fmt::print(
      "\nThe maps differ by one rotation of the sample frame, "
      "which leaves a median of {:.3f} deg.\n"
      "This line under [output] gives exports of {} the frame of {}:\n\n"
      "sample_rotation = [{:g}, {:g}]\n",
      frame.median_deg, of_b ? "B" : "A", of_b ? "A" : "B", fmt::join(axis, ", "),
      of_b && degrees != 180 ? -degrees : degrees);
}

void run_compare(const Arguments& arguments, Monitor& monitor) {
  const Comparison found = compare_maps(arguments.text("A"), arguments.text("B"), monitor);
  if (arguments.has("--json")) return fmt::print("{}\n", to_json(comparison_tree(found)));
  fmt::print("Points          {}: {} indexed alike, {} only in A, {} only in B, {} in neither\n",
             with_commas(found.points), with_commas(found.indexed_alike),
             with_commas(found.only_in_a), with_commas(found.only_in_b),
             with_commas(found.indexed_in_neither));
  for (const auto& [in_a, in_b] : found.phases) {
    fmt::print("Phase           {} in A, {} in B\n", in_a.empty() ? "none" : in_a,
               in_b.empty() ? "none" : in_b);
  }
  fmt::print("Phases agree    at {:.2f}% of the points\n", 100 * found.phase_agreement());
  if (found.indexed_alike > 0) {
    fmt::print("Disorientation  median {:.3f} deg, largest {:.3f} deg; {:.2f}% within 5 deg\n",
               found.median_deg, found.max_deg, 100 * found.within_5_deg);
  }
  if (found.scores) {
    fmt::print(
        "Scores          {} of {} differ by over 1%; {} are low in one map only, {} missing\n",
        with_commas(found.scores->failed), with_commas(found.scores->counted),
        with_commas(found.scores->one_sided), with_commas(found.scores->missing));
  }
  if (found.frame) print_frame_rotation(*found.frame, found.b_is_result && !found.a_is_result);
}

void run_report(const Arguments& arguments, Monitor& monitor) {
  std::vector<std::string> results = arguments.all("RESULT");
  // A pattern such as steel-*.h5 also finds the shards that the results were merged from.
  if (!std::ranges::all_of(results, is_shard_file) && std::erase_if(results, is_shard_file) > 0)
    monitor.note("the shards among these files are left out");
  const ReportRequest request{{results.begin(), results.end()}, arguments.text("--output"),
                              arguments.text("--images"),       arguments.text("--figures"),
                              typed_threshold(arguments),       arguments.overwrite()};
  write_report(request, monitor);
  if (arguments.quiet()) return;
  fmt::print("Report   {}\n", request.page.string());
  if (!request.images.empty()) fmt::print("Images   {}\n", request.images.string());
  if (!request.figures.empty()) fmt::print("Figures  {}\n", request.figures.string());
}

}  // namespace

std::vector<Command> map_commands() {
  return {{"export",
           "Write a result as .ang, .ctf, .csv or EMsoft's dot-product file, or write its grains",
           "result.h5 -o map.ctf",
           {{"RESULT", Option::Count::required, "A file that 'index' wrote"},
            output_option("Its ending gives the format"),
            {"--emsoft", Option::Count::flag, "Write EMsoft's dot-product file"},
            {"--grains", Option::Count::flag, "Write a .csv table with a row for each grain"},
            grain_threshold_option(),
            {"--square", Option::Count::flag, "Resample a hexagonal map on a square grid"},
            {"--sample-rotation", Option::Count::optional,
             "Replaces the run's output.sample_rotation; 0,0,1,90 adds 90 degrees to phi1",
             "X,Y,Z,DEG"},
            overwrite_option()},
           run_export},
          {"compare",
           "Say how two maps of one scan agree",
           "result.h5 hough.ctf",
           {{"A", Option::Count::required, "A result, .ang, .ctf or another program's HDF5 file"},
            {"B", Option::Count::required, "The same"},
            {"--json", Option::Count::flag, "Print JSON"}},
           run_compare},
          {"report",
           "Write a result's maps, figures and warnings as one web page",
           "result.h5 -o report.html --figures figures",
           {{"RESULT", Option::Count::several,
             "A file that 'index' wrote; several give one overview page"},
            output_option("The .html file to write"),
            {"--images", Option::Count::optional,
             "Also write each map to this folder as a PNG with one pixel for each point", "DIR"},
            {"--figures", Option::Count::optional,
             "Also write each figure to this folder as an SVG file", "DIR"},
            grain_threshold_option(),
            overwrite_option()},
           run_report}};
}

}  // namespace kikudex
