#include <regex>

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

/// Runs the program on a terminal until its bar shows `note` with a percentage from 1 to 99.
bool shows_part_done(const std::string& arguments, const std::string& note) {
  const std::regex bar("\\] +[1-9][0-9]?%  " + note);
  save("run.sh", "\"$SIM\" " + arguments + "\necho ENDED\n");
  Process terminal("exec script --quiet --flush --command 'sh run.sh' screen </dev/null");
  eventually([&bar] {
    const std::string screen = load("screen");
    return std::regex_search(screen, bar) || screen.find("ENDED") != std::string::npos;
  });
  terminal.stop(SIGKILL);
  return std::regex_search(load("screen"), bar);
}

TEST(Progress, MovesDuringTheFirstPointOfASweep) {
  const Scratch scratch;
  EXPECT_TRUE(shows_part_done("sweep write_lat -n 2000000 --vary seed=1 --out d", "0 of 1 done"))
      << load("screen");
}

TEST(Progress, MovesDuringTheFirstRunOfExplain) {
  const Scratch scratch;
  EXPECT_TRUE(shows_part_done("explain write_lat -n 2000000", "the unchanged run"))
      << load("screen");
}

TEST(Progress, MovesWhileALongTraceIsChecked) {
  const Scratch scratch;
  std::string trace = "time,src,dst,op,size\n";
  for (int row = 0; row < 1'000'000; ++row) trace += "1us,0,1,write,64\n";
  save("long.csv", trace);
  save("s.toml", "schema = 1\n[[trace]]\nfile = 'long.csv'\n");
  EXPECT_TRUE(shows_part_done("run s.toml", "checking long.csv")) << load("screen");
}

}  // namespace
}  // namespace pvrdma::sim
