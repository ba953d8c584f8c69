#include <gmock/gmock.h>

#include <cstdint>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include "rtl/verify/in_order.h"
#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

TEST(InOrder, ResultsKeepTheirOrderWhenALaterOneEndsFirst) {
  std::promise<void> third_began;
  std::vector<std::uint64_t> taken;
  cosim::run_in_order(
      1000, 2,
      [&third_began](std::uint64_t i) {
        if (i == 0) third_began.get_future().wait();
        if (i == 2) third_began.set_value();
        return 10 * i;
      },
      [&taken](std::uint64_t i, std::uint64_t result) {
        taken.push_back(result);
        return i < 3;
      });
  EXPECT_THAT(taken, testing::ElementsAre(0, 10, 20, 30));
}

TEST(InOrder, AnExceptionStopsEveryThreadAndReachesTheCaller) {
  const auto work = [](std::uint64_t i) { return i == 5 ? throw std::range_error("five") : i; };
  EXPECT_THROW(cosim::run_in_order(UINT64_MAX, 3, work, [](auto, auto) { return true; }),
               std::range_error);
}

TEST(Seeds, GiveTheSameOnAnyNumberOfThreads) {
  const Scratch scratch;
  const Finished serial = sim("verify --seeds 4 -j 1 --coverage-dir serial");
  ASSERT_THAT(serial, Succeeds());
  EXPECT_EQ(sim("verify --seeds 4 -j 4 --coverage-dir parallel").out, serial.out);
  EXPECT_THAT(files_in("serial"), testing::Contains("small-seed-4.dat"));
  EXPECT_THAT(shell("diff -r serial parallel"), Succeeds());
}

TEST(Seeds, LeaveCoverageThatVerilatorMergesToWhatIsReported) {
  const Scratch scratch;
  ASSERT_THAT(sim("verify --seed 1 --coverage-dir c"), Succeeds());
  ASSERT_THAT(sim("verify --seed 2 --seeds 2 --coverage-dir c"), Succeeds());
  ASSERT_THAT(shell("verilator_coverage --write merged.dat c/small-*.dat"), Succeeds());
  const Finished toggles = shell(R"(awk '/v_toggle/ { all++; hit += $NF > 0 }
                                         END { printf "%d of %d", hit, all }' merged.dat)");
  EXPECT_THAT(sim("verify --seeds 3 --coverage").out,
              testing::ContainsRegex("coverage.toggles +" + toggles.out + " "));
  EXPECT_THAT(shell("grep -a v_user merged.dat | grep -a doorbell.send").out,
              testing::ContainsRegex("' [1-9]"));
}

}  // namespace
}  // namespace pvrdma::sim
