#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tb/design/user_design.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using OwnRtl = UserDesign;
using SlowOwnRtl = UserDesign;

const std::string kBrief = "run send_bw -s 64 -n 20 ";
const std::string kWrongIndex = R"(s/\(index_producer_o\)/()/
s/^  assign idle_o/  assign index_producer_o = '0;\n&/)";

nlohmann::json json_in(const std::string& path) { return nlohmann::json::parse(load(path)); }

TEST_F(OwnRtl, EveryReportNamesTheRtlThatRan) {
  const Finished run = sim(kBrief + "--rtl rtl --json r.json --html r.html");
  ASSERT_THAT(run, Succeeds());
  EXPECT_EQ(json_in("r.json")["slice"], "lockstep");
  const std::string name = json_in("r.json")["rtl"];
  EXPECT_THAT(name, testing::StartsWith(std::filesystem::canonical("rtl").string() + " ("));
  EXPECT_THAT(run.out, HasSubstr("RTL " + name));
  EXPECT_THAT(load("r.html"), HasSubstr("RTL " + name));

  const Finished sweep = sim("sweep write_lat -n 5 --rtl rtl --vary slice=tlm,rtl --out d");
  EXPECT_THAT(sweep.out, HasSubstr("RTL " + name)) << sweep;
  EXPECT_THAT(load("d/report.html"), HasSubstr("RTL " + name));
  EXPECT_EQ(json_in("d/results.json")["points"][0].at("rtl"), nullptr);
  EXPECT_EQ(json_in("d/results.json")["points"][1]["rtl"], name);

  EXPECT_THAT(sim(kBrief + "--slice rtl").out, HasSubstr("RTL built-in"));
  EXPECT_THAT(sim(kBrief + "--slice tlm --rtl rtl").out, Not(HasSubstr("RTL")));
}

TEST_F(OwnRtl, TheEnvironmentGivesTheDefault) {
  setenv("PVRDMA_RTL_DIR", "absent", 1);
  EXPECT_THAT(sim("verify"), Exits(2, "RTL 'absent'"));
  EXPECT_THAT(sim(kBrief + "--slice rtl"), Exits(2, "RTL 'absent'"));
  EXPECT_THAT(sim("guest --slice rtl -- true"), Exits(2, "RTL 'absent'"));
  EXPECT_THAT(sim(kBrief), Succeeds());
  EXPECT_THAT(sim(kBrief + "--rtl rtl"), Succeeds());
}

TEST_F(OwnRtl, AnOutputNeverReplacesASource) {
  const std::string source = load("rtl/pvrdma_fifo.sv");
  for (const std::string& command :
       {kBrief + "--json", std::string("verify --junit"), std::string("guest --pcap")}) {
    EXPECT_THAT(sim(command + " rtl/pvrdma_fifo.sv --rtl rtl"), Exits(2, "is an input"));
  }
  EXPECT_EQ(load("rtl/pvrdma_fifo.sv"), source);
}

TEST_F(OwnRtl, WhatCannotBeBuiltIsRefusedWithItsCause) {
  use_empty_cache();
  EXPECT_THAT(shell(R"(PATH=/nowhere "$SIM" verify --rtl rtl)"), Exits(2, "package verilator"));
  save("verilator", "#!/bin/sh\necho Verilator 4.038\n");
  EXPECT_THAT(shell(R"(chmod +x verilator && PATH=$PWD:$PATH "$SIM" verify --rtl rtl)"),
              Exits(2, "PATH leads to 'Verilator 4.038'"));
  edit_top("s/input logic clk_i,/& input logic scan_i,/");
  EXPECT_THAT(sim("verify --rtl rtl"), Exits(2, "nothing would drive the inputs scan_i"));
  edit_top("s/ output logic +fault_kind_o,//; s/\\.fault_kind_o,/.fault_kind_o(),/");
  EXPECT_THAT(sim("verify --rtl rtl"), Exits(2, "lacks the ports fault_kind_o"));
  edit_top("2s/module/module module/");
  EXPECT_THAT(sim("verify --rtl rtl"), Exits(2, "pvrdma_slice.sv:2:"));
  EXPECT_THAT(files_in("cache/pvrdma-sim/rtl"), testing::IsEmpty());
}

TEST_F(SlowOwnRtl, ABuildIsKeptUntilTheContentChanges) {
  use_empty_cache();
  const std::string sweep = "sweep send_bw -s 64 -n 20 --vary seed=1,2 --out d --rtl rtl";
  EXPECT_THAT(sim(sweep), Exits(0, "compiling the large build"));
  EXPECT_THAT(sim(sweep).out, HasSubstr("2 reused"));
  // Without the tools, only the cache can serve.
  EXPECT_THAT(shell(R"(cp -r rtl good && PATH=/nowhere "$SIM" )" + kBrief + "--rtl good"),
              Succeeds());

  edit_top(kWrongIndex);
  const Finished edited = sim(sweep);
  EXPECT_THAT(edited, Exits(1, "compiling the large build"));
  EXPECT_THAT(edited.out, HasSubstr("0 reused"));

  EXPECT_EQ(sim("sweep send_bw -s 64 -n 20 --vary rtl=good,rtl --out both").code, 1);
  EXPECT_EQ(json_in("both/results.json")["points"][0]["status"], "ok");
  EXPECT_EQ(json_in("both/results.json")["points"][1]["failure"]["kind"], "mismatch");
  EXPECT_THAT(sim("explain send_bw -s 64 -n 20 --rtl rtl"), Exits(1, "mismatch"));
}

TEST_F(SlowOwnRtl, ATreeWithAwkwardNamesIsSignedOffFromItsListAndFromItsFolder) {
  edit_top("s/^  assign idle_o = (.*);/`include \"idle.svh\"\\n  assign idle_o = `IDLE;/");
  ASSERT_THAT(shell(R"(mkdir 'my $ip' && cd 'my $ip' && mv ../rtl 'src dir' && mkdir inc types &&
                       mv src*/*_pkg.sv types &&
                       echo '`define IDLE (doorbell_idle && cq_idle)' >inc/idle.svh &&
                       { echo +incdir+inc; printf '"%s"\n' src*/*.sv types/*; } >files.f)"),
              Succeeds());
  const Finished listed = sim("verify --seeds 2 --formal --rtl 'my $ip/files.f' --junit j.xml");
  EXPECT_THAT(listed, Succeeds());
  EXPECT_THAT(listed.out, AllOf(HasSubstr("my $ip/files.f ("), HasSubstr("pass  static.synthesis"),
                                HasSubstr("pass  formal.cq_unit")));
  EXPECT_THAT(load("j.xml"), HasSubstr("my $ip/files.f ("));
  EXPECT_THAT(sim("verify --seeds 2 --rtl 'my $ip'"), Succeeds());
}

TEST_F(SlowOwnRtl, WhatYosysCannotReadIsLeftOutAndIsNoPass) {
  edit_top(R"(s/^endmodule/  assert property (@(posedge clk_i) disable iff (!rst_ni)\n)"
           R"(      work_valid_o \&\& !work_ready_i |=> work_valid_o);\n&/)");
  const Finished run = sim("verify --seeds 2 --formal --rtl rtl --junit j.xml");
  EXPECT_THAT(run, Exits(1, "left out, so this is no sign-off"));
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("pass  random.small"), HasSubstr("pass  random.large"),
                    ContainsRegex("SKIP  static.synthesis +left out: Yosys .*pvrdma_slice.sv:"),
                    HasSubstr("SKIP  formal.cq_unit"), Not(HasSubstr("pass  formal")),
                    Not(HasSubstr("FAIL"))));
  EXPECT_THAT(load("j.xml"),
              AllOf(HasSubstr(R"(failures="0")"), HasSubstr(R"(name="cq_unit"><skipped)")));
  EXPECT_THAT(sim("verify --seeds 2 --rtl rtl"), Succeeds());
}

TEST_F(SlowOwnRtl, KeepingGoingListsTheSeedsThatFailAlone) {
  edit_top(kWrongIndex);
  const Finished all = sim("verify --rtl rtl --seed 3 --seeds 3 --keep-going -j 3");
  EXPECT_EQ(all.code, 1);
  EXPECT_THAT(all.out, HasSubstr("3 of 3 seeds failed"));
  for (const std::string seed : {"3", "4", "5"}) {
    const std::string alone = sim("verify --rtl rtl --seed " + seed).out;
    const std::size_t start = alone.find("seed " + seed + ", cycle");
    ASSERT_NE(start, std::string::npos) << alone;
    EXPECT_THAT(all.out, HasSubstr(alone.substr(start, alone.find('\n', start) - start)));
  }
  const Finished first = sim("verify --rtl rtl --seed 3 --seeds 3 -j 3");
  EXPECT_THAT(first.out, AllOf(HasSubstr("seed 3, cycle"), Not(HasSubstr("seed 4"))));

  const std::size_t command = first.out.find("repeat:") + 7;
  const std::string repeat = first.out.substr(command, first.out.find('\n', command) - command);
  EXPECT_THAT(shell("cd rtl && " + repeat).out, HasSubstr("seed 3, cycle"));
}

}  // namespace
}  // namespace pvrdma::sim
