#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const std::string kSlurmSweep = "\"$SIM\" sweep write_lat -n 5 --vary size=8,16 --slurm --out d";

/// Slurm's commands as scripts, for what one real node cannot do. Each call is noted in `calls`.
class MockSlurm : public ::testing::Test {
 protected:
  MockSlurm() {
    std::filesystem::create_directory("bin");
    mock("sbatch", "echo 4242");
    mock("squeue", "");
    mock("scancel", "");
    mock("sacct", "exit 1");
  }

  static void mock(const std::string& name, const std::string& body) {
    save("bin/" + name, "#!/bin/sh\necho " + name +
                            " \"$@\" $SQUEUE_USERS $SCANCEL_STATE $SLURM_CLUSTERS >>calls\n" +
                            body);
    std::filesystem::permissions("bin/" + name, std::filesystem::perms::owner_all);
  }
  static std::string sweep() { return "PATH=$PWD/bin:$PATH exec " + kSlurmSweep; }
  static bool was_called(const std::string& name) {
    return eventually([&name] { return load("calls").find(name) != std::string::npos; });
  }
  static void run_task(int task) {
    ASSERT_THAT(shell("SLURM_ARRAY_TASK_ID=" + std::to_string(task) + " sh d/slurm/job.sh"),
                Succeeds());
  }

  Scratch scratch_;
};

TEST_F(MockSlurm, TheJobIsWatchedAndCancelledOnItsOwnClusterWithNoFilter) {
  mock("sbatch", "echo '4242;other'");
  mock("squeue", "echo 'CLUSTER: other'; echo '4242_0|PENDING|Priority'");
  Process waiting("SQUEUE_USERS=nobody SCANCEL_STATE=RUNNING SLURM_CLUSTERS=one,other " + sweep());
  ASSERT_TRUE(was_called("squeue"));
  EXPECT_THAT(waiting.stop(SIGINT), Exits(1, "Submitted Slurm job 4242 on cluster other"));
  EXPECT_THAT(load("calls"),
              AllOf(::testing::ContainsRegex("sbatch [^\n]* one,other\n"),
                    ::testing::ContainsRegex("squeue --clusters=other [^\n]* --jobs 4242\n"),
                    HasSubstr("scancel --clusters=other 4242\n")));
}

TEST_F(MockSlurm, AResultThatShowsAfterTheJobHasEndedIsUsed) {
  mock("squeue", "echo '4242_0|COMPLETED|None'; echo '4242_1|COMPLETED|None'");
  Process waiting(sweep());
  ASSERT_TRUE(was_called("sacct"));
  run_task(0);
  std::this_thread::sleep_for(std::chrono::seconds(4));
  run_task(1);
  EXPECT_THAT(waiting.wait(), Succeeds());
}

TEST_F(MockSlurm, ASchedulerThatDoesNotAnswerIsNotAJobThatHasEnded) {
  mock("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1");
  Process waiting(sweep());
  ASSERT_TRUE(was_called("squeue"));
  run_task(0);
  run_task(1);
  EXPECT_THAT(waiting.wait(), Exits(0, "squeue failed: Unable to contact"));
}

TEST_F(MockSlurm, AccountingGivesTheReasonThatSqueueHasForgotten) {
  mock("squeue", "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1");
  mock("sacct", "echo '4242_0|OUT_OF_MEMORY'; echo '4242_[1-3%2]|CANCELLED by 0'");
  EXPECT_THAT(shell(sweep()),
              AllOf(Exits(1, "Slurm task 4242_0 ended as OUT_OF_MEMORY; see d/slurm/0.log"),
                    Exits(1, "Slurm task 4242_1 ended as CANCELLED by 0")));
  EXPECT_THAT(json_file("d/results.json")["points"][0]["failure"]["message"].get<std::string>(),
              HasSubstr("OUT_OF_MEMORY"));
}

Finished beside_slurm(const std::string& script) {
  save("script.sh", script);
  return shell("\"$SOURCE\"/tb/cli/with_slurm.sh sh script.sh");
}

TEST(SlowSlurm, WaitsForAQueuedJobWhateverTheFiltersSay) {
  const Scratch scratch;
  // Longer than a sweep would wait for the results of a job that it took for ended.
  EXPECT_THAT(beside_slurm("scontrol update PartitionName=test State=DOWN\n"
                           "(sleep 80; scontrol update PartitionName=test State=UP) &\n"
                           "SQUEUE_PARTITION=other SQUEUE_NAMES=other SQUEUE_STATES=RUNNING " +
                           kSlurmSweep),
              Succeeds());
}

TEST(SlowSlurm, SaysWhyATaskWasKilled) {
  const Scratch scratch;
  const Finished finished = beside_slurm(
      "(until [ -e d/slurm/0.log ] && [ -e d/slurm/1.log ]; do sleep 1; done; scancel 1_0) &\n"
      "SBATCH_TIMELIMIT=1 \"$SIM\" sweep write_lat -n 1000000000 --vary seed=1,2 --slurm --out d");
  EXPECT_THAT(finished, AllOf(Exits(1, "Slurm task 1_0 ended as CANCELLED"),
                              Exits(1, "Slurm task 1_1 ended as TIMEOUT")));
  EXPECT_THAT(load("d/slurm/1.log"), HasSubstr("Slurm stopped this task"));
}

}  // namespace
}  // namespace pvrdma::sim
