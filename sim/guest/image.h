#pragma once

#include <filesystem>

#include "sim/guest/guest_options.h"

namespace pvrdma::sim::guest {

/// Throws InputError, which names them all, if Debian packages are missing.
void require_packages(const GuestOptions& options);

/// Returns the folder that holds `kernel` and `initramfs`, which it prepares the first time.
std::filesystem::path prepare_image(const GuestOptions& options);

}  // namespace pvrdma::sim::guest
