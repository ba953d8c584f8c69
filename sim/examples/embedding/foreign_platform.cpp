// The adapter in the small platform of platform.h, where it writes to itself.

#include "platform.h"

int sc_main(int /*argc*/, char* /*argv*/[]) {
  pvrdma::Reports reports;
  platform::Host host("host", reports, 1, 1);
  host.adapter.ethernet_out.bind(host.adapter.ethernet_in);  // A loopback plug.
  sc_core::sc_start(1, sc_core::SC_MS);
  return 0;
}
