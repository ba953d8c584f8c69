#include "sim/exec/trace/procfs.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace pvrdma::exec {

std::string proc_path(pid_t thread, const std::string& name) {
  return fmt::format("/proc/{}/{}", thread, name);
}

ThreadStatus status_of(pid_t thread) {
  ThreadStatus status;
  std::ifstream file(proc_path(thread, "status"));
  for (std::string line; std::getline(file, line);) {
    const std::string key = line.substr(0, line.find(':'));
    const std::string last = line.substr(line.rfind('\t') + 1);
    const auto signals = [&last] { return std::stoull(last, nullptr, 16); };
    if (key == "Name") status.name = last;
    if (key == "Tgid") status.process = std::stoi(last);
    if (key == "PPid") status.parent = std::stoi(last);
    if (key == "NSpid") status.inner_id = std::stoi(last);
    if (key == "SigPnd" || key == "ShdPnd") status.pending |= signals();
    if (key == "SigBlk") status.blocked = signals();
    if (key == "SigIgn") status.ignored = signals();
    if (key == "SigCgt") status.caught = signals();
  }
  return status;
}

std::vector<Mapping> mappings_of(pid_t thread) {
  std::vector<Mapping> mappings;
  std::ifstream file(proc_path(thread, "maps"));
  std::istringstream fields;
  for (std::string line; std::getline(file, line);) {
    Mapping& mapping = mappings.emplace_back();
    char dash = 0;
    std::string rights;
    std::string skipped;
    fields.clear();
    fields.str(line);
    fields >> std::hex >> mapping.start >> dash >> mapping.end >> rights >> mapping.offset >>
        skipped >> skipped >> std::ws;
    std::getline(fields, mapping.path);
    mapping.readable = rights.at(0) == 'r';
    mapping.writable = rights.at(1) == 'w';
    mapping.shared = rights.at(3) == 's';
  }
  return mappings;
}

std::string place_of(pid_t thread, std::uint64_t address) {
  for (const Mapping& mapping : mappings_of(thread)) {
    if (address < mapping.start || address >= mapping.end || mapping.path.empty()) continue;
    return fmt::format("{}+{:#x}", std::filesystem::path(mapping.path).filename().string(),
                       address - mapping.start + mapping.offset);
  }
  return fmt::format("{:#x}", address);
}

}  // namespace pvrdma::exec
