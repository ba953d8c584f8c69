#pragma once

#include <cstdint>
#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "model/core/reports.h"
#include "model/core/setting.h"

namespace pvrdma {

struct CableConfig {
  std::vector<Setting> settings;  ///< Changes to the declared defaults of the keys "link.".
  std::uint64_t seed = 1;         ///< Of its faults.
};

/// A full-duplex cable with a line rate, a delay and faults. An end that takes no more frames
/// pauses the other, as with PFC.
class EthernetCable : public sc_core::sc_module {
 public:
  // For the `ethernet_out` and the `ethernet_in` of the adapter at each end.
  tlm::tlm_target_socket<> from_a{"from_a"};
  tlm::tlm_initiator_socket<> to_a{"to_a"};
  tlm::tlm_target_socket<> from_b{"from_b"};
  tlm::tlm_initiator_socket<> to_b{"to_b"};

  /// Its ends report under its full SystemC name, with ".a" and ".b". Throws std::runtime_error for
  /// a bad setting.
  EthernetCable(const sc_core::sc_module_name& name, Reports& reports,
                const CableConfig& config = {});
  ~EthernetCable() override;

 private:
  struct End;
  std::unique_ptr<End> a_;
  std::unique_ptr<End> b_;
};

}  // namespace pvrdma
