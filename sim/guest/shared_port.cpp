#include "sim/guest/shared_port.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/core/payload_data.h"
#include "model/roce/wire_format.h"

namespace pvrdma::sim::guest {
namespace {

constexpr std::size_t kLengthPrefix = sizeof(std::uint32_t);
constexpr std::size_t kLongestNetdevFrame = 1 << 17;
constexpr std::size_t kMostQueuedFrames = 64;
constexpr std::size_t kMostUnreadBytes = 1 << 22;

}  // namespace

bool is_roce(std::span<const std::uint8_t> frame) {
  if (frame.size() < roce::kEthernetHeaderSize) return false;
  const auto type = roce::read_big<std::uint16_t>(&frame[12]);
  if (type != roce::kEtherTypeIpv4 && type != roce::kEtherTypeIpv6) {
    return type == roce::kEtherTypeRoceV1;
  }
  const bool ipv4 = type == roce::kEtherTypeIpv4;
  const auto ip = frame.subspan(roce::kEthernetHeaderSize);
  const std::size_t udp = ipv4 ? roce::kIpv4Size : roce::kGrhSize;
  if (ip.size() < udp + roce::kUdpSize || ip[ipv4 ? 9 : 6] != roce::kProtocolUdp) return false;
  // Behind options, or in a later fragment, the port is not where it is looked for.
  if (ipv4 && (ip[0] != roce::kIpv4NoOptions || (ip[6] & 0x1F) != 0 || ip[7] != 0)) return false;
  return roce::read_big<std::uint16_t>(&ip[udp + 2]) == roce::kUdpPort;
}

SharedPort::SharedPort(const sc_core::sc_module_name& name, const Scope& scope,
                       posix::Descriptor netdev, Adapter* adapter, Fabric& fabric)
    : sc_module(name),
      has_adapter_(adapter != nullptr),
      netdev_(std::move(netdev)),
      dropped_(scope, "ethernet.rx_dropped") {
  to_fabric_.socket.bind(fabric.from_node(scope.node()));
  fabric.to_node(scope.node()).bind(from_fabric_.socket);
  if (adapter == nullptr) return;
  to_adapter_.socket.bind(adapter->ethernet_in);
  adapter->ethernet_out.bind(from_adapter_.socket);
}

void SharedPort::watch(Poller& poller) {
  std::function<void()> on_input;
  if (outgoing_.size() < kMostQueuedFrames) on_input = [this] { read_netdev(); };
  netdev_.watch(poller, on_input);
}

void SharedPort::read_netdev() {
  while (netdev_.input().size() >= kLengthPrefix) {
    const std::size_t size = roce::read_big<std::uint32_t>(netdev_.input().data());
    if (size > kLongestNetdevFrame) {
      throw std::runtime_error("QEMU's netdev sent a frame of " + std::to_string(size) + " bytes");
    }
    if (netdev_.input().size() < kLengthPrefix + size) return;
    queue({Frame::copy_of(netdev_.input().subspan(kLengthPrefix, size)), now()});
    netdev_.take(kLengthPrefix + size);
  }
}

Time SharedPort::on_adapter_frame(Payload& payload, Time at) {
  queue({Frame::adopt(payload), at, &payload});
  return kNever;
}

void SharedPort::queue(Outgoing outgoing) {
  outgoing_.push(std::move(outgoing));
  alarm_.ring_by(free_at_);
}

void SharedPort::send_next() {
  if (outgoing_.empty() || free_at_ > now()) return;
  free_at_ = kNever;
  to_fabric_.send(*FrameHop::of(outgoing_.front().frame), outgoing_.front().ready);
  if (to_fabric_.is_ready()) on_port_free();
}

void SharedPort::on_port_free() {
  const Outgoing sent = outgoing_.pop();
  free_at_ = to_fabric_.request_ended();
  if (!outgoing_.empty()) alarm_.ring_by(free_at_);
  if (sent.adapters != nullptr)
    from_adapter_.respond(*sent.adapters, tlm::TLM_OK_RESPONSE, free_at_);
}

Time SharedPort::on_fabric_frame(Payload& payload, Time at) {
  const std::span<const std::uint8_t> frame = data_of(payload);
  if (has_adapter_ && is_roce(frame)) {
    to_adapter_.send(payload, at);
    return kNever;
  }
  // A guest that does not keep up must not pause the adapter's traffic with its own.
  if (netdev_.unsent() > kMostUnreadBytes) {
    ++dropped_;
  } else {
    std::vector<std::uint8_t> message(kLengthPrefix + frame.size());
    roce::write_big(message.data(), static_cast<std::uint32_t>(frame.size()));
    std::ranges::copy(frame, message.begin() + kLengthPrefix);
    netdev_.send(message);
  }
  from_fabric_.respond(payload, tlm::TLM_OK_RESPONSE, at);
  return at;
}

}  // namespace pvrdma::sim::guest
