// Byte enables, streaming width, transport_dbg and non-blocking configuration at the outer sockets.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/pci_regs.h>

#include "model/tlm/initiator_port.h"
#include "tb/sockets/checked_system.h"

namespace pvrdma::test {
namespace {

class OuterSockets : public testing::Test {
 protected:
  OuterSockets() { system.probe(); }

  /// An access from behind the link's checkers.
  tlm::tlm_response_status access(const std::string& link, Payload& payload) {
    sc_core::sc_time delay;
    system.link(0, link).behind.out->b_transport(payload, delay);
    return payload.get_response_status();
  }
  std::optional<std::uint32_t> peek(const std::string& link, std::uint64_t address) {
    const auto read = Transaction::make(tlm::TLM_READ_COMMAND, address, Bytes(4));
    if (system.link(0, link).behind.out->transport_dbg(*read) != 4) return std::nullopt;
    return abi::load<std::uint32_t>({read->get_data_ptr(), 4});
  }
  std::uint64_t bar(unsigned index) {
    return port.read_config(PCI_BASE_ADDRESS_0 + 4 * index) & PCI_BASE_ADDRESS_MEM_MASK;
  }
  std::vector<std::pair<std::string, std::uint64_t>> writable_places() {
    return {{"config", PCI_COMMAND},
            {"mmio", bar(abi::kUarBar)},
            {"ethernet_in", 0},
            {"ethernet_out", 0}};
  }

  CheckedSystem system{{}};
  sim::MmioPort& port = system.host(0).machine().port;
};

TEST_F(OuterSockets, RefuseDisabledBytes) {
  for (const auto& [link, address] : writable_places()) {
    Transaction write;
    write.prepare(tlm::TLM_WRITE_COMMAND, address, write.own_data(4));
    std::array<unsigned char, 2> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
    write.set_byte_enable_ptr(enables.data());
    write.set_byte_enable_length(enables.size());
    EXPECT_EQ(access(link, write), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE) << link;
  }
  EXPECT_NE(port.read_config(PCI_COMMAND) & PCI_COMMAND_MASTER, 0);
}

TEST_F(OuterSockets, RefuseANarrowStreamingWidth) {
  for (const auto& [link, address] : writable_places()) {
    Transaction write;
    write.prepare(tlm::TLM_WRITE_COMMAND, address, write.own_data(4));
    write.set_streaming_width(2);
    EXPECT_EQ(access(link, write), tlm::TLM_BURST_ERROR_RESPONSE) << link;
  }
  EXPECT_NE(port.read_config(PCI_COMMAND) & PCI_COMMAND_MASTER, 0);
}

TEST_F(OuterSockets, AnswerDebugReadsInNoTime) {
  const std::uint64_t table = bar(abi::kMsixBar);
  const std::uint64_t registers = bar(1);
  const std::uint32_t version = port.read(registers);
  const Time before = now();
  EXPECT_EQ(peek("config", PCI_VENDOR_ID), 0x0820'15AD);
  EXPECT_EQ(peek("mmio", table + PCI_MSIX_ENTRY_LOWER_ADDR).value_or(0) >> 20,
            sim::kMsiAddress >> 20);
  EXPECT_EQ(peek("mmio", registers), version);
  EXPECT_EQ(peek("mmio", 0x10), std::nullopt);
  EXPECT_EQ(now(), before);
  EXPECT_THAT(system.diagnostics, testing::IsEmpty());
}

/// A bare adapter whose configuration space is read by nb_transport, which the modelled host never
/// does.
class ConfigReader : public sc_core::sc_module {
 public:
  std::vector<std::uint32_t> values;
  InitiatorPort port{"port", [this](Payload& read, Time /*at*/) {
                       values.push_back(abi::load<std::uint32_t>({read.get_data_ptr(), 4}));
                     }};

  ConfigReader(const sc_core::sc_module_name& name, Manner manner)
      : sc_module(name), link_("link", manner) {
    link_.join(port.socket, adapter_.config);
    adapter_.dma.bind(adapter_.mmio);
    adapter_.ethernet_out.bind(adapter_.ethernet_in);
    adapter_.intx.bind(intx_);
    adapter_.reset.bind(reset_);
  }

 private:
  CheckedLink link_;
  Reports reports_;
  Adapter adapter_{"adapter", reports_};
  sc_core::sc_signal<bool> intx_{"intx"};
  sc_core::sc_signal<bool> reset_{"reset"};
};

class ConfigSocket : public testing::TestWithParam<Manner> {};

TEST_P(ConfigSocket, KeepsTheBaseProtocol) {
  ConfigReader reader("reader", GetParam());
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  for (int i = 0; i < 50; ++i)
    reader.port.send(*Transaction::make(tlm::TLM_READ_COMMAND, PCI_VENDOR_ID, Bytes(4)), now());
  sim::run_until_quiet();
  EXPECT_EQ(reader.values, std::vector<std::uint32_t>(50, 0x0820'15AD));
}

INSTANTIATE_TEST_SUITE_P(Partners, ConfigSocket, testing::ValuesIn(kManners));

}  // namespace
}  // namespace pvrdma::test
