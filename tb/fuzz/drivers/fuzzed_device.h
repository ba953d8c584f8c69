#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/abi/commands.h"
#include "model/abi/registers.h"
#include "tb/fuzz/drivers/bare_host.h"

namespace pvrdma::fuzz {

/// An adapter with a set of valid objects, which the fuzzer's edits start from.
///
/// QPs 2 and 3 are connected through loopback, 4 to a peer on the wire, and 5 to itself with an
/// SRQ; 6 is UD. All but 5 are the kernel's. Region 1 is a user region, 2 DMA and 3 fast.
class FuzzedDevice {
 public:
  static constexpr std::uint32_t kFirstQp = 2;
  static constexpr std::uint32_t kQps = 5;
  static constexpr std::uint32_t kDepth = 8;
  static constexpr std::uint32_t kSendStride = 128;
  static constexpr std::uint32_t kRecvStride = 64;
  static constexpr std::uint64_t kRegionStart = 0x7000'0000;
  static constexpr abi::Gid kOwnGid{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, 1};
  static constexpr abi::Gid kPeerGid{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, 2};

  FuzzedDevice();
  void set_up();
  void write_register(abi::Register offset, std::uint32_t value);
  void run_command(std::span<const std::uint8_t> request);

  BareHost host;
  std::vector<std::vector<std::uint8_t>> commands;  ///< Those of the set-up.
  std::array<std::uint64_t, kQps> qp_pages{};       ///< The header page; the two rings follow.
  std::uint64_t srq_page = 0;
  std::uint64_t region_directory = 0;
  std::array<std::uint32_t, 4> keys{};  ///< Of regions 1 to 3, and of the user context's.

 private:
  std::uint64_t take_pages(std::uint32_t count);
  /// Of `count` new pages.
  std::uint64_t make_directory(std::uint32_t count);
  template <typename Request>
  void create(abi::Command code, Request request);
  void create_qp(std::uint32_t index);

  std::uint64_t next_page_ = 0;
};

}  // namespace pvrdma::fuzz
