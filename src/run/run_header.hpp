#pragma once

// The parts of a RunHeader that a run into a file and a run into memory have in common.

#include "indexing/phases.hpp"
#include "io/results/saved_work.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// As far as the config decides it.
RunHeader planned_header(const Workspace& work);

/// Adds the phases, and the record of the inputs and the fit.
void describe_run(RunHeader& header, const Workspace& work, std::span<const Phase> phases,
                  const Fitted& fitted);

void record_seconds(RunRecord& record, const StepTimes& times, double prepare, double save,
                    double total);

/// Warns if orix will not open or show the file correctly. The result itself is not affected.
void warn_of_orix_limits(const Config& config, Monitor& monitor);

/// Sets Status::left_out for the points of a tile that scan.points excludes.
void mark_left_out(const ResolvedConfig& resolved, const Block& tile, Results& results);

/// Its place among the tiles of a header.
size_t tile_number(std::span<const Block> tiles, const Block& tile);

}  // namespace kikudex
