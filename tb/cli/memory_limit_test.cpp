#include "tb/cli/json_output.h"

// AddressSanitizer reserves terabytes of address space, so it cannot run under a limit.
#ifndef __SANITIZE_ADDRESS__

namespace pvrdma::sim {
namespace {

std::string all_to_all(int nodes) {
  const std::string range = "'0.." + std::to_string(nodes - 1) + "'";
  return save("all.toml", "schema = 1\nnodes = " + std::to_string(nodes) +
                              "\nparams.switch.hops = 1\n[[flow]]\nsrc = " + range +
                              "\ndst = " + range + "\nop = 'write'\nsize = '4KiB'\ncount = 10\n");
}

Finished within_mebibytes(int limit, const std::string& arguments) {
  return shell("ulimit -v " + std::to_string(limit * 1024) + "; exec \"$SIM\" " + arguments);
}

TEST(SlowAddressSpaceLimit, ASweepNeedsRoomForOnePointOnly) {
  const Scratch scratch;
  ASSERT_THAT(
      within_mebibytes(250, "sweep " + all_to_all(20) + " --vary seed=$(seq -s, 12) --out d"),
      Succeeds());
  EXPECT_EQ(std::ranges::count(load("d/results.csv"), '\n'), 1 + 12 * 20 * 19);
}

TEST(AddressSpaceLimit, RunningOutIsNamed) {
  const Scratch scratch;
  const std::string workload = "write_bw -s 64 -n 5 --set device.max_qp=65535 ";
  EXPECT_THAT(within_mebibytes(120, "run " + workload + "-q 60000"),
              Exits(1, "memory_limit: the simulation needed more memory than"));
  EXPECT_THAT(within_mebibytes(120, "sweep " + workload + "--vary qps=60000,1 --out d"),
              Exits(1, "qps=60000: memory_limit"));
  EXPECT_EQ(json_file("d/results.json")["points"][1]["status"], "ok");

  // The same in the command's own process, here for a stored result that is far too large.
  for (const std::string& name : files_in("d/points")) {
    std::filesystem::resize_file("d/points/" + name, 1 << 30);
  }
  EXPECT_THAT(within_mebibytes(120, "sweep " + workload + "--vary qps=60000,1 --out d"),
              Exits(1, "out of memory; raise"));
}

}  // namespace
}  // namespace pvrdma::sim

#endif
