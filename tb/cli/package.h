#pragma once

// The .deb of this build, and the embedding examples built against it.

#include <gmock/gmock.h>

#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {

inline const std::string kConfigureExamples = "cmake -G Ninja -B examples -S ";
inline const std::string kForeignPlatformSays = "SUCCESS: 'hello over RDMA'";

/// Makes the .deb in the working directory, and unpacks it into root/.
inline Finished unpack_package() {
  return shell(R"(cpack --config "${SIM%/bin/*}/CPackConfig.cmake" -B . && dpkg -x *.deb root)");
}

/// Builds the examples in `folder` against root/, and runs them.
inline void expect_examples_to_work(const std::string& folder) {
  using ::testing::HasSubstr;
  ASSERT_THAT(shell(kConfigureExamples + folder +
                    " -DCMAKE_PREFIX_PATH=$PWD/root/usr && ninja -C examples"),
              Succeeds());
  EXPECT_THAT(shell("examples/foreign_platform").out, HasSubstr(kForeignPlatformSays));
  const Finished walk = shell("examples/own_workload walk.vcd");
  EXPECT_THAT(walk, Succeeds());
  EXPECT_THAT(walk.out, HasSubstr("adds up to 5050"));
  EXPECT_THAT(shell("cat walk.vcd").out,
              ::testing::AllOf(HasSubstr("$scope module tx "), HasSubstr("$scope module rtl ")));
}

}  // namespace pvrdma::sim
