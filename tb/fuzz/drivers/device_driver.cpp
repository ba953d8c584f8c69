#include <algorithm>
#include <stdexcept>
#include <vector>

#include "model/abi/options.h"
#include "model/abi/work.h"
#include "model/roce/packet.h"
#include "tb/fuzz/drivers/drivers.h"
#include "tb/fuzz/drivers/fuzzed_device.h"

namespace pvrdma::fuzz {
namespace {

/// Turns the fuzzer's bytes into actions on the device.
class Script {
 public:
  Script(FuzzedDevice& device, std::span<const std::uint8_t> input)
      : device_(device), host_(device.host), input_(input) {}

  void run() {
    while (!input_.empty()) {
      switch (below(16)) {
        case 0: touch_bus(); break;
        case 1: edit_command(); break;
        case 2: short_command(); break;
        case 3:
          host_.store(below(BareHost::kPages) * abi::kPageSize + 4 * below(256), value());
          break;
        case 4: ring(below(4), 4 * below(4), below(8) << 29 | below(8)); break;
        case 5:
        case 6: BareHost::run_for((1 + below(256)) * 100 * kNanosecond); break;
        case 7:
        case 8: receive_frame(); break;
        case 9:
        case 10:
        case 11: post_receive(below(FuzzedDevice::kQps)); break;
        default: post_send(below(FuzzedDevice::kQps));
      }
    }
    BareHost::run_for(60 * kMicrosecond);
  }

 private:
  std::uint32_t below(std::uint32_t bound) {
    if (input_.empty()) return 0;
    const std::uint8_t byte = input_.front();
    input_ = input_.subspan(1);
    return byte % bound;
  }
  std::uint32_t value() {
    const std::uint32_t byte = below(256);
    switch (below(4)) {
      case 0: return byte;
      case 1: return byte << below(32);
      case 2: return ~byte;
      default: return device_.keys.at(byte % 4);
    }
  }
  std::vector<std::uint8_t> edited(std::span<const std::uint8_t> original) {
    std::vector<std::uint8_t> bytes(original.begin(), original.end());
    for (std::uint32_t edits = below(8); edits > 4; --edits) {
      const std::size_t at = 4 * below(static_cast<std::uint32_t>(bytes.size() / 4));
      std::ranges::copy(abi::bytes_of(value()), &bytes[at]);
    }
    return bytes;
  }
  std::uint32_t key_for(std::uint32_t qp) {
    return device_.keys.at(qp == 3 ? 3 : (below(8) == 7 ? 2 : 0));
  }
  std::uint64_t address() { return FuzzedDevice::kRegionStart + 40 * below(200); }
  void ring(std::uint32_t page, std::uint32_t offset, std::uint32_t data) {
    write_uar(page, offset, abi::bytes_of(data));
  }
  void write_uar(std::uint32_t page, std::uint32_t offset, std::span<const std::uint8_t> bytes) {
    host_.access(tlm::TLM_WRITE_COMMAND,
                 BareHost::kBars[abi::kUarBar] + std::uint64_t{page} * abi::kPageSize + offset,
                 bytes);
  }

  void touch_bus() {
    const std::uint32_t kind = below(4);
    const std::uint32_t offset = below(128);
    if (kind == 0) {
      host_.write_config(offset, value());
    } else if (kind == 1) {
      device_.write_register(static_cast<abi::Register>(offset % 12 * 4), value());
    } else {
      const std::uint64_t data = value();
      const std::uint64_t bar = BareHost::kBars.at(below(3));
      host_.access(kind == 2 ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, bar + offset,
                   abi::bytes_of(data).first(1U << below(4)));
    }
  }

  void edit_command() {
    device_.run_command(
        edited(device_.commands[below(static_cast<std::uint32_t>(device_.commands.size()))]));
  }

  /// Any command on any handle; as MODIFY_QP, to any state.
  void short_command() {
    const auto code =
        below(2) == 0 ? abi::Command::modify_qp : static_cast<abi::Command>(below(22));
    device_.run_command(abi::bytes_of(
        abi::CmdModifyQp{.hdr = {.cmd = code},
                         .qp_handle = below(8),
                         .attr_mask = abi::kQpState,
                         .attrs = {.qp_state = static_cast<abi::QpState>(below(7))}}));
  }

  /// Returns the new producer index.
  std::uint32_t produce(std::uint64_t index_address, std::uint64_t slots, std::uint32_t stride,
                        std::span<const std::uint8_t> wqe) {
    const auto producer = abi::load<std::uint32_t>(host_.memory(index_address));
    host_.store_bytes(slots + producer % FuzzedDevice::kDepth * stride, wqe);
    host_.store(index_address, (producer + 1) % (2 * FuzzedDevice::kDepth));
    return abi::load<std::uint32_t>(host_.memory(index_address));
  }

  void post_receive(std::uint32_t qp) {
    const struct {
      abi::RecvWqeHeader header;
      std::array<abi::Sge, 2> sges;
    } wqe{{.num_sge = 2}, {{{address(), below(256), key_for(qp)}, {address(), 4096, key_for(qp)}}}};
    const bool shared = qp == 3;
    const std::uint64_t header = shared ? device_.srq_page : device_.qp_pages.at(qp);
    produce(header + 8, header + (shared ? 1 : 2) * abi::kPageSize, FuzzedDevice::kRecvStride,
            edited(abi::bytes_of(wqe)));
    ring(shared ? 1 : 0, shared ? abi::kUarSrqOffset : 0,
         shared ? abi::kUarSrqRecv : abi::kUarQpRecv | (FuzzedDevice::kFirstQp + qp));
  }

  abi::SendWqeHeader send_header(std::uint32_t qp) {
    abi::SendWqeHeader header{
        .num_sge = 1,
        .total_len = 8,
        .opcode = static_cast<abi::WrOpcode>(qp == 4 ? 2 + below(2) : below(12)),
        .send_flags = below(16),
        .ex = device_.keys[2]};
    if (qp == 4) {
      header.wr.ud = {
          .remote_qpn = 6,
          .av = {.dgid = below(4) == 0 ? FuzzedDevice::kPeerGid : FuzzedDevice::kOwnGid}};
    } else if (header.opcode == abi::WrOpcode::fast_reg_mr) {
      header.wr.fast_reg = {FuzzedDevice::kRegionStart,
                            device_.region_directory,
                            12,
                            4,
                            16384,
                            0xF,
                            device_.keys[2],
                            0};
    } else if (header.opcode == abi::WrOpcode::atomic_cmp_and_swp ||
               header.opcode == abi::WrOpcode::atomic_fetch_and_add) {
      header.wr.atomic = {address(), 0, 1, key_for(qp), 0};
    } else {
      header.wr.rdma = {address(), key_for(qp), 0};
    }
    return header;
  }

  void post_send(std::uint32_t qp) {
    const struct {
      abi::SendWqeHeader header;
      abi::Sge sge;
    } wqe{send_header(qp), {address(), below(2) == 0 ? 8 : 17 * below(256), key_for(qp)}};
    std::vector<std::uint8_t> bytes = edited(abi::bytes_of(wqe));
    const std::uint64_t header = device_.qp_pages.at(qp);
    const abi::IndexedDoorbell doorbell{
        abi::kUarQpSend | (FuzzedDevice::kFirstQp + qp),
        produce(header, header + abi::kPageSize, FuzzedDevice::kSendStride, bytes)};
    const std::uint32_t page = qp == 3 ? 1 : 0;
    const std::span<const std::uint8_t> indexed = abi::bytes_of(doorbell);
    bytes.insert(bytes.begin(), indexed.begin(), indexed.end());
    switch (below(4)) {
      case 0: write_uar(page, abi::kUarIndexedQpOffset, edited(indexed)); break;
      case 1: write_uar(page, abi::kUarPushOffset, bytes); break;
      default: ring(page, 0, doorbell.doorbell);
    }
  }

  void receive_frame() {
    constexpr std::array<std::uint32_t, 4> kSizes{0, 8, 256, 300};
    const std::uint32_t opcode = below(26);
    const std::uint32_t size = kSizes.at(below(4));
    const roce::Headers headers{
        .opcode = static_cast<roce::Opcode>(opcode < 24 ? opcode : 0x64 + opcode % 2),
        .ack_request = true,
        .syndrome = static_cast<std::uint8_t>(below(4) << 5 | below(4)),
        .dest_qpn = opcode < 24 ? 4U : 6U,
        .psn = roce::Psn(below(8)),
        .rkey = key_for(0),
        .address = address(),
        .length = below(2) == 0 ? size : value(),
        .immediate = device_.keys[2]};
    std::vector<std::uint8_t> frame(
        roce::frame_size(roce::Encapsulation::ipv4, headers.opcode, size));
    roce::encode_headers({.destination_mac = BareHost::kMac,
                          .source = FuzzedDevice::kPeerGid,
                          .destination = FuzzedDevice::kOwnGid},
                         headers, size, frame);
    frame = edited(frame);
    roce::seal(roce::Encapsulation::ipv4, frame);
    host_.receive(frame);
  }

  FuzzedDevice& device_;
  BareHost& host_;
  std::span<const std::uint8_t> input_;
};

}  // namespace

std::uint64_t drive_device(std::span<const std::uint8_t> input) {
  // SystemC elaborates once, so every input gets the same adapter, after a reset.
  static auto* const device = new FuzzedDevice;
  const Counter before = device->host.scope.counter("cq.entries");
  device->set_up();
  Script(*device, input).run();
  device->host.power_on();
  if (const auto& failure = device->host.monitor.failure())
    throw std::logic_error(failure->message);
  return device->host.scope.counter("cq.entries") - before;
}

}  // namespace pvrdma::fuzz
