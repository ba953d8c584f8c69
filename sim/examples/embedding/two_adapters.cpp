// Two hosts of platform.h on a cable, which write to each other. The adapters and the cable take
// their values from a preset. Usage: two_adapters PRESET LINE_RATE

#include <iostream>

#include "platform.h"
#include "sim/fabric/ethernet_cable.h"
#include "sim/tools/preset_settings.h"

int sc_main(int argc, char* argv[]) {
  if (argc != 3) {
    std::cerr << "Usage: two_adapters PRESET LINE_RATE\n";
    return 2;
  }
  const pvrdma::PresetSettings preset(argv[1], {{"link.rate", argv[2]}});
  pvrdma::Reports reports;
  platform::Host a("a", reports, 1, 2, {.settings = preset.adapter()});
  platform::Host b("b", reports, 2, 1, {.settings = preset.adapter()});
  pvrdma::EthernetCable cable("cable", reports, {.settings = preset.cable()});
  a.adapter.ethernet_out.bind(cable.from_a);
  cable.to_a.bind(a.adapter.ethernet_in);
  b.adapter.ethernet_out.bind(cable.from_b);
  cable.to_b.bind(b.adapter.ethernet_in);
  sc_core::sc_start(1, sc_core::SC_MS);
  return 0;
}
