#include "sim/report/output_file.h"

#include <gmock/gmock.h>

#include "tb/cli/scratch.h"

namespace pvrdma::sim {
namespace {

TEST(OutputFile, LeavesNothingUnlessCommitted) {
  const Scratch scratch;
  save("out", "old");
  {
    OutputFile file("out");
    save(file.temp_path(), "half");
    EXPECT_THAT(files_in("."), ::testing::ElementsAre("out"));
    file.stage();
  }
  EXPECT_THAT(files_in("."), ::testing::ElementsAre("out"));
  EXPECT_EQ(load("out"), "old");
}

TEST(OutputFile, KeepsALinkAndThePermissionsOfItsTarget) {
  const Scratch scratch;
  const auto mode = std::filesystem::perms(0640);
  std::filesystem::permissions(save("target", "old"), mode);
  std::filesystem::create_symlink("target", "link");
  OutputFile("link").write("new");
  EXPECT_TRUE(std::filesystem::is_symlink("link"));
  EXPECT_EQ(load("target"), "new");
  EXPECT_EQ(std::filesystem::status("target").permissions(), mode);
}

}  // namespace
}  // namespace pvrdma::sim
