#pragma once

// Two hosts back to back, with the RTL slice in lockstep, for tests written against the verbs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/core/random.h"
#include "model/roce/packet.h"
#include "rtl/cosim/slice_factory.h"
#include "sim/host/stepping.h"
#include "sim/system/system.h"

namespace pvrdma::test {

using abi::EventType;
using abi::QpState;
using abi::WcStatus;
using abi::WrOpcode;
using roce::Opcode;
using Bytes = std::vector<std::uint8_t>;
using Settings = std::vector<Setting>;

inline Bytes random_bytes(std::size_t size, std::uint64_t seed) {
  Random random(seed, "bytes");
  Bytes bytes(size + 8);
  for (std::size_t at = 0; at < size; at += 8)
    std::ranges::copy(abi::bytes_of(random.bits()), &bytes[at]);
  bytes.resize(size);
  return bytes;
}

/// A packet as it started onto a cable.
struct Sent {
  std::size_t node = 0;
  Time at = 0;
  roce::Route route;
  roce::Headers headers;
  std::size_t payload_size = 0;
};

/// At its end it expects no stray DMA, no mismatch, and no diagnostic that was not asked for.
class Rig : private Observer {
 public:
  Rig(std::initializer_list<Setting> settings) : Rig(Settings(settings)) {}
  explicit Rig(const Settings& settings = {}, sim::ProbeOptions probe = {.gsi = false})
      : system({.settings = settings,
                .make_slice = cosim::slice_factory(cosim::SliceMode::lockstep, nullptr),
                .probe = probe}) {
    system.monitor().subscribe(*this, 0);
    system.fabric().set_tap([this](std::size_t node, std::span<const std::uint8_t> frame) {
      roce::Packet packet;
      EXPECT_EQ(roce::decode(frame, packet), roce::DecodeError::none);
      sent.push_back({node, now(), packet.route, packet.headers, packet.payload.size()});
      return !drop || !drop(sent.back());
    });
  }
  ~Rig() override {
    system.monitor().unsubscribe(*this);
    EXPECT_THAT(take_diagnostics(), testing::IsEmpty());
    EXPECT_EQ(system.monitor().failure().value_or(Failure{}).message, "");
    EXPECT_EQ(counter(0, "host.unmapped_dma") + counter(1, "host.unmapped_dma") > 0,
              names_unmapped_memory);
  }

  sim::Host& host(std::uint32_t node) { return system.host(node); }
  sim::Driver& driver(std::uint32_t node = 0) { return host(node).driver(); }
  Counter counter(std::uint32_t node, std::string_view name) const {
    return system.counter(node, name);
  }
  std::string take_diagnostics() { return std::exchange(diagnostics_, {}); }

  /// Whether the diagnostics since the last look have all of these words in them.
  testing::AssertionResult diagnosed(const std::vector<std::string>& words) {
    const std::string text = take_diagnostics();
    for (const std::string& word : words) {
      if (text.find(word) == std::string::npos)
        return testing::AssertionFailure() << "no '" << word << "' in: " << text;
    }
    return testing::AssertionSuccess();
  }

  /// The async events since the last look, once all is quiet.
  std::vector<std::pair<EventType, std::uint32_t>> take_events(std::uint32_t node) {
    sim::run_for(20 * kMicrosecond);
    std::vector<std::pair<EventType, std::uint32_t>> events;
    for (const abi::Eqe& event : std::exchange(driver(node).interrupts().async_events(), {}))
      events.emplace_back(event.type, event.info);
    return events;
  }

  std::vector<Sent> sent_by(std::size_t node) const {
    std::vector<Sent> some;
    std::ranges::copy_if(sent, std::back_inserter(some),
                         [node](const Sent& packet) { return packet.node == node; });
    return some;
  }

  /// Drops the packets with these numbers, counted from now over both directions.
  void drop_numbers(std::vector<std::size_t> numbers) {
    drop = [numbers, count = std::size_t{0}](const Sent&) mutable {
      return std::ranges::count(numbers, count++) > 0;
    };
  }

  sim::System system;
  std::vector<Sent> sent;
  std::function<bool(const Sent&)> drop;
  bool names_unmapped_memory = false;  ///< The test itself hands the device such an address.

 private:
  void on_diagnostic(const Diagnostic& diagnostic) override {
    diagnostics_ += diagnostic.name + ": " + diagnostic.message + "\n";
  }

  std::string diagnostics_;
};

struct EndOptions {
  sim::QpInit qp{.send_sges = 4, .recv_sges = 4};
  sim::Owner owner = sim::Owner::user;
  std::uint32_t cq_entries = 256;
  std::uint64_t buffer_size = 65536;
};

/// A QP with all that it needs, and a buffer of random bytes.
struct End {
  End(sim::Host& end_host, const EndOptions& options = {})  // NOLINT(*-explicit-*)
      : host(end_host),
        context(host.driver(), options.owner),
        pd(context),
        sends(context, options.cq_entries),
        receives(context, options.cq_entries),
        buffer(host.allocate(options.buffer_size)),
        mr(pd, buffer),
        qp(pd, sends, receives, options.qp) {
    buffer.write(0, random_bytes(buffer.size(), now()));
  }

  /// A request for `length` bytes at the start of this end's buffer and of the peer's.
  sim::SendRequest request(WrOpcode opcode, const End& peer, std::uint32_t length,
                           std::uint64_t id = 0) const {
    return {.id = id,
            .opcode = opcode,
            .sges = mr.sge(0, length),
            .remote_address = peer.mr.address(),
            .rkey = peer.mr.rkey()};
  }
  void post(const sim::SendRequest& send) { EXPECT_TRUE(qp.post_send(send)); }
  void post_receive(std::uint32_t length, std::uint64_t id = 0, std::uint64_t offset = 0) {
    EXPECT_TRUE(qp.post_recv({id, mr.sge(offset, length)}));
  }
  /// GENERAL_ERR stands for no completion.
  static abi::Cqe next(sim::CompletionQueue& cq) {
    return cq.wait(100 * kSecond).value_or(abi::Cqe{.status = WcStatus::general_err});
  }
  abi::Cqe sent() { return next(sends); }
  abi::Cqe received() { return next(receives); }
  WcStatus run(const sim::SendRequest& send) {
    post(send);
    return sent().status;
  }
  QpState state() { return qp.query().qp_state; }
  Bytes bytes(std::uint64_t length, std::uint64_t offset = 0) const {
    return buffer.read(offset, length);
  }

  sim::Host& host;
  sim::Context context;
  sim::ProtectionDomain pd;
  sim::CompletionQueue sends;
  sim::CompletionQueue receives;
  sim::Buffer buffer;
  sim::MemoryRegion mr;
  sim::QueuePair qp;
};

/// Two connected ends, `a` on node 0 and `b` on node 1.
struct Pair {
  explicit Pair(Rig& rig, const sim::Connection& connection = {}, const EndOptions& options = {})
      : a(rig.host(0), options), b(rig.host(1), options) {
    sim::connect(a.qp, b.qp, connection);
  }

  /// Carries out a request from `a`, and expects it to succeed with the same bytes at both ends.
  void transfer(WrOpcode opcode, std::uint32_t length) {
    const bool receives = opcode != WrOpcode::rdma_write && opcode != WrOpcode::rdma_read;
    const Bytes message = random_bytes(length, now());
    (opcode == WrOpcode::rdma_read ? b : a).buffer.write(0, message);
    if (receives) b.post_receive(length);
    ASSERT_EQ(a.run(a.request(opcode, b, length)), WcStatus::success);
    if (receives) {
      const abi::Cqe cqe = b.received();
      ASSERT_EQ(cqe.status, WcStatus::success);
      ASSERT_EQ(cqe.byte_len, length);
    }
    sim::run_for(20 * kMicrosecond);
    ASSERT_EQ(a.bytes(length), message);
    ASSERT_EQ(b.bytes(length), message);
    ASSERT_FALSE(a.sends.has_entry() || b.receives.has_entry());
  }

  End a;
  End b;
};

inline constexpr EndOptions kKernelEnds{.owner = sim::Owner::kernel};
inline constexpr EndOptions kDatagramEnds{
    .qp = {.type = abi::QpType::ud, .send_sges = 4, .recv_sges = 4}};
inline constexpr std::array kTransferOpcodes{WrOpcode::send, WrOpcode::send_with_imm,
                                             WrOpcode::rdma_write, WrOpcode::rdma_write_with_imm,
                                             WrOpcode::rdma_read};

inline Bytes encode(const roce::Route& route, const roce::Headers& headers,
                    const Bytes& payload = {}) {
  Bytes frame(roce::frame_size(route.encapsulation, headers.opcode, payload.size()));
  roce::encode_headers(route, headers, payload.size(), frame);
  std::ranges::copy(payload, &frame[roce::payload_offset(route.encapsulation, headers.opcode)]);
  roce::seal(route.encapsulation, frame);
  return frame;
}

inline roce::Route route_between(const End& from, const End& to) {
  return {.source_mac = from.qp.address().mac,
          .destination_mac = to.qp.address().mac,
          .source = from.qp.address().gid,
          .destination = to.qp.address().gid};
}

}  // namespace pvrdma::test
