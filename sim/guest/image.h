#pragma once

#include <filesystem>

#include "sim/guest/guest_options.h"

namespace pvrdma::sim {

/// pvrdma-sim in the user's cache folder. Throws InputError if the environment names none.
std::filesystem::path default_guest_cache();

/// Returns the folder that holds `kernel` and `initramfs`, which it prepares the first time.
/// Throws InputError, naming them, if packages are missing.
std::filesystem::path prepare_image(const GuestOptions& options);

}  // namespace pvrdma::sim
