#pragma once

#include <string>

namespace pvrdma::sim {

/// Adds the policies of a C++ file, which is built into the cache, or of a shared library. Returns
/// the library's path. Loading the same again does nothing. Throws InputError.
const std::string& load_plugin(const std::string& path);

}  // namespace pvrdma::sim
