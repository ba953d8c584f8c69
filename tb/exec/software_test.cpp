// Debian's own RDMA and MPI software.

#include "tb/exec/runs.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

class SlowPerftest : public testing::TestWithParam<std::string> {};

TEST_P(SlowPerftest, PrintsWhatRunDoesAndFollowsTheCable) {
  const std::string& verb = GetParam();
  using Sizes = std::vector<std::string>;
  for (const std::string& size :
       verb == "atomic" ? Sizes{""} : Sizes{" -s 64", " -s 4096", " -s 65536"}) {
    for (const std::string& test : {verb + "_lat -n 100" + size, verb + "_bw -n 1000" + size}) {
      const double modelled = modelled_figure(test);
      EXPECT_NEAR(perftest_figure("", "ib_" + test), modelled, 0.03 * modelled) << test;
    }
  }
  // A ping-pong prints half of a round trip.
  const std::string test = "ib_" + verb + "_lat -n 20";
  EXPECT_NEAR(
      perftest_figure("--set link.delay=6us", test) - perftest_figure("--set link.delay=1us", test),
      verb == "send" || verb == "write" ? 5 : 10, 0.015);
}

INSTANTIATE_TEST_SUITE_P(Exec, SlowPerftest, testing::Values("send", "write", "read", "atomic"),
                         [](const auto& each) { return each.param; });

TEST(SlowExec, DebiansProgramsPass) {
  for (const auto& [command, sign] : std::vector<std::pair<std::string, std::string>>{
           {"--pair -- ibv_rc_pingpong -g 1 -c -e -n 100", "100 iters"},
           {"--pair -- ibv_ud_pingpong -g 1 -c -n 100", "100 iters"},
           {"--pair -- ibv_ud_pingpong -g 0 -n 100", "100 iters"},
           {"--pair -- ibv_srq_pingpong -g 1 -c -n 100", "100 iters"},
           {"-- sh -c 'rping -s -V -C 9 & sleep 0.1; ssh node1 rping -c -a node0 -Vv -C 9 && wait "
            "$!'",
            "rdma-ping-8"},
           {"--pair -- ib_write_bw -R -F -n 200", "[1]  65536"},
           {"--pair -- ib_send_bw -R -F -c UD -n 200", "[1]  4096"},
           {"--pair -- fi_pingpong -p verbs -e msg -c -I 10 -S 4096", "=10"},
           {"--pair -- fi_pingpong -p verbs -e rdm -c -I 10 -S 4096", "=10"},
           {"--pair -- fi_pingpong -p verbs -e dgram -I 10 -S 64", "=10"},
           {"--pair -- ucx_perftest -t tag_lat -n 100 -w 10", "Final:"},
           {"--pair -- ucx_perftest -t ucp_put_lat -n 100 -w 10", "Final:"}}) {
    const Finished run = exec(command);
    EXPECT_THAT(run, Exits(0, "Where the time went")) << command;
    EXPECT_THAT(run.out, HasSubstr(sign)) << command;
  }
}

void compile_mpi(const std::string& mpi, const std::string& source) {
  ASSERT_THAT(shell("mpicc." + mpi + " -Wall -Werror -O2 \"$SOURCE/" + source + "\" -o program"),
              Succeeds());
}

class SlowMpi : public testing::TestWithParam<std::string> {};

TEST_P(SlowMpi, AnAllreduceOnEightNodesIsRight) {
  const Scratch folder;
  compile_mpi(GetParam(), "sim/examples/programs/allreduce.c");
  for (const std::string flags : {"", "--set link.loss=1% --slice lockstep"}) {
    const Finished run =
        exec("--nodes 8 --json r.json " + flags + " -- mpiexec." + GetParam() + " -n 8 ./program");
    ASSERT_THAT(run, Succeeds());
    EXPECT_THAT(run.out, testing::AllOf(HasSubstr("8 ranks"), HasSubstr("\n0 wrong values")));
    std::set<int> senders;
    const auto report = nlohmann::json::parse(load("r.json"));
    for (const auto& result : report["results"]) senders.insert(result["src"].get<int>());
    EXPECT_EQ(senders.size(), 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Exec, SlowMpi, testing::Values("mpich", "openmpi"),
                         [](const auto& each) { return each.param; });

TEST(SlowExec, AnAlltoallIsSlowerWhenOversubscribed) {
  const Scratch folder;
  compile_mpi("mpich", "tb/exec/alltoall.c");
  const auto time_on = [](const std::string& fabric) {
    return std::stod(exec("--nodes 8 " + fabric + " -- mpiexec.mpich -n 8 ./program").out);
  };
  // The one uplink of a leaf carries 16 messages, where a host's cable carries 7.
  const double message_us = 8.0 * 131072 / 100e3;
  const double star = time_on("");
  EXPECT_GT(star, 7 * message_us);
  EXPECT_GT(time_on("--set fabric.topology=leaf_spine --set fabric.leaves=2 --set fabric.spines=1"),
            std::max(16 * message_us, 1.1 * star));
}

TEST(SlowExec, RunsRepeatOnALoadedMachine) {
  const Scratch folder;
  compile_mpi("mpich", "sim/examples/programs/allreduce.c");
  ASSERT_THAT(shell("mv program mpich"), Succeeds());
  compile_mpi("openmpi", "sim/examples/programs/allreduce.c");
  const Process load_on_the_machine("exec sha1sum /dev/zero");
  for (const std::string command :
       {"--pair -- ib_write_lat -x 1 -F -n 50", "--nodes 3 -- mpiexec.mpich -n 3 ./mpich 8192",
        "--nodes 3 -- mpiexec.openmpi -n 3 ./program 8192"}) {
    std::set<std::string> different;
    for (int repeat = 0; repeat < 4; ++repeat) {
      const Finished run = exec("--pcap r.pcap --json r.json " + command);
      ASSERT_THAT(run, Succeeds());
      different.insert(run.out + run.err + load("r.pcap") + load("r.json"));
    }
    EXPECT_EQ(different.size(), 1) << command;
  }
}

TEST(SlowExec, RdmaCoresSuiteGivesWhatItDoesInAGuest) {
  const Finished run = exec("-- /usr/bin/python3 \"$SOURCE/tb/guest/rdma_core_suite.py\"");
  EXPECT_EQ(run.out,
            "failed test_create_raw_qp_ex_with_illegal_caps_max_recv_wr\n"
            "failed test_create_raw_qp_ex_with_illegal_caps_max_send_wr\n"
            "failed test_query_rc_qp\nfailed test_query_ud_qp\nskipped 114\npassed 52\n");
}

}  // namespace
}  // namespace pvrdma::sim
