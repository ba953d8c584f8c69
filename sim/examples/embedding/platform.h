#pragma once

// A platform that knows nothing of this project's host model: a flat memory that has only
// b_transport, and a processor thread. The thread brings the adapter up, connects a QP, and copies
// a string with an RDMA WRITE.

#include <linux/pci_regs.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "model/abi/commands.h"
#include "model/abi/registers.h"
#include "model/abi/ring.h"
#include "model/abi/shared_region.h"
#include "model/abi/work.h"
#include "model/adapter.h"
#include "model/dma/blocking_bridge.h"

namespace platform {

namespace pv = pvrdma::abi;

constexpr std::uint64_t kPage = pv::kPageSize;
constexpr std::uint32_t kMsixBase = 0xB000'0000;
constexpr std::uint32_t kRegisterBase = 0xC000'0000;
constexpr std::uint32_t kDoorbellBase = 0xD000'0000;

constexpr pv::Mac mac_of(std::uint8_t host) { return {2, 0, 0, 0, 0, host}; }
constexpr pv::Gid gid_of(std::uint8_t host) {
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, host};
}

class Memory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Memory> socket{"socket"};

  explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Memory::b_transport);
  }

  std::uint64_t allocate(std::uint64_t pages = 1) {
    bytes_.resize(bytes_.size() + pages * kPage);
    return bytes_.size() - pages * kPage;
  }
  /// The two-level table through which the device finds some pages.
  std::uint64_t directory(std::uint64_t start, std::uint64_t pages) {
    const std::uint64_t top = allocate(2);
    store(top, top + kPage);
    for (std::uint64_t i = 0; i < pages; ++i) store(top + kPage + 8 * i, start + i * kPage);
    return top;
  }
  template <typename T>
  void store(std::uint64_t address, const T& value) {
    std::memcpy(&bytes_.at(address), &value, sizeof value);
  }
  template <typename T>
  T load(std::uint64_t address) const {
    T value;
    std::memcpy(&value, &bytes_.at(address), sizeof value);
    return value;
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    wait(delay + sc_core::sc_time(100, sc_core::SC_NS));
    delay = sc_core::SC_ZERO_TIME;
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address >= bytes_.size() || length > bytes_.size() - address) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes_[address], length);
    if (payload.is_write()) std::memcpy(&bytes_[address], payload.get_data_ptr(), length);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(kPage);
};

/// Every processor takes the same steps, so a peer has the same QP number, addresses and keys.
class Processor : public sc_core::sc_module {
 public:
  using Socket = tlm_utils::simple_initiator_socket<Processor>;
  Socket config{"config"};
  Socket bus{"bus"};

  SC_HAS_PROCESS(Processor);
  Processor(const sc_core::sc_module_name& name, Memory& memory, std::uint8_t own,
            std::uint8_t peer)
      : sc_module(name), memory_(memory), own_(own), peer_(peer) {
    SC_THREAD(run);
  }

 private:
  void run() {
    bring_up();
    const std::uint64_t cq_ring = memory_.allocate(2);  // The indices, then the entries.
    const std::uint64_t qp_ring = memory_.allocate(3);  // The indices, the sends, the receives.
    const auto pd = command<pv::RespHandle>(pv::Command::create_pd, pv::CmdHandle{}).handle;
    const std::uint32_t qp = create_qp(pd, cq_ring, qp_ring);
    const std::uint64_t source = memory_.allocate(2);
    const std::uint64_t target = source + kPage;
    const auto region = command<pv::RespCreateMr>(
        pv::Command::create_mr, pv::CmdCreateMr{.start = source,
                                                .length = 2 * kPage,
                                                .pdir_dma = memory_.directory(source, 2),
                                                .pd_handle = pd,
                                                .access_flags = kAccess,
                                                .nchunks = 2});

    using Text = std::array<char, 32>;
    memory_.store(source, Text{"hello over RDMA"});
    memory_.store(qp_ring + kPage, pv::SendWqeHeader{.num_sge = 1,
                                                     .opcode = pv::WrOpcode::rdma_write,
                                                     .send_flags = pv::kSendSignaled,
                                                     .wr = {.rdma = {target, region.rkey, 0}}});
    memory_.store(qp_ring + kPage + sizeof(pv::SendWqeHeader),
                  pv::Sge{source, sizeof(Text), region.lkey});
    memory_.store(qp_ring + pv::kTxProducerOffset, std::uint32_t{1});
    access(bus, tlm::TLM_WRITE_COMMAND, kDoorbellBase + pv::kUarQpOffset, pv::kUarQpSend | qp);

    while (memory_.load<std::uint32_t>(cq_ring + pv::kRxProducerOffset) == 0)
      wait(50, sc_core::SC_NS);
    std::cout << pv::name_of(memory_.load<pv::Cqe>(cq_ring + kPage).status) << ": '"
              << memory_.load<Text>(target).data() << "' at " << sc_core::sc_time_stamp() << "\n";
  }

  void bring_up() {
    access(config, tlm::TLM_WRITE_COMMAND, PCI_BASE_ADDRESS_0, kMsixBase);
    access(config, tlm::TLM_WRITE_COMMAND, PCI_BASE_ADDRESS_1, kRegisterBase);
    access(config, tlm::TLM_WRITE_COMMAND, PCI_BASE_ADDRESS_2, kDoorbellBase);
    access(config, tlm::TLM_WRITE_COMMAND, PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
    const auto ring = [this] {
      const std::uint32_t pages = pv::kDeviceRingPages;
      return pv::RingPageInfo{pages, 0, memory_.directory(memory_.allocate(pages), pages)};
    };
    const std::uint64_t shared = memory_.allocate();
    memory_.store(shared, pv::SharedRegion{.driver_version = pv::kQpHandleVersion,
                                           .cmd_slot_dma = request_slot_,
                                           .resp_slot_dma = response_slot_,
                                           .async_ring_pages = ring(),
                                           .cq_ring_pages = ring(),
                                           .uar_pfn64 = kDoorbellBase / kPage});
    write_register(pv::Register::dsr_low, shared);
    write_register(pv::Register::dsr_high, 0);
    write_register(pv::Register::ctl, static_cast<std::uint32_t>(pv::Control::activate));
    command(
        pv::Command::create_bind,
        pv::CmdCreateBind{
            .mtu = 1024, .vlan = 0xFFF, .new_gid = gid_of(own_), .gid_type = pv::kGidTypeRoceV2});
  }

  /// Returns the handle of a QP that is connected to the peer's.
  std::uint32_t create_qp(std::uint32_t pd, std::uint64_t cq_ring, std::uint64_t qp_ring) {
    const auto cq = command<pv::RespCreateCq>(
        pv::Command::create_cq,
        pv::CmdCreateCq{.pdir_dma = memory_.directory(cq_ring, 2), .cqe = 64, .nchunks = 2});
    const auto qp = command<pv::RespCreateQpV2>(
        pv::Command::create_qp, pv::CmdCreateQp{.pdir_dma = memory_.directory(qp_ring, 3),
                                                .pd_handle = pd,
                                                .send_cq_handle = cq.cq_handle,
                                                .recv_cq_handle = cq.cq_handle,
                                                .max_send_wr = 16,
                                                .max_recv_wr = 16,
                                                .max_send_sge = 1,
                                                .max_recv_sge = 1,
                                                .total_chunks = 3,
                                                .send_chunks = 1,
                                                .qp_type = pv::QpType::rc});
    pv::QpAttr attrs{.path_mtu = pv::mtu_code(1024),
                     .dest_qp_num = qp.qpn,
                     .qp_access_flags = kAccess,
                     .port_num = 1,
                     .timeout = 14,
                     .ah_attr = {.grh = {.dgid = gid_of(peer_), .hop_limit = 64},
                                 .ah_flags = pv::kAhGrh,
                                 .port_num = 1,
                                 .dmac = mac_of(peer_)}};
    const auto move_to = [&](pv::QpState state, std::uint32_t mask) {
      attrs.qp_state = state;
      command(pv::Command::modify_qp,
              pv::CmdModifyQp{
                  .qp_handle = qp.qp_handle, .attr_mask = pv::kQpState | mask, .attrs = attrs});
    };
    move_to(pv::QpState::init, pv::kQpPkeyIndex | pv::kQpPort | pv::kQpAccessFlags);
    move_to(pv::QpState::rtr, pv::kQpAv | pv::kQpPathMtu | pv::kQpDestQpn | pv::kQpRqPsn |
                                  pv::kQpMaxDestRdAtomic | pv::kQpMinRnrTimer);
    move_to(pv::QpState::rts, pv::kQpTimeout | pv::kQpRetryCnt | pv::kQpRnrRetry | pv::kQpSqPsn |
                                  pv::kQpMaxQpRdAtomic);
    return qp.qp_handle;
  }

  template <typename Response = pv::RespHeader, typename Request>
  Response command(pv::Command code, Request request) {
    request.hdr.cmd = code;
    memory_.store(request_slot_, request);
    write_register(pv::Register::request, 0);
    if (access(bus, tlm::TLM_READ_COMMAND, address_of(pv::Register::err)) != 0) {
      throw std::runtime_error("the device refused a command");
    }
    return memory_.load<Response>(response_slot_);
  }

  static std::uint64_t address_of(pv::Register reg) {
    return kRegisterBase + static_cast<std::uint32_t>(reg);
  }

  void write_register(pv::Register reg, std::uint32_t value) {
    access(bus, tlm::TLM_WRITE_COMMAND, address_of(reg), value);
  }

  std::uint32_t access(Socket& socket, tlm::tlm_command kind, std::uint64_t address,
                       std::uint32_t value = 0) {
    tlm::tlm_generic_payload payload;
    payload.set_command(kind);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    wait(delay);
    if (payload.is_response_error()) throw std::runtime_error(payload.get_response_string());
    return value;
  }

  static constexpr std::uint32_t kAccess = pv::kAccessLocalWrite | pv::kAccessRemoteWrite;

  Memory& memory_;
  std::uint8_t own_;
  std::uint8_t peer_;
  std::uint64_t request_slot_ = memory_.allocate();
  std::uint64_t response_slot_ = memory_.allocate();
};

/// An adapter with its memory and processor. Its Ethernet sockets are left to be bound.
class Host : public sc_core::sc_module {
 public:
  pvrdma::Adapter adapter;

  /// Hosts are numbered from 1. It writes to `peer`, which may be itself.
  Host(const sc_core::sc_module_name& name, pvrdma::Reports& reports, std::uint8_t own,
       std::uint8_t peer, pvrdma::AdapterConfig config = {})
      : sc_module(name),
        adapter("adapter", reports, with_mac(std::move(config), own)),
        processor_("processor", memory_, own, peer) {
    processor_.config.bind(adapter.config);
    processor_.bus.bind(adapter.mmio);
    adapter.dma.bind(bridge_.from_adapter);
    bridge_.to_host.bind(memory_.socket);
    adapter.intx(intx_);
    adapter.reset(reset_);
  }

 private:
  static pvrdma::AdapterConfig with_mac(pvrdma::AdapterConfig config, std::uint8_t host) {
    config.mac = mac_of(host);
    return config;
  }

  pvrdma::BlockingBridge bridge_{"bridge"};
  Memory memory_{"memory"};
  Processor processor_;
  sc_core::sc_signal<bool> intx_{"intx"};
  sc_core::sc_signal<bool> reset_{"reset"};
};

}  // namespace platform
