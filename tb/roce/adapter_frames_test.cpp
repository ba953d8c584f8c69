#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "model/core/alarm.h"
#include "sim/system/system.h"
#include "tb/roce/wireshark.h"

namespace pvrdma::roce {
namespace {

struct Side {
  explicit Side(sim::Host& host) : context(host.driver()), buffer(host.allocate(4096)) {}

  sim::Context context;
  sim::Buffer buffer;
  sim::ProtectionDomain pd{context};
  sim::MemoryRegion region{pd, buffer};
  sim::CompletionQueue cq{context, 64};
  sim::QueuePair qp{pd, cq, cq};
};

/// `layers` is what Wireshark should say of every frame: its EtherType and IPv4 checksum status.
void expect_sound_frames(const char* version, std::uint8_t gid, const char* layers) {
  Wireshark wireshark;
  sim::System system({.settings = {{"device.roce", version}}});
  system.monitor().subscribe(wireshark.capture, Monitor::kFrames);
  Side client(system.host(0));
  Side server(system.host(1));
  connect(client.qp, server.qp, {.mtu = 1024, .gid_index = gid});
  server.qp.post_recv({.sges = server.region.sge(0, 4096)});

  using enum abi::WrOpcode;
  for (const abi::WrOpcode opcode : {send_with_imm, rdma_write, rdma_read, atomic_fetch_and_add}) {
    client.qp.post_send({.opcode = opcode,
                         .sges = client.region.sge(0, opcode == atomic_fetch_and_add ? 8 : 2501),
                         .remote_address = server.buffer.address(),
                         .rkey = server.region.rkey()});
    ASSERT_EQ(client.cq.wait(now() + kSecond).value().status, abi::WcStatus::success);
  }

  std::string expected;
  for (const int opcode : {0, 1, 3, 17, 6, 7, 8, 17, 12, 13, 14, 15, 20, 18}) {
    expected += fmt::format("{},{},\n", layers, opcode);
  }
  EXPECT_EQ(wireshark.fields(
                {"eth.type", "ip.checksum.status", "infiniband.bth.opcode", "_ws.malformed"}),
            expected);
}

TEST(AdapterFrames, AreSoundRoceV1) { expect_sound_frames("v1", 0, "0x8915,"); }
TEST(AdapterFrames, AreSoundRoceV2OverIpv4) { expect_sound_frames("v2", 1, "0x0800,1"); }
TEST(AdapterFrames, AreSoundRoceV2OverIpv6) { expect_sound_frames("v2", 0, "0x86dd,"); }

}  // namespace
}  // namespace pvrdma::roce
