#pragma once

// The part of the fit that needs no master. A stored config gives the same again.

#include "run/workspace.hpp"

namespace kikudex {

/// Finds the mask, the background and nlpar's decay, where the config leaves them to the patterns.
Fitted fit_images(const Workspace& work, const Engine& engine);

/// The mask alone.
Fitted fit_mask(const Workspace& work, const Engine& engine);
/// Adds a "shared" or "smooth" background to `fitted`, whose mask must be set.
void fit_background(const Workspace& work, const Engine& engine, BackgroundKind kind,
                    Fitted& fitted);
/// The last step, since the decay depends on all the stages before nlpar.
void fit_decay(const Workspace& work, const Engine& engine, Fitted& fitted);

}  // namespace kikudex
