#pragma once

#include <cstdint>
#include <filesystem>

#include "sim/guest/guest_options.h"

namespace pvrdma::sim::guest {

/// Whether the guest's command is a shell on the user's terminal.
bool has_terminal(const GuestOptions& options, std::uint32_t guest);

/// Fills the folder that a guest reads while it boots: the scripts, and what to run.
void write_share(const std::filesystem::path& folder, const GuestOptions& options,
                 std::uint32_t guest);

}  // namespace pvrdma::sim::guest
