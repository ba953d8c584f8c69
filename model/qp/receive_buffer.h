#pragma once

#include <cstdint>
#include <tlm>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/core/scope.h"

namespace pvrdma {

struct Datapath;

/// The receive port and its finite buffer. A frame takes room until it has been processed, and its
/// payload until PCIe has taken it. Without room, the sender is held up.
class ReceiveBuffer {
 public:
  ReceiveBuffer(Datapath& path, tlm::tlm_target_socket<>& socket);

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  /// A blocking sender cannot be held up, so a frame without room is dropped.
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  /// Takes one of the adapter's own frames. If it returns false, it resumes the egress later.
  bool loop_back(const FrameRef& frame);
  void release(const Frame& frame);

 private:
  bool has_room(std::size_t size) const;
  bool try_admit(tlm::tlm_generic_payload& payload, Time arrival);
  void admit(FrameRef frame, Time arrival);
  void retry();

  Datapath& path_;
  tlm::tlm_target_socket<>& socket_;
  std::uint64_t held_bytes_ = 0;
  tlm::tlm_generic_payload* withheld_ = nullptr;
  Time withheld_arrival_ = 0;
  FrameRef looped_;
  Resource slot_;
  DelayLine<FrameRef> pipeline_;
  Alarm retry_alarm_{[this] { retry(); }};
  Count stalls_;
  Count dropped_;
  Signal held_signal_;
};

}  // namespace pvrdma
