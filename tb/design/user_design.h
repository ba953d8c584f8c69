#pragma once

// The released RTL as a user's design, in the working directory.

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {

class UserDesign : public testing::Test {
 protected:
  void SetUp() override {
    // The tests share their builds, and leave the user's cache alone.
    setenv("XDG_CACHE_HOME", PVRDMA_SIM_BINARY "-test-cache", 1);
    unsetenv("PVRDMA_RTL_DIR");
    ASSERT_THAT(shell(R"(cp -r "$SOURCE/tb/slice/released" rtl)"), Succeeds());
  }

  static void use_empty_cache() {
    setenv("XDG_CACHE_HOME", std::filesystem::absolute("cache").c_str(), 1);
  }

  static void apply_patch(const std::string& name) {
    ASSERT_THAT(shell(R"(patch -d rtl -p1 <"$SOURCE/tb/slice/patches/)" + name + ".patch\""),
                Succeeds());
  }

  /// Applies a sed script to the top module.
  static void edit_top(const std::string& script) {
    const std::string before = load("rtl/pvrdma_slice.sv");
    ASSERT_THAT(shell("sed -i -E -f " + save("edit.sed", script) + " rtl/pvrdma_slice.sv"),
                Succeeds());
    ASSERT_NE(load("rtl/pvrdma_slice.sv"), before);
  }

 private:
  Scratch scratch_;
};

}  // namespace pvrdma::sim
