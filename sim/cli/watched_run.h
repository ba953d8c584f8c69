#pragma once

#include "sim/cli/outputs.h"
#include "sim/study/request.h"

namespace pvrdma::sim {

/// The files that are written while a simulation runs. Either may be null.
struct Recordings {
  OutputFile* pcap = nullptr;
  OutputFile* timeline = nullptr;
};

/// prepare(), with progress on a terminal.
Job prepare_watched(const Request& request);

/// Simulates in a child, with progress on a terminal. Throws InputError.
Report run_watched(const Job& job, Outputs& outputs, const Recordings& recordings = {});

/// Tells the user of warnings, diagnostics and the failure, and returns the exit code.
int conclude(const Outcome& outcome, const Outputs& outputs);

}  // namespace pvrdma::sim
