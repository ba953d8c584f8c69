#include "tb/fuzz/drivers/drivers.h"

// libFuzzer has the main function, but SystemC's library refers to this one.
extern "C" int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pvrdma::fuzz::drive_device({data, size});
  return 0;
}
