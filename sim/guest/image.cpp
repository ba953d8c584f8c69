#include "sim/guest/image.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/core/input_error.h"
#include "posix/subprocess.h"

namespace pvrdma::sim::guest {
namespace {

std::filesystem::path recipe_of(const GuestOptions& options) {
  return options.scripts / "prepare.sh";
}

/// Named after its recipe, so that a version of this program never boots another's.
std::filesystem::path image_of(const GuestOptions& options) {
  std::ifstream file(recipe_of(options));
  if (!file) throw std::runtime_error(fmt::format("cannot read '{}'", recipe_of(options).string()));
  const std::size_t hash = std::hash<std::string>()({std::istreambuf_iterator<char>(file), {}});
  return absolute(options.cache) / fmt::format("guest-{:016x}", hash);
}

bool is_there(const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

void require_packages(const GuestOptions& options) {
  std::vector<std::string> missing;
  const auto need = [&missing](const std::string& program, const char* package) {
    if (!posix::find_program(program)) missing.emplace_back(package);
  };
  if (options.qemu == GuestOptions().qemu) need(options.qemu, "qemu-system-x86");
  need("rdma", "iproute2");
  need("ibv_devinfo", "ibverbs-utils");
  if (!is_there("/etc/libibverbs.d/vmw_pvrdma.driver")) missing.emplace_back("ibverbs-providers");
  if (!is_there(image_of(options))) {
    need("depmod", "kmod");
    need("make", "make");
    need("gcc", "gcc");
    need("xz", "xz-utils");
  }
  if (missing.empty()) return;
  throw InputError(fmt::format("guests need packages that are missing: sudo apt-get install {}",
                               fmt::join(missing, " ")));
}

std::filesystem::path prepare_image(const GuestOptions& options) {
  std::filesystem::path image = image_of(options);
  if (is_there(image)) return image;
  std::error_code error;
  create_directories(options.cache, error);
  if (error || access(options.cache.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write to the cache '{}': name another with --cache",
                                 options.cache.string()));
  }
  posix::Subprocess preparation(
      [&]() -> int { posix::exec({"/bin/bash", recipe_of(options), image}); }, SIGTERM);
  preparation.wait();
  if (preparation.exit_code() != 0) throw std::runtime_error("the guest could not be prepared");
  return image;
}

}  // namespace pvrdma::sim::guest
