#include "sim/report/data_files.h"

#include <cstdlib>
#include <optional>
#include <utility>

namespace pvrdma::sim {
namespace {

std::optional<std::filesystem::path> given_data_folder;

}  // namespace

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path data_folder() {
  if (given_data_folder) return *given_data_folder;
  return this_program().parent_path().parent_path() / "share" / "pvrdma-sim";
}

void set_data_folder(std::filesystem::path folder) { given_data_folder = std::move(folder); }

std::filesystem::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0')
      return std::filesystem::path(value) / below / "pvrdma-sim";
  }
  return {};
}

}  // namespace pvrdma::sim
