#pragma once

#include <string>
#include <vector>

#include "model/core/monitor.h"

namespace pvrdma::waves {

/// Writes the view of a wave file, and a folder of the filters that name its states. It holds the
/// views in waves/views, cut down to the signals that the file has.
void write_view(const std::string& wave_path, const std::vector<SignalInfo>& signals, Time from,
                Time to);

}  // namespace pvrdma::waves
