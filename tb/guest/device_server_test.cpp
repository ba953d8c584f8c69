// Plays QEMU's side of both protocols, byte by byte, against the real adapter.

#include "sim/guest/device_server.h"

#include <gmock/gmock.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/abi/commands.h"
#include "model/abi/shared_region.h"
#include "model/adapter_params.h"
#include "posix/temporary.h"
#include "sim/guest/host_bridge.h"
#include "sim/guest/listener.h"
#include "sim/guest/pacer.h"
#include "sim/guest/shared_port.h"

namespace pvrdma::sim::guest {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t kRam = 0x1000000;
constexpr std::uint32_t kRamSize = 0x10000;
constexpr std::uint32_t kBar0 = 0xE0000000;
constexpr std::uint32_t kBar1 = 0xE0010000;
constexpr std::uint32_t kQueryPkeyAck = 0x80000001;

class FakeQemu : public testing::Test {
 protected:
  FakeQemu() {
    posix::checked(ftruncate(ram.get(), kRamSize), "size the RAM");
    sc_core::sc_start(1, sc_core::SC_NS);
  }

  void send(const Words& words, int descriptor = -1) const {
    iovec bytes{const_cast<std::uint32_t*>(words.data()), 4 * words.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &bytes, .msg_iovlen = 1};
    if (descriptor >= 0) {
      message.msg_control = control.data();
      message.msg_controllen = control.size();
      *CMSG_FIRSTHDR(&message) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &descriptor, sizeof descriptor);
    }
    posix::checked(static_cast<int>(sendmsg(socket.get(), &message, 0)), "send");
  }

  /// Lets the server work, and returns all that it has answered.
  Words replies() const {
    for (int turn = 0; turn < 8; ++turn) {
      Poller poller;
      server->watch(poller);
      poller.wait(std::chrono::seconds(0));
      poller.dispatch();
      Pacer(1).run_hardware();
    }
    Words words(256);
    words.resize(std::max<ssize_t>(0, recv(socket.get(), words.data(), 1024, MSG_DONTWAIT)) / 4);
    return words;
  }

  template <typename T>
  void store(std::uint32_t offset, const T& value) const {
    ASSERT_EQ(pwrite(ram.get(), &value, sizeof value, offset), ssize_t{sizeof value});
  }
  std::uint32_t word_at(std::uint32_t offset) const {
    std::uint32_t word = 0;
    EXPECT_EQ(pread(ram.get(), &word, sizeof word, offset), 4);
    return word;
  }

  /// The driver's handshake and one command. The shared region is page 0, the slots 1 and 2.
  void query_pkey(const std::function<void(std::uint32_t, std::uint32_t)>& write_register) const {
    const auto page = [](std::uint32_t number) { return kRam + number * 4096UL; };
    store(0, abi::SharedRegion{.driver_version = 20,
                               .cmd_slot_dma = page(1),
                               .resp_slot_dma = page(2),
                               .async_ring_pages = {2, 0, page(3)},
                               .cq_ring_pages = {2, 0, page(5)},
                               .uar_pfn64 = 0});
    for (const std::uint32_t directory : {3, 5}) {
      store(directory * 4096, page(directory + 1));
      store((directory + 1) * 4096, std::array{page(2 * directory + 2), page(2 * directory + 3)});
    }
    store(4096, abi::CmdQueryPkey{.hdr = {.cmd = abi::Command::query_pkey}, .port_num = 1});
    write_register(0x04, kRam);
    write_register(0x08, 0);
    EXPECT_EQ(word_at(72 + 64), 0x15ADU) << "the capabilities are there when the write returns";
    write_register(0x1C, 0);
    write_register(0x0C, 0);
    write_register(0x10, 0);
    EXPECT_EQ(word_at(2 * 4096 + 8), kQueryPkeyAck);
  }

  Monitor monitor;
  Adapter adapter{"adapter", {}, Scope(monitor, "node.0"), {2, 0, 0, 0, 0, 1}};
  HostBridge bridge{"bridge", adapter};
  Fabric fabric{"fabric", {LinkParams{}}, {}, 1, monitor};
  SharedPort port{"port", Scope(monitor, "node.0"), {}, &adapter, fabric};
  posix::Descriptor ram = posix::memory_file();
  posix::Descriptor socket;
  std::unique_ptr<DeviceServer> server;
};

class Proxy : public FakeQemu {
 protected:
  Proxy() {
    auto device = posix::socket_pair();
    auto interrupts = posix::socket_pair();
    socket = std::move(device.first);
    qtest = std::move(interrupts.first);
    server = make_proxy_server(bridge, std::move(device.second), std::move(interrupts.second));
  }

  std::uint32_t ask(std::uint32_t command, const Words& body) const {
    send({command, 0, static_cast<std::uint32_t>(4 * body.size()), 0});
    if (!body.empty()) {
      EXPECT_THAT(replies(), testing::IsEmpty()) << "half a message";
      send(body);
    }
    const Words reply = replies();
    EXPECT_THAT(reply, testing::ElementsAre(1, 0, 8, 0, testing::_, 0));
    return reply.at(4);
  }

  posix::Descriptor qtest;
};

TEST_F(Proxy, CarriesACommandAndItsInterruptAndResets) {
  Words map(4 + 48);
  map[2] = 192;
  map[4] = kRam;
  map[4 + 16] = kRamSize;
  send(map, ram.get());
  EXPECT_EQ(ask(3, {0, 0, 4}), 0x082015ADU);
  ask(2, {0x10, kBar0, 4});
  ask(2, {0x14, kBar1, 4});
  ask(2, {0x04, 6, 2});
  ask(2, {0x42, 0x8000, 2});
  const auto write = [this](std::uint32_t at, std::uint32_t value) {
    ask(4, {at, 0, value, 0, 4, 1});
  };
  write(kBar0, 0xFEE01004);
  write(kBar0 + 8, 0x31);
  write(kBar0 + 12, 0);
  query_pkey([&](std::uint32_t offset, std::uint32_t value) { write(kBar1 + offset, value); });

  std::string text(100, 0);
  text.resize(std::max<ssize_t>(0, recv(qtest.get(), text.data(), text.size(), MSG_DONTWAIT)));
  EXPECT_EQ(text, "writel 0xfee01004 0x31\n");
  EXPECT_EQ(ask(5, {kBar1, 0, 0, 0, 4, 1}), 20U);
  ask(7, {});
  EXPECT_EQ(ask(3, {0x14, 0, 4}), 0U);
}

TEST_F(Proxy, RefusesAMessageOfImpossibleSize) {
  send({3, 0, 1 << 30, 0});
  EXPECT_THAT([this] { replies(); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("1073741824 bytes")));
}

class VfioUser : public FakeQemu {
 protected:
  static constexpr std::uint32_t kConfig = 7;

  VfioUser() {
    const std::string path = testing::TempDir() + "vfio" + std::to_string(getpid());
    server = make_vfio_user_server(bridge, listen_at(path));
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, path.size());
    socket = posix::Descriptor(::socket(AF_UNIX, SOCK_STREAM, 0));
    posix::checked(connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
                   "connect");
    unlink(path.c_str());
  }

  void post(std::uint32_t command, Words body, int descriptor, std::uint32_t flags) const {
    body.insert(body.begin(),
                {command << 16 | 77, static_cast<std::uint32_t>(16 + 4 * body.size()), flags, 0});
    send(body, descriptor);
  }
  /// The reply from its flags on.
  Words ask(std::uint32_t command, const Words& body, int descriptor = -1) const {
    post(command, body, descriptor, 0);
    const Words reply = replies();
    EXPECT_EQ(reply.at(0), command << 16 | 77);
    EXPECT_EQ(reply.at(1) / 4, reply.size());
    return {reply.begin() + 2, reply.end()};
  }
  void write(std::uint32_t region, std::uint32_t offset, std::uint32_t value) const {
    EXPECT_EQ(ask(10, {offset, 0, region, 4, value}), (Words{1, 0, offset, 0, region, 4}));
  }
};

TEST_F(VfioUser, DescribesTheFunction) {
  const Words version = ask(1, {0});
  EXPECT_THAT(std::string(reinterpret_cast<const char*>(&version.at(3)), 16), "{\"capabilities\":");
  EXPECT_EQ(ask(4, {16, 0, 0, 0}), (Words{1, 0, 16, 3, 9, 5}));
  const Words sizes{0x4000, 0x1000, 512 * 0x1000, 0, 0, 0, 0, 0x1000, 0};
  for (std::uint32_t region = 0; region < sizes.size(); ++region) {
    EXPECT_EQ(ask(5, {32, 0, region, 0, 0, 0, 0, 0}).at(6), sizes[region]) << region;
  }
  EXPECT_EQ(ask(7, {16, 0, 2, 0}).at(5), 3U);
  EXPECT_EQ(ask(9, {0, 0, kConfig, 4}).at(6), 0x082015ADU);
}

TEST_F(VfioUser, CarriesACommandAndItsInterrupt) {
  // In one read the ROM, which has no descriptor, must not get the RAM's.
  post(2, {32, 1, 0, 0, 0xC0000, 0, 0x1000, 0}, -1, 0x10);
  ask(2, {32, 3, 0, 0, kRam, 0, kRamSize, 0}, ram.get());
  write(kConfig, 0x10, kBar0);
  write(kConfig, 0x14, kBar1);
  write(kConfig, 0x04, 6);
  write(kConfig, 0x40, 0x80000000);
  const posix::Descriptor interrupt(eventfd(0, EFD_NONBLOCK));
  ask(8, {20, 0x24, 2, 0, 1}, interrupt.get());
  query_pkey([this](std::uint32_t offset, std::uint32_t value) { write(1, offset, value); });
  eventfd_t count = 0;
  eventfd_read(interrupt.get(), &count);
  EXPECT_EQ(count, 1U);

  ask(3, {24, 0, kRam, 0, kRamSize, 0});
  write(1, 0x10, 0);
  EXPECT_NE(ask(9, {0x14, 0, 1, 4}).at(6), 0U) << "ERR, since the command slot is gone";
}

TEST_F(VfioUser, RefusesWhatIsOutOfRange) {
  const Words refusal{0x21, EINVAL};
  EXPECT_EQ(ask(9, {0xFFE, 0, 1, 4}), refusal);
  EXPECT_EQ(ask(9, {0, 0, 99, 4}), refusal);
  EXPECT_EQ(ask(10, {0, 0, kConfig, 8, 0}), refusal);
  EXPECT_EQ(ask(8, {20, 0x24, 2, 3, 1}), refusal);
  EXPECT_EQ(ask(99, {}), refusal);
}

}  // namespace
}  // namespace pvrdma::sim::guest
