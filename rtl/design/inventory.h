#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace pvrdma::cosim {

/// What a folder or a file list offers. Its paths are absolute.
struct Inventory {
  struct Source {
    std::filesystem::path path;
    bool library = false;  ///< Compiled only if something uses what it declares.
  };

  bool ordered = false;  ///< The user chose the order of the sources.
  std::vector<Source> sources;
  std::vector<std::filesystem::path> include_path;
  /// Searched after the include path. They have no order, so a header must be in only one.
  std::vector<std::filesystem::path> other_folders;
  std::vector<std::string> defines;  ///< NAME or NAME=VALUE.
  std::vector<std::string> verilator_options;
  std::vector<std::filesystem::path> waivers;  ///< Verilator's *.vlt.
  std::vector<std::filesystem::path> lists;
};

/// These throw InputError.
Inventory read_rtl_folder(const std::filesystem::path& folder);
/// A Verilator -f file, and those that it names.
Inventory read_file_list(const std::filesystem::path& list);

}  // namespace pvrdma::cosim
