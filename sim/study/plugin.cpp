#include "sim/study/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/policy_registry.h"
#include "posix/subprocess.h"
#include "posix/temporary.h"
#include "rtl/design/design.h"
#include "sim/report/data_files.h"
#include "sim/report/table.h"

namespace pvrdma::sim {
namespace {

namespace fs = std::filesystem;

std::string run_compiler(const fs::path& source, const std::vector<std::string>& flags,
                         posix::Stderr errors) {
  std::vector<std::string> command{"c++", "-std=c++20", "-O2", "-fPIC",
                                   "-I" + data_folder().string()};
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-x", "c++", source});
  const posix::Captured run = posix::capture(command, errors);
  if (run.succeeded) return run.out;
  if (errors == posix::Stderr::apart) return {};
  throw InputError(fmt::format("c++ cannot build it:\n{}", trimmed(run.out)));
}

/// Named by the preprocessed source, so that a change to any header counts too.
fs::path built_library(const fs::path& source) {
  if (!posix::find_program("c++"))
    throw InputError("building it needs c++; install the package g++");
  if (cache_folder().empty())
    throw InputError("its build needs a cache, and neither HOME nor XDG_CACHE_HOME is set");
  const std::string whole = run_compiler(source, {"-E", "-P"}, posix::Stderr::apart);
  fs::path library = cache_folder() / "plugins" / (cosim::digest_of({whole}) + ".so");
  if (!whole.empty() && exists(library)) return library;
  create_directories(library.parent_path());
  fmt::print(stderr, "pvrdma-sim: compiling {}\n", printable(source.string()));
  const posix::TemporaryFolder folder;
  run_compiler(source, {"-shared", "-o", folder.path() / "plugin.so"}, posix::Stderr::merged);
  // Others may be building the same, or loading it.
  fs::path partial = library;
  partial += folder.path().filename();
  copy_file(folder.path() / "plugin.so", partial);
  rename(partial, library);
  return library;
}

fs::path load_library(const fs::path& file) {
  if (!is_regular_file(file)) throw InputError("there is no such file");
  const bool is_library =
      file.extension() == ".so" || file.filename().string().find(".so.") != std::string::npos;
  fs::path library = absolute(is_library ? file : built_library(file));
  const std::size_t before = policies_added();
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw InputError(fmt::format("cannot load it: {}", dlerror()));
  check_policy_names();
  static std::set<void*> loaded;
  if (loaded.insert(handle).second && policies_added() == before)
    throw InputError(
        "it adds no policy; call add_scheduler(), add_replacement() or add_congestion_control() in "
        "it");
  return library;
}

}  // namespace

const std::string& load_plugin(const std::string& path) {
  static std::map<std::string, std::string> libraries;
  try {
    if (!libraries.contains(path)) libraries.emplace(path, load_library(fs::absolute(path)));
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("plug-in '{}': {}", path, error.what()));
  }
  return libraries.at(path);
}

}  // namespace pvrdma::sim
