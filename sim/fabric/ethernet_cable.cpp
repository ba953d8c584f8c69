#include "sim/fabric/ethernet_cable.h"

#include <string>

#include "sim/fabric/downlink.h"
#include "sim/fabric/uplink.h"

namespace pvrdma {

struct EthernetCable::End {
  End(const sim::LinkParams& link, const Scope& scope, std::uint64_t seed)
      : uplink(link, scope, seed, no_tap), downlink(scope, /*pfc=*/true, uplink.cable()) {}

  void send_to(End& peer) {
    peer.downlink.connect(uplink.cable());
    uplink.connect([&peer](FrameRef& frame, Time /*first_bit*/, Time last_bit) {
      peer.downlink.deliver(frame, last_bit);
    });
  }

  const sim::Fabric::Tap no_tap;
  sim::Uplink uplink;
  sim::Downlink downlink;
};

EthernetCable::EthernetCable(const sc_core::sc_module_name& name, Reports& reports,
                             const CableConfig& config)
    : sc_module(name) {
  sim::LinkParams link;
  ParameterTable table;
  link.declare(table);
  for (const Setting& setting : config.settings) table.set(setting.key, setting.value);

  const std::string own = this->name();
  a_ = std::make_unique<End>(link, Scope(reports.monitor(), own + ".a", 0), config.seed);
  b_ = std::make_unique<End>(link, Scope(reports.monitor(), own + ".b", 1), config.seed);
  a_->send_to(*b_);
  b_->send_to(*a_);
  from_a.bind(a_->uplink.socket());
  a_->downlink.socket().bind(to_a);
  from_b.bind(b_->uplink.socket());
  b_->downlink.socket().bind(to_b);
}

EthernetCable::~EthernetCable() = default;

}  // namespace pvrdma
