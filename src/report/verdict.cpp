#include "report/page.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include "core/text.hpp"
#include "indexing/setup/diagnosis.hpp"
#include "report/markup.hpp"

namespace kikudex::report {

namespace {

/// The indexed points whose value in the column meets the condition.
size_t count_indexed(const OrientationMap& map, const std::string& column, bool (*meets)(float)) {
  const std::vector<float>* values = map.column(column);
  size_t count = 0;
  for (size_t i = 0; values != nullptr && i < map.size(); ++i)
    count += map.phase[i] >= 0 && meets((*values)[i]) ? 1 : 0;
  return count;
}

std::vector<std::string> faults_of(const StoredRun& run, size_t tried) {
  const auto is_close = [](float margin) { return margin < policy::close_margin; };
  const Diagnosis diagnosis =
      diagnose_map({tried, run.status_counts[2], run.status_counts[1], run.status_counts[4],
                    count_indexed(run.map, "kam_deg", [](float kam) { return std::isnan(kam); }),
                    count_indexed(run.map, "phase_margin", is_close),
                    count_indexed(run.map, "orientation_margin", is_close),
                    !std::isnan(run.typical("significance"))});
  std::vector<std::string> faults;
  for (const Fault& fault : diagnosis) {
    char& first = faults.emplace_back(fault.cause + ".").front();
    first = static_cast<char>(std::toupper(first));
  }
  for (const std::string& warning : run.warnings) {
    if (std::ranges::count(diagnosis, warning, &Fault::cause) == 0)
      faults.push_back("The run warned: " + warning);
  }
  return faults;
}

}  // namespace

Verdict::Verdict(const StoredRun& run) {
  const size_t indexed = run.status_counts[0], tried = run.map.size() - run.status_counts[3];
  for (const std::string& fault : faults_of(run, tried))
    faults += fmt::format("<li>{}</li>\n", escaped(fault));
  if (!faults.empty()) faults = fmt::format("<ul>\n{}</ul>", faults);
  const bool failed =
      static_cast<double>(indexed) <= policy::main_share * static_cast<double>(tried);
  grade = failed ? "failed" : faults.empty() ? "sound" : "doubtful";
  headline = fmt::format("{}{} of {} {} indexed ({})", failed && indexed > 0 ? "Only " : "",
                         with_commas(indexed), with_commas(tried), tried == 1 ? "point" : "points",
                         percentage(indexed, tried));
}

}  // namespace kikudex::report
