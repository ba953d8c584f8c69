#pragma once

#include <cstdint>

namespace pvrdma::sim {

struct Message {
  std::uint32_t qp = 0;        ///< Its index in the channel.
  std::uint32_t sequence = 0;  ///< Among the QP's messages.
  std::uint32_t size = 0;
  bool measured = false;
  bool duplicate = false;   ///< Another copy of a datagram that has been received.
  std::uint32_t place = 0;  ///< In the working set, if it has drawn one.
};

}  // namespace pvrdma::sim
