#include "sim/study/user_rtl.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "sim/report/data_files.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

std::string default_rtl() {
  const char* path = std::getenv("PVRDMA_RTL_DIR");
  return path == nullptr ? "" : path;
}

const cosim::Design& design_at(const std::string& path) {
  static std::map<std::string, cosim::Design> designs;
  if (!designs.contains(path)) designs.emplace(path, cosim::Design::read(path));
  return designs.at(path);
}

const cosim::RtlBuild& build_of(const std::string& path, cosim::RtlSize size) {
  static std::map<std::pair<std::string, cosim::RtlSize>, const cosim::RtlBuild*> builds;
  const cosim::RtlBuild*& build = builds[{path, size}];
  if (build == nullptr) {
    const auto announce = [](const std::string& news) {
      fmt::print(stderr, "pvrdma-sim: {}\n", printable(news));
    };
    build = &cosim::load_rtl(design_at(path), size, {data_folder(), cache_folder(), announce});
  }
  return *build;
}

}  // namespace pvrdma::sim
