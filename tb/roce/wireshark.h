#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "sim/report/pcap_writer.h"
#include "tb/cli/program.h"

namespace pvrdma::roce {

/// A capture, and what tshark makes of it.
struct Wireshark {
  /// A line for each frame, with commas between the fields.
  std::string fields(const std::vector<std::string>& names) {
    capture.close();
    // Its guess at RPC over RDMA takes correct short SENDs for malformed calls.
    const sim::Finished finished = sim::shell(fmt::format(
        "tshark -n -r frames.pcap --disable-protocol rpcordma -o ip.check_checksum:TRUE "
        "-T fields -E separator=, -e {}",
        fmt::join(names, " -e ")));
    EXPECT_THAT(finished, sim::Succeeds());
    return finished.out;
  }

  sim::Scratch scratch;
  sim::PcapWriter capture{"frames.pcap"};
};

}  // namespace pvrdma::roce
