#include <gmock/gmock.h>

#include <csignal>
#include <sstream>
#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

TEST(LauncherInput, IsRefusedBeforeAnythingIsPrepared) {
  const Scratch scratch;
  const auto guest = [](const std::string& flags) {
    return sim("guest --cache cache " + flags + " -- true");
  };
  EXPECT_THAT(guest("--guests 17"), Exits(2, "--guests"));
  EXPECT_THAT(guest("--guests 2 --soft-roce 2"), Exits(2, "they count from 0 to 1"));
  EXPECT_THAT(guest("--set link.los=1%"), Exits(2, "link.loss"));
  EXPECT_THAT(guest("--pcap no/such/folder.pcap"), Exits(2, "no/such/folder.pcap"));
  EXPECT_THAT(guest("--vcd -"), Exits(2, "standard output"));
  EXPECT_THAT(shell("PATH=/nowhere $SIM guest --cache cache -- true"),
              Exits(2, "apt-get install qemu-system-x86"));
  EXPECT_THAT(files_in("."), testing::IsEmpty());
}

/// A run of one guest that never ends by itself.
class GuestLauncher : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([] { return load("out") == "up\n"; })) << launcher.stop(SIGINT);
    children = children_matching(".");
    ASSERT_THAT(children, testing::ContainsRegex("^[0-9]+\n[0-9]+\n$"));
  }
  void TearDown() override {
    std::istringstream ids(children);
    for (std::string id; ids >> id;) {
      const std::string status = "/proc/" + id + "/status";
      EXPECT_TRUE(eventually([&] {
        return load(status).empty() || load(status).find("zombie") != std::string::npos;
      }));
    }
  }

  static std::string children_matching(const std::string& name) {
    return shell("pgrep -P $(cat launcher) " + name).out;
  }

  Scratch scratch;
  Process launcher{
      "echo $$ >launcher; mkdir tmp; TMPDIR=$PWD/tmp exec $SIM guest --pcap out.pcap -- "
      "sh -c 'echo last words >/dev/kmsg; echo up; sleep 1000' >out </dev/null"};
  std::string children;
};

TEST_F(GuestLauncher, CtrlCStopsEverythingAndKeepsTheOutputs) {
  const Finished finished = launcher.stop(SIGINT);
  EXPECT_THAT(finished, Exits(1, "stopped by signal 2"));
  EXPECT_THAT(finished.err, HasSubstr("last words"));
  EXPECT_THAT(load("out.pcap"), testing::StartsWith("\x4d\x3c\xb2\xa1"));
  EXPECT_THAT(files_in("tmp"), testing::IsEmpty());
}

TEST_F(GuestLauncher, DeathOfQemuIsNamed) {
  kill(std::stoi(children_matching("qemu")), SIGKILL);
  EXPECT_THAT(launcher.wait(), Exits(1, "the QEMU of guest 0 was killed by signal 9"));
}

TEST_F(GuestLauncher, DeathOfTheModelIsNamed) {
  kill(std::stoi(children_matching("pvrdma")), SIGKILL);
  const Finished finished = launcher.wait();
  EXPECT_THAT(finished, Exits(1, "the model was killed by signal 9"));
  EXPECT_THAT(finished.err, HasSubstr("last words"));
}

TEST_F(GuestLauncher, NothingOutlivesAKilledLauncher) {
  EXPECT_EQ(launcher.stop(SIGKILL).code, 128 + SIGKILL);
}

TEST(GuestCommand, GetsItsArgumentsAndInputAndPassesOnItsOutputAndExitCode) {
  const Scratch scratch;
  save(
      "script",
      R"(printf '%s|' "$@"; cat; seq 100000; echo warning >/dev/stderr; touch new; sleep 1000 & exit 42)");
  const Finished finished =
      shell(R"(printf 'in\0put' | $SIM guest -- sh script "it's" '$(a) b' '' --guests)");
  EXPECT_EQ(finished.code, 42) << finished.err;
  EXPECT_TRUE(finished.out ==
              std::string("it's|$(a) b||--guests|in\0put", 28) + shell("seq 100000").out)
      << finished.out.substr(0, 200);
  EXPECT_THAT(finished.err, testing::EndsWith("warning\n"));
  EXPECT_THAT(files_in("."), testing::ElementsAre("script")) << "a guest cannot change the host";
}

TEST(GuestCommand, WithoutOneAShellReadsStandardInput) {
  const Finished finished = shell("echo 'echo $((6 * 7)) $HOSTNAME; exit 3' | $SIM guest");
  EXPECT_EQ(finished.code, 3) << finished.err;
  EXPECT_EQ(finished.out, "42 guest0\n");
}

TEST(GuestCommand, ThreeGuestsMeetThroughASwitchAndAFailureEndsTheWait) {
  const Scratch scratch;
  const Finished finished = sim(R"(guest --guests 3 --slice rtl --vcd out.vcd -- sh -c '
      busybox ping -c 1 $PVRDMA_PEER >/dev/null && echo $PVRDMA_GUEST reached $PVRDMA_PEER
      guest-barrier
      [ $PVRDMA_GUEST = 1 ] && exit 7
      guest-barrier || echo alone')");
  EXPECT_EQ(finished.code, 7) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("[2] 2 reached 10.77.0.1\n"));
  EXPECT_THAT(finished.out, HasSubstr("[0] alone\n"));
  EXPECT_THAT(load("out.vcd"), HasSubstr("$scope module rtl"));
}

TEST(GuestCommand, AMismatchOfTheRtlEndsTheRun) {
  const Finished finished = sim("guest --slice lockstep --set slice.latency_cycles=30 -- true");
  EXPECT_THAT(finished, Exits(1, "mismatch"));
  EXPECT_THAT(finished.err, HasSubstr("paired device to eth0"));
}

TEST(GuestCommand, TimesOut) {
  EXPECT_THAT(sim("guest --timeout 2s -- sleep 1000"), Exits(1, "timed out after 2 s"));
}

}  // namespace
}  // namespace pvrdma::sim
