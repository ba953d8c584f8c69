#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <numeric>
#include <string>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/frame.h"
#include "sim/fabric/fabric.h"

namespace pvrdma::sim {

/// Sends numbered IPv4 frames as fast as its port takes them, and records those that arrive.
class TestNode : public sc_core::sc_module {
 public:
  struct Received {
    Time at = 0;
    Time wait = 0;
    Time held = 0;  ///< Until the node had room for it.
    std::vector<std::uint8_t> bytes;
    std::size_t sender() const { return bytes[11] - 1U; }
    unsigned number() const { return bytes[18] << 8 | bytes[19]; }
  };

  tlm_utils::simple_initiator_socket<TestNode> out{"out"};
  tlm_utils::simple_target_socket<TestNode> in{"in"};
  std::vector<Received> received;
  std::vector<std::vector<std::uint8_t>> sent;
  Time consume_time = 0;  ///< If not zero, END_REQ is withheld so long after each frame's arrival.
  Time own_wait = 0;      ///< What each frame says it has queued inside the node.
  Time lead = 0;          ///< How far ahead of its first bit a frame is offered.
  std::uint8_t traffic_class = 0;  ///< Of the frames that send() makes next, as is the port.
  std::uint16_t source_port = 0;

  TestNode(const sc_core::sc_module_name& name, std::size_t index)
      : sc_module(name), index_(index) {
    out.register_nb_transport_bw(this, &TestNode::port_free);
    in.register_nb_transport_fw(this, &TestNode::receive);
  }

  void send(const std::array<std::uint8_t, 6>& to, std::size_t size, unsigned count = 1) {
    for (unsigned i = 0; i < count; ++i) {
      std::vector<std::uint8_t> bytes(size);
      std::ranges::copy(to, bytes.begin());
      std::ranges::copy(Fabric::mac_of(index_), bytes.begin() + 6);
      bytes[12] = 0x08;
      bytes[15] = traffic_class;
      bytes[18] = sent.size() >> 8;
      bytes[19] = sent.size();
      bytes[29] = index_;
      bytes[33] = to[5];
      bytes[34] = source_port >> 8;
      bytes[35] = source_port;
      sent.push_back(bytes);
    }
    sender_.ring_by(0);
  }
  void send(std::size_t to, std::size_t size, unsigned count = 1) {
    send(Fabric::mac_of(to), size, count);
  }
  std::size_t offered() const { return offered_; }

 private:
  void send_next() {
    if (offered_ == sent.size()) return;
    const FrameRef frame = Frame::copy_of(sent[offered_++]);
    frame->tag().wait = own_wait;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = sc_core::sc_time::from_value(lead);
    if (out->nb_transport_fw(*frame, phase, delay) == tlm::TLM_COMPLETED) {
      port_free(*frame, phase, delay);
    }
  }
  tlm::tlm_sync_enum port_free(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                               sc_core::sc_time& delay) {
    sender_.ring_by(instant_of(delay) - std::min(lead, instant_of(delay)));
    return tlm::TLM_COMPLETED;
  }
  tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& payload, tlm::tlm_phase&,
                             sc_core::sc_time& delay) {
    const FrameRef frame = Frame::adopt(payload);
    received.push_back({instant_of(delay),
                        frame->tag().wait,
                        instant_of(delay) - frame->tag().arrived,
                        {frame->bytes().begin(), frame->bytes().end()}});
    if (consume_time == 0) return tlm::TLM_COMPLETED;
    consuming_ = &payload;
    consumer_.ring_by(instant_of(delay) + consume_time);
    return tlm::TLM_ACCEPTED;
  }
  void consumed() {
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    in->nb_transport_bw(*consuming_, phase, delay);
  }

  std::size_t index_;
  std::size_t offered_ = 0;
  tlm::tlm_generic_payload* consuming_ = nullptr;
  Alarm sender_{[this] { send_next(); }};
  Alarm consumer_{[this] { consumed(); }};
};

/// Test nodes on a fabric.
struct TestNetwork {
  TestNetwork(const std::vector<LinkParams>& links, const SwitchParams& switches,
              std::uint64_t seed = 1)
      : fabric(sc_core::sc_gen_unique_name("fabric"), links, switches, seed, monitor) {
    for (std::size_t i = 0; i < links.size(); ++i) {
      TestNode& node = nodes.emplace_back(sc_core::sc_gen_unique_name("node"), i);
      node.out.bind(fabric.from_node(i));
      fabric.to_node(i).bind(node.in);
    }
  }
  TestNetwork(std::size_t count, const LinkParams& link, const SwitchParams& switches = {},
              std::uint64_t seed = 1)
      : TestNetwork(std::vector(count, link), switches, seed) {}

  TestNode& operator[](std::size_t node) { return nodes[node]; }
  Counter count(const std::string& component, const std::string& name) const {
    return monitor.components().at(component).counters.at(name);
  }

  Monitor monitor;
  Fabric fabric;
  std::deque<TestNode> nodes;
};

/// With FCS, preamble and gap, a frame of this size takes 100 ns at 100 Gb/s.
inline constexpr std::size_t k100nsFrame = 1250 - 24;

inline std::vector<unsigned> numbers_from(const TestNode& node, std::size_t sender) {
  std::vector<unsigned> numbers;
  for (const TestNode::Received& frame : node.received) {
    if (frame.sender() == sender) numbers.push_back(frame.number());
  }
  return numbers;
}

inline std::vector<unsigned> counting_to(unsigned count) {
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace pvrdma::sim
