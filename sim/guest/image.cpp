#include "sim/guest/image.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "sim/guest/child.h"

namespace pvrdma::sim {
namespace {

void require_packages(const GuestOptions& options, bool to_prepare) {
  std::vector<std::string> missing;
  const auto need = [&missing](const std::string& program, const char* package) {
    if (!find_program(program)) missing.emplace_back(package);
  };
  if (options.qemu == GuestOptions().qemu) need(options.qemu, "qemu-system-x86");
  need("rdma", "iproute2");
  if (!std::filesystem::exists("/etc/libibverbs.d/vmw_pvrdma.driver")) {
    missing.emplace_back("ibverbs-providers");
  }
  if (to_prepare) {
    need("depmod", "kmod");
    need("make", "make");
    need("gcc", "gcc");
    need("xz", "xz-utils");
  }
  if (missing.empty()) return;
  throw InputError(fmt::format("guests need packages that are missing: sudo apt-get install {}",
                               fmt::join(missing, " ")));
}

}  // namespace

std::filesystem::path default_guest_cache() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", ".cache"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0')
      return std::filesystem::path(value) / below / "pvrdma-sim";
  }
  throw InputError("neither HOME nor XDG_CACHE_HOME is set: name a folder with --cache");
}

std::filesystem::path prepare_image(const GuestOptions& options) {
  const std::filesystem::path script = options.scripts / "prepare.sh";
  std::ifstream file(script);
  if (!file) throw std::runtime_error(fmt::format("cannot read '{}'", script.string()));
  // Named after its recipe, so that a version of this program never boots another's.
  const std::size_t recipe = std::hash<std::string>()({std::istreambuf_iterator<char>(file), {}});
  auto image = absolute(options.cache) / fmt::format("guest-{:016x}", recipe);

  std::error_code error;
  const bool prepared = exists(image, error);
  require_packages(options, !prepared);
  if (prepared) return image;
  create_directories(options.cache, error);
  if (error || access(options.cache.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write to the cache '{}': name another with --cache",
                                 options.cache.string()));
  }
  Child preparation([&]() -> int { become({"/bin/bash", script, image}); }, SIGTERM);
  preparation.wait();
  if (preparation.exit_code() != 0) throw std::runtime_error("the guest could not be prepared");
  return image;
}

}  // namespace pvrdma::sim
