#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rtl/design/inventory.h"

namespace pvrdma::cosim {

/// The part of an inventory that makes up pvrdma_slice. Its paths are absolute.
struct Selection {
  std::vector<std::filesystem::path> sources;  ///< Each after the packages that it uses.
  std::vector<std::filesystem::path> include_path;
  std::map<std::filesystem::path, std::string> texts;  ///< Of the sources and what they include.
  std::set<std::string> units;
};

/// Throws InputError if there is no pvrdma_slice, or if a name could mean two files.
Selection select_sources(const Inventory& inventory);

}  // namespace pvrdma::cosim
