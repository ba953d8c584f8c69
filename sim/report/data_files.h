#pragma once

#include <filesystem>
#include <string>

namespace pvrdma::sim {

std::filesystem::path this_program();

/// The folder that holds the presets, examples and scripts. It is found from the program's own
/// place, so that an installation can be moved.
std::filesystem::path data_folder();
/// For a program that is not part of the installation.
void set_data_folder(std::filesystem::path folder);

/// pvrdma-sim in the user's cache folder. Empty if the environment names none.
std::filesystem::path cache_folder();

}  // namespace pvrdma::sim
