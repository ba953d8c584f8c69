#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "model/core/input_error.h"
#include "rtl/design/design.h"
#include "tb/cli/scratch.h"

namespace pvrdma::cosim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Reading : public testing::Test {
 protected:
  static void put(const std::filesystem::path& path, const std::string& text) {
    create_directories(absolute(path).parent_path());
    sim::save(path, text);
  }

  static std::string top(const std::string& body = "") {
    return "module pvrdma_slice;\n" + body + "\nendmodule\n";
  }

  static std::vector<std::string> arguments(const std::string& path) {
    return Design::read(path).arguments;
  }

  static std::string refusal(const std::string& path) {
    try {
      Design::read(path);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  sim::Scratch scratch_;
};

TEST_F(Reading, PackagesComeBeforeWhatUsesThemWhateverTheirNames) {
  put("d/top.sv", top("import a_pkg::*;"));
  put("d/a_pkg.sv", "package a_pkg; `include \"uses.svh\" endpackage");
  put("d/uses.svh", "localparam W = types :: W;");
  put("d/z.sv", "package automatic types; // a_pkg::x\n /* a_pkg::y */ endpackage");
  EXPECT_THAT(arguments("d"), ElementsAre("-I.", "z.sv", "a_pkg.sv", "top.sv"));
  put("d/files.f", "top.sv a_pkg.sv z.sv");
  EXPECT_THAT(arguments("d/files.f"), ElementsAre("-I.", "z.sv", "a_pkg.sv", "top.sv"));
}

TEST_F(Reading, SubfoldersGiveWhatIsUsedAndWhatBindsItself) {
  put("d/src/top.sv", top("`include \"common/defs.svh\"\n fifo f();"));
  put("d/include/common/defs.svh", "`define W 1");
  put("d/src/macros.sv", "`define X 1");
  put("d/lib/fifo.v", "module fifo; ram r(); endmodule");
  put("d/lib/ram.v", "module ram; endmodule");
  put("d/sva/rules.sv", "module rules; endmodule bind fifo rules r();");
  put("d/tb/bench.sv", "module bench; `include \"test.sv\"\n pvrdma_slice dut(); endmodule");
  put("d/tb/test.sv", "class test; virtual interface fifo bus; endclass");
  put("d/.backup/top.sv", top());
  std::filesystem::create_directory_symlink("..", "d/lib/up");
  EXPECT_THAT(arguments("d"), ElementsAre("-Iinclude", "src/macros.sv", "sva/rules.sv",
                                          "src/top.sv", "lib/fifo.v", "lib/ram.v"));
}

TEST_F(Reading, ANameInTwoFilesIsRefusedUnlessOneIsAtTheTop) {
  put("d/new/top.sv", top("wire a;"));
  put("d/old/top.sv", top("wire b;"));
  EXPECT_THAT(refusal("d"), AllOf(HasSubstr("new/top.sv"), HasSubstr("old/top.sv")));
  put("d/top.sv", top("`include \"defs.svh\""));
  EXPECT_THAT(arguments("d"), ElementsAre("top.sv"));
  put("d/new/defs.svh", "");
  put("d/old/defs.svh", "");
  EXPECT_THAT(refusal("d"), AllOf(HasSubstr("new/defs.svh"), HasSubstr("old/defs.svh")));
}

TEST_F(Reading, AListTakesVerilatorsSyntax) {
  put("p/my rtl/top.sv", top("`include \"defs.svh\"\n fifo f(); ram r();"));
  put("p/a/defs.svh", "first");
  put("p/b/defs.svh", "second");
  put("p/cells/fifo.vlib", "module fifo; endmodule");
  put("p/cells/unused.vlib", "module unused; endmodule");
  put("p/ip/ram.v", "module ram; endmodule");
  put("p/ip/ip.f", "-v ram.v -F ../files.f");
  put("p/waive.vlt", "`verilator_config");
  setenv("PVRDMA_TEST_ROOT", std::filesystem::absolute("p").c_str(), 1);
  put("p/files.f",
      "\xEF\xBB\xBF// The slice\r\n# of the adapter\r\n/* -y\r\nnone */ -sv --top-module "
      "pvrdma_slice\r\n+incdir+a+$(PVRDMA_TEST_ROOT)/b +define+A+B=2 -DC \\\r\n-Wno-WIDTH\t"
      "--timescale 1ns/1ps waive.vlt\r\n-y cells +libext+.vlib -F ip/ip.f\r\n"
      "\"${PVRDMA_TEST_ROOT}//my rtl/top.sv\" // the top\r\nmy\\ rtl/top.sv");
  const Design design = Design::read("p/files.f");
  EXPECT_THAT(design.arguments, ElementsAre("-Ia", "-DA", "-DB=2", "-DC", "my_rtl/top.sv",
                                            "cells/fifo.vlib", "ip/ram.v"));
  EXPECT_THAT(design.verilator_options,
              ElementsAre("-Wno-WIDTH", "--timescale", "1ns/1ps", testing::EndsWith("waive.vlt")));
  EXPECT_EQ(design.texts.at("a/defs.svh"), "first");
}

TEST_F(Reading, AListCountsFromHereOrFromItselfButNeverGuesses) {
  put("sim/files.f", "rtl/top.sv");
  put("rtl/top.sv", top("// here"));
  EXPECT_THAT(Design::read("sim/files.f").texts.at("top.sv"), HasSubstr("here"));
  put("sim/rtl/top.sv", top("// beside"));
  EXPECT_THAT(refusal("sim/files.f"), HasSubstr("files.f:1: 'rtl/top.sv' is both"));
  std::filesystem::remove_all("rtl");
  EXPECT_THAT(Design::read("sim/files.f").texts.at("top.sv"), HasSubstr("beside"));
}

TEST_F(Reading, BadInputNamesItsPlaceAndItsCause) {
  put("top.sv", top());
  put("dpi.cpp", "");
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"absent.sv", "there is no file 'absent.sv'"},
           {"+incdir+absent", "there is no folder 'absent'"},
           {"$PVRDMA_TEST_UNSET/a.sv", "the environment variable PVRDMA_TEST_UNSET is not set"},
           {"--Mdir out", "the option '--Mdir' is not taken"},
           {"-GNumQps=4", "the option '-GNumQps=4' is not taken"},
           {"--top-module bench", "the top module must be pvrdma_slice"},
           {"dpi.cpp", "'dpi.cpp' is not RTL"},
           {"-f", "-f needs a value"},
           {"/* a.sv", "the closing '*/' is missing"},
           {"\"a.sv", "a quotation mark is not closed"}}) {
    put("files.f", "top.sv\n" + line);
    EXPECT_THAT(refusal("files.f"), HasSubstr("files.f:2: " + cause));
  }
  put("files.f", "// nothing");
  EXPECT_THAT(refusal("files.f"), HasSubstr("no source declares the module pvrdma_slice"));
  EXPECT_THAT(refusal("top.sv"), HasSubstr("name its folder"));
  EXPECT_THAT(refusal("absent"), HasSubstr("no such folder or file list"));
}

TEST_F(Reading, TheDigestFollowsContentAndNotPlace) {
  for (const std::string folder : {"one", "two"}) {
    put(folder + "/top.sv", top("`include \"defs.svh\""));
    put(folder + "/include/defs.svh", "`define W 1");
  }
  put("two/tb/bench.sv", "module bench; endmodule");
  const std::string digest = Design::read("one").digest();
  EXPECT_EQ(Design::read("two").digest(), digest);
  put("one/files.f", "+incdir+include top.sv");
  EXPECT_EQ(Design::read("one/files.f").digest(), digest);

  put("one/files.f", "+incdir+include +define+FAST top.sv");
  EXPECT_NE(Design::read("one/files.f").digest(), digest);
  put("two/include/defs.svh", "`define W 2");
  EXPECT_NE(Design::read("two").digest(), digest);
}

}  // namespace
}  // namespace pvrdma::cosim
