#pragma once

#include <filesystem>

#include "sim/guest/guest_options.h"

namespace pvrdma::sim::guest {

/// pvrdma-sim in the user's cache folder. Throws InputError if the environment names none.
std::filesystem::path default_guest_cache();

/// Throws InputError, which names them all, if Debian packages are missing.
void require_packages(const GuestOptions& options);

/// Returns the folder that holds `kernel` and `initramfs`, which it prepares the first time.
std::filesystem::path prepare_image(const GuestOptions& options);

}  // namespace pvrdma::sim::guest
