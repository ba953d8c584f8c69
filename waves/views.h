#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/core/monitor.h"

namespace pvrdma::waves {

struct SignalGroup {
  std::string heading;
  std::vector<std::string>
      signals;  ///< Without their component. Those that do not exist are left out.
};

/// Where a failure is, and the signals that show it.
struct Lead {
  std::string component;
  std::vector<SignalGroup> groups;
  std::optional<std::uint32_t> cq;  ///< The CQ that it concerns, which need not be the traced one.
};

/// What a view opens on.
struct Focus {
  Time from = 0;
  Time to = 0;
  std::optional<Time> marker;
  std::optional<Lead> lead;
};

/// Where the view of a wave file goes: its name, with ".gtkw" in place of the extension.
std::string view_path(const std::string& wave_path);

/// Writes the view of a wave file, and a folder of the filters that name its states. It holds the
/// lead and then the views in waves/views, cut down to the signals that the file has. A view or a
/// filter that the user has edited is kept, and the warning that says so is returned.
std::string write_view(const std::string& wave_path, const std::vector<SignalInfo>& signals,
                       const Focus& focus);

}  // namespace pvrdma::waves
