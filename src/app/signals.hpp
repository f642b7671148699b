#pragma once

namespace kikudex {

/// From here on SIGINT, SIGTERM and SIGHUP only ask the job to stop, so that it can remove its
/// unfinished file; a second one ends the process at once. A file size limit makes a write fail
/// instead of killing the process.
void catch_signals();

bool stop_signal_received();

/// Ends the process by the signal that was received, as a shell or a scheduler expects.
[[noreturn]] void end_by_signal();

}  // namespace kikudex
