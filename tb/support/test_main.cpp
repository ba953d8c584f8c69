// SystemC elaborates once per process, so a run of several tests forks for each.

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <systemc>
#include <vector>

#include "posix/subprocess.h"

namespace {

// GoogleTest applies its filter only when it runs or lists, so list in silence.
std::vector<std::string> selected_tests() {
  GTEST_FLAG_SET(list_tests, true);
  testing::internal::CaptureStdout();
  [[maybe_unused]] const int listed = RUN_ALL_TESTS();
  testing::internal::GetCapturedStdout();
  GTEST_FLAG_SET(list_tests, false);

  std::vector<std::string> names;
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  for (int s = 0; s < all.total_test_suite_count(); ++s) {
    const testing::TestSuite& suite = *all.GetTestSuite(s);
    for (int t = 0; t < suite.total_test_count(); ++t) {
      const testing::TestInfo& test = *suite.GetTestInfo(t);
      if (test.should_run()) names.push_back(std::string(suite.name()) + "." + test.name());
    }
  }
  return names;
}

bool passes_in_child(const std::string& name) {
  std::cout.flush();
  pvrdma::posix::Subprocess child([&name]() -> int {
    GTEST_FLAG_SET(filter, name);
    GTEST_FLAG_SET(brief, true);
    std::exit(RUN_ALL_TESTS());
  });
  child.wait();
  return child.exit_code() == 0;
}

}  // namespace

int sc_main(int argc, char* argv[]) {
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  const std::vector<std::string> names = selected_tests();
  if (names.size() <= 1) return RUN_ALL_TESTS();

  std::size_t failed = 0;
  for (const std::string& name : names) {
    if (passes_in_child(name)) continue;
    std::cout << "FAILED: " << name << "\n";
    ++failed;
  }
  std::cout << names.size() - failed << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}

int main(int argc, char* argv[]) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
