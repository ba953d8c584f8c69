#pragma once

#include <string>

#include "posix/descriptor.h"

namespace pvrdma::sim::guest {

/// A Unix socket that listens at the path. Throws InputError if that is too long for one.
posix::Descriptor listen_at(const std::string& path);

}  // namespace pvrdma::sim::guest
