#pragma once

// The RTL that --rtl names. These throw InputError.

#include <string>

#include "rtl/design/builder.h"
#include "rtl/design/design.h"

namespace pvrdma::sim {

/// PVRDMA_RTL_DIR; empty for the built-in RTL.
std::string default_rtl();

/// Read once in a process, so that every point of a sweep has the same.
const cosim::Design& design_at(const std::string& path);

/// The build of the RTL at `path`, compiled if the cache lacks it, and loaded once.
const cosim::RtlBuild& build_of(const std::string& path, cosim::RtlSize size);

}  // namespace pvrdma::sim
