#pragma once

// The device's copies of WQEs. Host memory is read once, and only the copy is trusted.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/abi/work.h"
#include "model/objects/objects.h"
#include "model/roce/opcode.h"
#include "model/roce/psn.h"

namespace pvrdma {

struct SendWqe {
  /// Where it is while in flight: in no place that is counted, in the WqeTable, or to be read
  /// again.
  enum class Residence : std::uint8_t { passing, table, host };

  abi::SendWqeHeader header{};
  std::vector<abi::Sge> sges;
  std::vector<std::uint8_t> inline_data;
  std::uint32_t length = 0;
  abi::WcStatus status = abi::WcStatus::success;  ///< Otherwise it fails when its turn comes.
  abi::WcOpcode completion_opcode = abi::WcOpcode::send;
  roce::Family family = roce::Family::unknown;  ///< Unknown for one that sends nothing.
  bool uses_receive = false;                    ///< It takes a receive WQE of a connected peer.
  Residence residence = Residence::passing;
  roce::Psn first_psn;  ///< Once it has started.
  std::uint32_t packets = 0;

  bool has_flag(std::uint32_t flag) const { return (header.send_flags & flag) != 0; }
  bool expects_data() const {
    return family == roce::Family::read || family == roce::Family::atomic;
  }
  roce::Psn end_psn() const { return first_psn + packets; }
};

struct RecvWqe {
  std::uint64_t wr_id = 0;
  std::vector<abi::Sge> sges;
  std::uint32_t length = 0;  ///< Capped at the largest message.
  std::uint32_t pd = 0;      ///< Of its queue, which for an SRQ need not be the QP's.
  bool malformed = false;
};

// These overwrite `wqe`, and return what is wrong with it, or nothing.
std::string parse_send_wqe(std::span<const std::uint8_t> bytes, const QueuePair& qp, SendWqe& wqe);
std::string parse_recv_wqe(std::span<const std::uint8_t> bytes, std::uint32_t max_sge,
                           RecvWqe& wqe);

}  // namespace pvrdma
