#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "tb/cli/scratch.h"

namespace pvrdma::sim {

/// The folders that tb/compat/record has written. None of them changes once it is released.
inline const auto kReleases = ::testing::Values("schema1");

inline std::vector<std::string> lines_in(const std::string& path) {
  std::vector<std::string> lines;
  std::istringstream text(load(path));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  EXPECT_FALSE(lines.empty()) << path << " is empty or absent";
  return lines;
}

/// A test that runs in a copy of a release's folder.
class ReleaseTest : public ::testing::TestWithParam<const char*> {
 protected:
  ReleaseTest() { copy(frozen_, ".", std::filesystem::copy_options::recursive); }

  /// The path of a file as the release left it.
  std::string frozen(const std::string& name) const { return frozen_ / name; }

 private:
  Scratch scratch_;
  std::filesystem::path frozen_ =
      std::filesystem::path(PVRDMA_SOURCE_DIR) / "tb/compat" / GetParam();
};

}  // namespace pvrdma::sim
