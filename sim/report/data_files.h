#pragma once

#include <filesystem>
#include <string>

namespace pvrdma::sim {

/// The folder that holds presets/, examples/, page/ and guest/. It is found from the program's own
/// place, so that an installation can be moved.
std::filesystem::path data_folder();

/// Throws std::runtime_error, naming the file.
std::string read_whole_file(const std::filesystem::path& path);

}  // namespace pvrdma::sim
