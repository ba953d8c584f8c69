// Programs that use no adapter, and what becomes of those that go wrong.

#include <sys/socket.h>
#include <sys/un.h>

#include "tb/exec/runs.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SystemScene : public testing::TestWithParam<const char*> {};

TEST_P(SystemScene, HoldsOnLinuxAndInSimulatedTime) {
  EXPECT_THAT(shell(std::string("'" PVRDMA_SCENES "' ") + GetParam()), Succeeds());
  const Finished run = scene(GetParam());
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.err, testing::Not(HasSubstr("warning")));
}

INSTANTIATE_TEST_SUITE_P(Exec, SystemScene,
                         testing::Values("sleeps", "timers", "signals", "threads", "spins",
                                         "processes", "sockets"),
                         [](const auto& each) { return each.param; });

TEST(Exec, TheCounterRunsAtTheRateThatCpuinfoStates) {
  const double mhz = number_in(exec("-- cat /proc/cpuinfo").out, R"(cpu MHz\s*: ([\d.]+))");
  EXPECT_EQ(std::stod(scene("counts_cycles").out), 3600 * 1e6 * mhz);
}

TEST(Exec, InputOutputAndExitCodeArePassedOn) {
  const Finished run =
      shell(R"((sleep 0.3; echo in) | "$SIM" exec -- sh -c 'cat; echo oops >&2; exit 7')");
  EXPECT_THAT(run, Exits(7, "oops\n"));
  EXPECT_EQ(run.out, "in\n");
  EXPECT_THAT(exec("-- no-such-program"), Exits(127, "cannot run 'no-such-program'"));
  EXPECT_EQ(exec("--pair -- echo").out, "[0] \n[1] 10.0.0.1\n");
}

TEST(Exec, SshReachesEachNode) {
  EXPECT_EQ(exec("--nodes 3 -- sh -c 'ssh -x node2 \"uname -n; ssh 10.0.0.2 uname -n\"; "
                 "ssh node1 cat /sys/class/net/eth0/address'")
                .out,
            "node2\nnode1\n02:00:00:00:00:02\n");
  EXPECT_THAT(exec("-- ssh node2 true"), Exits(255, "no node 'node2'"));
}

TEST(Exec, RandomnessComesFromTheSeed) {
  const std::string draw = " -- sh -c 'od -N8 /dev/urandom; mktemp -u'";
  EXPECT_EQ(exec(draw).out, exec(draw).out);
  EXPECT_NE(exec(draw).out, exec("--seed 2" + draw).out);
}

TEST(Exec, ComputingIsFreeUnlessItIsCharged) {
  const Finished free = scene("computes");
  EXPECT_EQ(free.out, "0.000\n");
  EXPECT_THAT(free.err, HasSubstr("computing takes no simulated time"));
  // No processor does 10^8 dependent multiplications in 10 ms.
  const Finished charged = scene("computes", "--cpu-scale 2.5");
  EXPECT_GT(std::stod(charged.out), 2.5 * 10'000);
  EXPECT_THAT(charged.err,
              HasSubstr("2.5 times its measured CPU time, so the run will not repeat"));
}

TEST(Exec, ACrashIsNamedWithItsPlace) {
  EXPECT_THAT(scene("crashes"),
              Exits(128 + SIGSEGV, "was killed by signal 11 (Segmentation fault) at scenes+0x"));
}

TEST(Exec, ADeadlockSaysWhatEachThreadWaitsFor) {
  const Finished run = scene("deadlocks", "--json -");
  EXPECT_THAT(run, Exits(1, "deadlock"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("waits for a lock, a condition or a thread"),
                             HasSubstr("spins at scenes+0x"), HasSubstr("reads from a pipe")));
  EXPECT_EQ(nlohmann::json::parse(run.out)["failure"]["kind"], "deadlock");
  EXPECT_THAT(exec("--pair -- sleep infinity"), Exits(1, "nothing on node0 has listened"));
}

TEST(Exec, AHangEnds) {
  EXPECT_THAT(scene("naps_for_ever", "--set sim.stall_limit=50ms"), Exits(1, "wait for 50ms"));
  EXPECT_THAT(scene("polls_for_ever"), Exits(1, "polls CQ"));
  EXPECT_THAT(scene("computes_for_ever", "--compute-limit 100ms"), Exits(1, "computed for 100ms"));
  EXPECT_THAT(scene("computes_for_ever", "--timeout 500ms"), Exits(1, "--timeout"));
}

TEST(Exec, ALoopThatCountsIsWaitedForWithAWarning) {
  EXPECT_THAT(scene("counts_while_it_waits"), Exits(0, "the run may not repeat"));
}

TEST(Exec, WhatWouldBreakTimeIsRefusedByName) {
  EXPECT_THAT(scene("asks_for_io_uring"), Exits(0, "io_uring_setup of scenes was refused"));
}

TEST(Exec, SocketsStayInsideTheRun) {
  const Scratch folder;
  const posix::Descriptor outside(socket(AF_UNIX, SOCK_STREAM, 0));
  const sockaddr_un address{AF_UNIX, "outside.sock"};
  ASSERT_EQ(bind(outside.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(outside.get(), 1), 0);
  EXPECT_THAT(scene("calls_outside"), Succeeds());
  EXPECT_EQ(exec("-- ip -4 route").out,
            "10.0.0.0/8 dev eth0 proto kernel scope link src 10.0.0.1 \n");
}

TEST(Exec, NoProcessOutlivesAnInterruptedOrKilledRun) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const Scratch folder;
    // The lock is held for as long as any of them lives.
    Process run(
        "exec \"$SIM\" exec --json out.json -- flock lock sh -c \"setsid sleep infinity & "
        "sleep 1; touch ready; exec '" PVRDMA_SCENES "' computes_for_ever\" </dev/null");
    ASSERT_TRUE(eventually([] { return std::filesystem::exists("ready"); }));
    const Finished end = run.stop(signal);
    EXPECT_TRUE(eventually([] { return shell("flock -n lock true").code == 0; }));
    if (signal == SIGKILL) continue;
    EXPECT_THAT(end, Exits(1, "sleep (process"));
    EXPECT_EQ(nlohmann::json::parse(load("out.json"))["failure"]["kind"], "interrupted");
  }
}

TEST(Exec, AMissingFacilityIsNamed) {
  EXPECT_THAT(shell("unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && "
                    "exec \"$SIM\" exec -- true'"),
              Exits(1, "it needs user namespaces"));
}

TEST(Exec, BadFlagsAreRefused) {
  EXPECT_THAT(exec("--pair"), Exits(2, "nothing to run"));
  EXPECT_THAT(exec("--nodes 257 -- true"), Exits(2, "256"));
  EXPECT_THAT(exec("--nodes 1 --pair -- true"), Exits(2, "the number of nodes"));
  EXPECT_THAT(exec("--cpu-scale nan -- true"), Exits(2, "--cpu-scale: 'nan' is not a number"));
  EXPECT_THAT(sim("sweep --vary size=1,2 --out /dev/null --pair -- true"),
              Exits(2, "'size' is no parameter"));
}

}  // namespace
}  // namespace pvrdma::sim
