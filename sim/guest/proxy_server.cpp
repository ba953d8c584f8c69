#include <fmt/format.h>

#include <array>
#include <span>
#include <stdexcept>
#include <utility>

#include "model/abi/bytes.h"
#include "sim/guest/device_server.h"
#include "sim/guest/stream_socket.h"

namespace pvrdma::sim::guest {
namespace {

class ProxyServer : public DeviceServer {
 public:
  ProxyServer(PciFunction& function, posix::Descriptor device, posix::Descriptor qtest)
      : function_(function), device_(std::move(device)), qtest_(std::move(qtest)) {
    function.on_message = [this](std::uint64_t address, std::uint32_t data) {
      qtest_.send(fmt::format("writel {:#x} {:#x}\n", address, data));
    };
  }

  void watch(Poller& poller) override {
    device_.watch(poller, [this] { serve_input(); });
    qtest_.watch(poller, [this] { qtest_.take(qtest_.input().size()); });
  }

 private:
  using Space = PciFunction::Space;
  enum class Command : std::uint32_t {
    memory_map,
    reply,
    config_write,
    config_read,
    bar_write,
    bar_read,
    set_intx,
    reset,
  };
  struct Header {
    Command command;
    std::uint32_t padding;
    std::uint64_t size;
  };
  struct Reply {
    Header header;
    std::uint64_t value;
  };
  struct MemoryMap {
    std::array<std::uint64_t, 8> addresses;
    std::array<std::uint64_t, 8> sizes;
    std::array<std::uint64_t, 8> offsets;
  };
  struct ConfigAccess {
    std::uint32_t offset;
    std::uint32_t value;
    std::uint32_t size;
  };
  struct BarAccess {
    std::uint64_t address;
    std::uint64_t value;
    std::uint32_t size;
  };

  void serve_input() {
    while (device_.input().size() >= sizeof(Header)) {
      const auto header = abi::load<Header>(device_.input());
      if (header.size > sizeof(MemoryMap)) refuse("a message of {} bytes", header.size);
      if (device_.input().size() < sizeof header + header.size) return;
      const StreamSocket::Message message = device_.take(sizeof header + header.size);
      serve(header.command, std::span(message.bytes).subspan(sizeof header), message.descriptors);
    }
  }

  void serve(Command command, std::span<const std::uint8_t> body,
             std::span<const posix::Descriptor> descriptors) {
    const auto config = abi::load<ConfigAccess>(body);
    const auto bar = abi::load<BarAccess>(body);
    std::uint64_t value = 0;
    switch (command) {
      case Command::memory_map: map(abi::load<MemoryMap>(body), descriptors); return;
      case Command::set_intx: return;
      case Command::config_write:
        function_.write(Space::config, config.offset, access_size(config.size), config.value);
        break;
      case Command::config_read:
        value = function_.read(Space::config, config.offset, access_size(config.size));
        break;
      case Command::bar_write:
        function_.write(Space::memory, bar.address, access_size(bar.size), bar.value);
        break;
      case Command::bar_read:
        value = function_.read(Space::memory, bar.address, access_size(bar.size));
        break;
      case Command::reset: function_.reset(); break;
      default: refuse("the unknown command {}", static_cast<std::uint32_t>(command));
    }
    device_.send(abi::bytes_of(Reply{{Command::reply, 0, sizeof value}, value}));
  }

  void map(const MemoryMap& regions, std::span<const posix::Descriptor> files) {
    if (files.size() > regions.sizes.size()) refuse("{} memory regions", files.size());
    function_.memory.clear();
    for (std::size_t i = 0; i < files.size(); ++i) {
      function_.memory.map(regions.addresses[i], regions.sizes[i], files[i], regions.offsets[i]);
    }
  }

  static unsigned access_size(std::uint32_t size) {
    if (size == 0 || size > sizeof(std::uint64_t)) refuse("an access of {} bytes", size);
    return size;
  }

  [[noreturn]] static void refuse(fmt::format_string<std::uint64_t&> what, std::uint64_t number) {
    throw std::runtime_error("QEMU's proxy device sent " + fmt::format(what, number));
  }

  PciFunction& function_;
  StreamSocket device_;
  StreamSocket qtest_;
};

}  // namespace

std::unique_ptr<DeviceServer> make_proxy_server(PciFunction& function, posix::Descriptor device,
                                                posix::Descriptor qtest) {
  return std::make_unique<ProxyServer>(function, std::move(device), std::move(qtest));
}

}  // namespace pvrdma::sim::guest
