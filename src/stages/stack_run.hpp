#pragma once

#include <functional>
#include "core/monitor.hpp"
#include "core/thread_pool.hpp"
#include "stages/chain.hpp"

namespace kikudex {

/// What a long piece of work may use, and whom it tells.
struct Workers {
  ThreadPool& pool;
  Monitor& monitor;
  double memory_bytes = 0;
};

/// Takes whole images, from the one with this number on. Any thread may call.
using ImageSink = std::function<void(size_t, std::span<const float>)>;

/// Streams a stack through a chain of at least one stage. The result does not depend on the threads
/// or the memory. Throws InputError before any work if that is too little.
void run_stack(const Chain& chain, const ArraySource& input, const ImageSink& sink,
               const Workers& workers);

}  // namespace kikudex
