#pragma once

#include <cstdint>
#include <string>

#include "run/workspace.hpp"
#include "scan/pattern_digest.hpp"

namespace kikudex {

/// A sorted line "key = value" for each thing that the whole result depends on: the settings, the
/// version of the search, and the inputs. Inputs are given by hashes instead of paths, so a run may
/// be moved, or resumed with another [compute]. It covers only the patterns of the fixed sample;
/// each tile has a digest of its own.
std::string run_identity(const Workspace& work, const DigestedPatterns& patterns, Monitor& monitor);

/// Whether the same version of the search made both.
bool is_same_search(const std::string& stored, const std::string& identity);

/// Whether the settings and the inputs are the same, as far as the stored identity can tell.
bool is_same_job(const std::string& stored, const std::string& identity);

/// Whether the run uses a result's stored config, which contains the fitted set-up. That config
/// overrides some values of the scan's file, so the caller must know that the file is unchanged.
bool repeats_stored_config(const std::string& stored, const Parameters& stored_config,
                           const std::string& identity, Monitor& monitor);

/// As is_same_job(), but it ignores the values that version 0.1.0 misread from files. The work of
/// such a run may be replaced, and must not be reused.
bool is_same_request(const std::string& stored, const std::string& identity);

/// False for version 0.1.0, which knew its inputs only by samples of their bytes.
bool knows_contents(const std::string& identity);

/// In words, from the first few lines that differ.
std::string identity_difference(const std::string& stored, const std::string& identity);

/// The identity of a run whose inputs may be in memory. It never equals that of a config.
std::string library_identity();

}  // namespace kikudex
