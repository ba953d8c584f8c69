// Today's package under what was written for a release's.

#include "tb/cli/package.h"

#include <filesystem>
#include <fstream>

#include "tb/compat/release.h"

namespace pvrdma::sim {
namespace {

class SlowReleasedPackage : public ReleaseTest {};

TEST_P(SlowReleasedPackage, HeadersTargetsAndExamplesStillServe) {
  ASSERT_THAT(unpack_package(), Succeeds());
  for (const std::string& header : lines_in("headers.txt")) {
    EXPECT_TRUE(std::filesystem::exists("root/usr/include/pvrdma/" + header)) << header;
  }

  for (const std::filesystem::path file : files_in("embedding")) {
    std::filesystem::rename("embedding" / file, "embedding" / file.stem());
  }
  for (const std::string& target : lines_in("targets.txt")) {
    // CMake stops if there is no such target.
    std::ofstream("embedding/CMakeLists.txt", std::ios::app)
        << "get_target_property(type " << target << " TYPE)\n";
  }
  std::filesystem::remove_all("examples");
  expect_examples_to_work("embedding");
}

INSTANTIATE_TEST_SUITE_P(Compat, SlowReleasedPackage, kReleases);

}  // namespace
}  // namespace pvrdma::sim
