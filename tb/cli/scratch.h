#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

#include "posix/temporary.h"

namespace pvrdma::sim {

/// An empty working directory for one test, removed afterwards.
class Scratch {
 public:
  Scratch() { std::filesystem::current_path(folder_.path()); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::current_path(previous_); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  posix::TemporaryFolder folder_;
};

/// Returns the path.
inline std::string save(const std::string& path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

inline std::string load(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> names;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(folder, absent)) {
    names.insert(file.path().filename());
  }
  return names;
}

}  // namespace pvrdma::sim
