#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pvrdma::sim::guest {

struct GuestOptions {
  static constexpr std::uint32_t kMostGuests = 16;

  std::uint64_t guests = 1;
  std::set<std::uint64_t> soft_roce;  ///< The guests that have no adapter.
  std::uint64_t path_mtu = 4096;      ///< What rdma_cm and Soft-RoCE are to use.
  std::vector<std::string> command;   ///< Empty for a shell.
  std::string qemu = "qemu-system-x86_64";
  std::filesystem::path cache;
  std::filesystem::path scripts;  ///< The folder with the contents of sim/guest/scripts.
  std::optional<std::chrono::milliseconds> timeout;
};

}  // namespace pvrdma::sim::guest
