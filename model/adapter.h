#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "model/core/reports.h"
#include "model/core/setting.h"
#include "model/slice/slice_factory.h"

namespace pvrdma {

struct AdapterParams;

struct AdapterConfig {
  /// Changes to the declared defaults of the keys "device.", "option.", "dma.", "qp.", "cc." and
  /// "slice.".
  std::vector<Setting> settings;
  /// The address of the Ethernet function that it is paired with.
  std::array<std::uint8_t, 6> mac{2, 0, 0, 0, 0, 1};
  SliceFactory slice = tlm_slice_factory();
  /// Says that the target of `dma` makes writes visible in the order of their requests, and that no
  /// read passes them, as on PCIe. Otherwise each write waits for the response to the one before.
  bool ordered_dma = false;
  /// Modules of your own, which must outlive the adapter. One that is keyed by an inner module,
  /// such as "page_walker", takes its place, and needs sockets of the same names. One that is keyed
  /// by an inner initiator socket, such as "dma_engine.translate", goes into that link, and needs
  /// one target and one initiator socket.
  std::map<std::string, sc_core::sc_module*> modules;
};

/// The PVRDMA PCI function. Every socket follows the TLM-2.0 base protocol. A request with disabled
/// bytes or a narrow streaming width gets an error, and transport_dbg reads `config` and the BARs.
class Adapter : public sc_core::sc_module {
 public:
  /// Configuration space; the address is the offset. An access completes at once.
  tlm::tlm_target_socket<> config{"config"};
  /// The three BARs, by bus address. A BAR2 write is posted and completes at once. Any other
  /// access is answered when it has taken effect, which may need DMA: by BEGIN_RESP on the
  /// backward path, or by a b_transport that waits.
  tlm::tlm_target_socket<> mmio{"mmio"};
  /// Host memory and MSI-X messages, by nb_transport. A target may keep a completed write, and
  /// with it the data, by acquire().
  tlm::tlm_initiator_socket<> dma{"dma"};
  /// One frame per write. BEGIN_REQ stands for its last bit; a full buffer withholds END_REQ.
  tlm::tlm_target_socket<> ethernet_in{"ethernet_in"};
  /// BEGIN_REQ stands for a frame's first bit, and END_REQ for the port being free again.
  tlm::tlm_initiator_socket<> ethernet_out{"ethernet_out"};
  sc_core::sc_out<bool> intx{"intx"};
  /// A rising edge returns the function to its power-on state.
  sc_core::sc_in<bool> reset{"reset"};

  /// It reports under its full SystemC name. Throws std::runtime_error for a bad setting.
  Adapter(const sc_core::sc_module_name& name, Reports& reports, const AdapterConfig& options = {});
  /// For the project's own platforms.
  Adapter(const sc_core::sc_module_name& name, const AdapterParams& params, const Scope& scope,
          const std::array<std::uint8_t, 6>& mac,
          const SliceFactory& make_slice = tlm_slice_factory(),
          const std::map<std::string, sc_core::sc_module*>& own_modules = {});
  ~Adapter() override;

  /// The pause outputs of the MAC, which lies behind `ethernet_out`: a bit for each priority that
  /// PFC holds. Without it, a withheld END_REQ holds them all.
  void set_paused_priorities(std::uint8_t priorities);

  /// A line for each QP, which ends with what it waits for. For people, not for parsing.
  std::string dump() const;
  /// The same, of only the QPs that have unfinished work.
  std::string dump_waiting() const;

 private:
  void connect_modules(const std::map<std::string, sc_core::sc_module*>& own_modules);

  struct Modules;
  std::unique_ptr<Modules> modules_;
};

}  // namespace pvrdma
