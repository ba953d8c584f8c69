#include <algorithm>
#include <filesystem>
#include <vector>

#include "rtl/design/inventory.h"

namespace pvrdma::cosim {

Inventory read_rtl_folder(const std::filesystem::path& folder) {
  using std::filesystem::directory_options;
  const std::filesystem::path root = canonical(folder);
  Inventory inventory{.include_path = {root}};
  std::filesystem::recursive_directory_iterator entry(
      root,
      directory_options::follow_directory_symlink | directory_options::skip_permission_denied);
  for (; entry != end(entry); ++entry) {
    const std::filesystem::path& path = entry->path();
    std::error_code dangling;
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(dangling)) {
      // A link may lead back to a folder that has been read.
      const std::filesystem::path real = canonical(path);
      if (real == root || std::ranges::count(inventory.other_folders, real) != 0) {
        entry.disable_recursion_pending();
      } else {
        inventory.other_folders.push_back(real);
      }
    } else if (path.extension() == ".sv" || path.extension() == ".v") {
      // Subfolders also hold benches and other blocks.
      inventory.sources.push_back({path, entry.depth() > 0});
    } else if (path.extension() == ".vlt") {
      inventory.waivers.push_back(path);
    }
  }
  std::ranges::sort(inventory.sources, {}, &Inventory::Source::path);
  std::ranges::sort(inventory.other_folders);
  std::ranges::sort(inventory.waivers);
  return inventory;
}

}  // namespace pvrdma::cosim
