#include <fmt/format.h>
#include <linux/vfio.h>
#include <sys/socket.h>

#include <cerrno>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "model/abi/bytes.h"
#include "sim/guest/device_server.h"
#include "sim/guest/stream_socket.h"
#include "sim/guest/vfio_function.h"

namespace pvrdma::sim::guest {
namespace {

class VfioUserServer : public DeviceServer {
 public:
  VfioUserServer(PciFunction& function, posix::Descriptor listener)
      : function_(function), vfio_(function), listener_(std::move(listener)) {}

  void watch(Poller& poller) override {
    connection_.watch(poller, [this] { serve_input(); });
    if (!listener_) return;
    poller.watch(listener_.get(), POLLIN, [this] {
      const int socket = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
      connection_ =
          StreamSocket(posix::Descriptor(posix::checked(socket, "accept QEMU's connection")));
      listener_ = {};
    });
  }

 private:
  using Body = std::span<const std::uint8_t>;
  /// Nothing stands for a refusal.
  using Reply = std::optional<std::vector<std::uint8_t>>;

  enum class Command : std::uint16_t {
    version = 1,
    dma_map,
    dma_unmap,
    device_info,
    region_info,
    irq_info = 7,
    set_irqs,
    read,
    write,
    reset = 13,
  };
  static constexpr std::uint32_t kIsReply = 0x01;
  static constexpr std::uint32_t kWantsNoReply = 0x10;
  static constexpr std::uint32_t kIsError = 0x20;
  static constexpr std::uint32_t kMaxData = 1 << 20;

  struct Header {
    std::uint16_t id;
    Command command;
    std::uint32_t size;  ///< With this header.
    std::uint32_t flags;
    std::uint32_t error;
  };
  struct DmaMap {
    std::uint32_t argsz, flags;
    std::uint64_t offset, address, size;
  };
  struct DmaUnmap {
    std::uint32_t argsz, flags;
    std::uint64_t address, size;
  };
  struct DeviceInfo {
    std::uint32_t argsz, flags, regions, irqs;
  };
  struct SetIrqs {
    std::uint32_t argsz, flags, index, start, count;
  };
  struct Access {
    std::uint64_t offset;
    std::uint32_t region, count;
  };

  static Reply reply_with(Body bytes = {}) { return std::vector(bytes.begin(), bytes.end()); }

  void serve_input() {
    while (connection_.input().size() >= sizeof(Header)) {
      Header header = abi::load<Header>(connection_.input());
      if (header.size < sizeof header || header.size > 2 * kMaxData) {
        throw std::runtime_error(
            fmt::format("QEMU's vfio-user device sent a message of {} bytes", header.size));
      }
      if (connection_.input().size() < header.size) return;
      StreamSocket::Message message = connection_.take(header.size);
      const Reply reply =
          serve(header.command, Body(message.bytes).subspan(sizeof header), message.descriptors);
      if ((header.flags & kWantsNoReply) != 0) continue;

      header.size = static_cast<std::uint32_t>(sizeof header + (reply ? reply->size() : 0));
      header.flags = reply ? kIsReply : kIsReply | kIsError;
      header.error = reply ? 0 : EINVAL;
      Reply whole = reply_with(abi::bytes_of(header));
      if (reply) whole->insert(whole->end(), reply->begin(), reply->end());
      connection_.send(*whole);
    }
  }

  Reply serve(Command command, Body body, std::span<posix::Descriptor> descriptors) {
    switch (command) {
      case Command::version: return version();
      case Command::dma_map: {
        // ROM comes without a descriptor, and the adapter has no business there.
        const auto map = abi::load<DmaMap>(body);
        if (!descriptors.empty()) {
          function_.memory.map(map.address, map.size, descriptors[0], map.offset);
        }
        return reply_with();
      }
      case Command::dma_unmap: {
        const auto unmap = abi::load<DmaUnmap>(body);
        function_.memory.unmap(unmap.address, unmap.size);
        if ((unmap.flags & VFIO_DMA_UNMAP_FLAG_ALL) != 0) function_.memory.clear();
        return reply_with(body);
      }
      case Command::device_info:
        return reply_with(abi::bytes_of(DeviceInfo{sizeof(DeviceInfo),
                                                   VFIO_DEVICE_FLAGS_RESET | VFIO_DEVICE_FLAGS_PCI,
                                                   VfioFunction::kRegions, VFIO_PCI_NUM_IRQS}));
      case Command::region_info: return region_info(abi::load<vfio_region_info>(body).index);
      case Command::irq_info: return irq_info(abi::load<vfio_irq_info>(body).index);
      case Command::set_irqs: return set_irqs(abi::load<SetIrqs>(body), descriptors);
      case Command::read: return access(false, body);
      case Command::write: return access(true, body);
      case Command::reset: function_.reset(); return reply_with();
    }
    return std::nullopt;
  }

  static Reply version() {
    // Version 0.0, then the capabilities as a C string.
    const std::string text = fmt::format(
        R"({0}{0}{0}{0}{{"capabilities":{{"max_msg_fds":8,"max_data_xfer_size":{1}}}}}{0})", '\0',
        kMaxData);
    return std::vector<std::uint8_t>(text.begin(), text.end());
  }

  Reply region_info(std::uint32_t index) const {
    vfio_region_info info{.argsz = sizeof info, .index = index, .size = vfio_.region_size(index)};
    if (info.size != 0) info.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
    return reply_with(abi::bytes_of(info));
  }

  Reply irq_info(std::uint32_t index) const {
    vfio_irq_info info{.argsz = sizeof info, .flags = VFIO_IRQ_INFO_EVENTFD, .index = index};
    if (index == VFIO_PCI_INTX_IRQ_INDEX) info.count = 1;
    if (index == VFIO_PCI_MSIX_IRQ_INDEX) info.count = vfio_.vectors();
    return reply_with(abi::bytes_of(info));
  }

  Reply set_irqs(const SetIrqs& request, std::span<posix::Descriptor> eventfds) {
    const bool sets_triggers = (request.flags & VFIO_IRQ_SET_ACTION_TRIGGER) != 0;
    if (request.index != VFIO_PCI_MSIX_IRQ_INDEX || !sets_triggers) return reply_with();
    const std::uint32_t count = request.count == 0 ? vfio_.vectors() : request.count;
    if (std::uint64_t{request.start} + count > vfio_.vectors()) return std::nullopt;
    for (std::uint32_t i = 0; i < count; ++i) {
      vfio_.set_trigger(request.start + i,
                        i < eventfds.size() ? std::move(eventfds[i]) : posix::Descriptor());
    }
    return reply_with();
  }

  Reply access(bool is_write, Body body) {
    const auto request = abi::load<Access>(body);
    const std::size_t with_data = sizeof request + request.count;
    if (request.count > kMaxData || body.size() != (is_write ? with_data : sizeof request)) {
      return std::nullopt;
    }
    std::vector<std::uint8_t> reply(body.begin(), body.end());
    reply.resize(with_data);
    const auto data = std::span(reply).subspan(sizeof request);
    if (!vfio_.access(is_write, request.region, request.offset, data)) return std::nullopt;
    if (is_write) reply.resize(sizeof request);
    return reply;
  }

  PciFunction& function_;
  VfioFunction vfio_;
  posix::Descriptor listener_;
  StreamSocket connection_;
};

}  // namespace

std::unique_ptr<DeviceServer> make_vfio_user_server(PciFunction& function,
                                                    posix::Descriptor listener) {
  return std::make_unique<VfioUserServer>(function, std::move(listener));
}

}  // namespace pvrdma::sim::guest
