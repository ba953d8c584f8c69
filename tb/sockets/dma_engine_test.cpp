// The DMA engine against a host that uses every path that TLM's base protocol allows.

#include "model/dma/dma_engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tlm_utils/passthrough_target_socket.h>

#include <cstring>
#include <deque>
#include <vector>

#include "model/abi/bytes.h"
#include "model/core/random.h"
#include "model/dma/blocking_bridge.h"
#include "model/dma/dma_port.h"
#include "model/dma/page_walker.h"

namespace pvrdma {
namespace {

using testing::ElementsAre;

struct Seen {
  DmaPurpose purpose;
  bool write;
  std::uint64_t address;
  Time at;
};

class FickleHost : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<FickleHost> socket{"socket"};
  std::vector<std::uint8_t> memory = std::vector<std::uint8_t>(0x10000);
  std::vector<Seen> seen;

  explicit FickleHost(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_nb_transport_fw(this, &FickleHost::nb_transport);
    socket.register_b_transport(this, &FickleHost::b_transport);
  }
  void store(std::uint64_t address, std::uint64_t value) {
    std::memcpy(&memory.at(address), &value, sizeof value);
  }

 private:
  void access(tlm::tlm_generic_payload& payload, Time at) {
    seen.push_back(
        {payload.get_extension<DmaTag>()->purpose, payload.is_write(), payload.get_address(), at});
    std::uint8_t* place = &memory.at(payload.get_address());
    if (payload.is_write()) std::memcpy(place, payload.get_data_ptr(), payload.get_data_length());
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), place, payload.get_data_length());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    wait(100, sc_core::SC_NS);
    access(payload, now());
  }

  void call_back(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase, Time at) {
    alarms_
        .emplace_back([this, &payload, phase]() mutable {
          if (open_ == &payload) open_ = nullptr;
          sc_core::sc_time delay;
          socket->nb_transport_bw(payload, phase, delay);
        })
        .ring_by(at);
  }

  tlm::tlm_sync_enum nb_transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                  sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    EXPECT_EQ(open_, nullptr) << "request exclusion";
    EXPECT_GE(instant_of(delay), ended_) << "request exclusion";
    access(payload, instant_of(delay));
    ended_ = instant_of(delay) + 1 + random_.below(100 * kNanosecond);
    const Time responds = ended_ + 1 + random_.below(kMicrosecond);
    const std::uint64_t way = random_.below(5);
    if (way < 2) {
      open_ = &payload;
      if (way == 0) call_back(payload, tlm::END_REQ, ended_);
      call_back(payload, tlm::BEGIN_RESP, responds);
      return tlm::TLM_ACCEPTED;
    }
    delay = delay_until(ended_);
    if (way == 2) return tlm::TLM_COMPLETED;
    phase = way == 3 ? tlm::BEGIN_RESP : tlm::END_REQ;
    if (way == 4) call_back(payload, tlm::BEGIN_RESP, responds);
    return tlm::TLM_UPDATED;
  }

  Random random_{1, "host"};
  std::deque<Alarm> alarms_;
  const tlm::tlm_generic_payload* open_ = nullptr;
  Time ended_ = 0;
};

/// The engine and the walker, with one client.
class DmaUnit : public sc_core::sc_module {
 public:
  DmaPort client;
  DmaEngine engine;

  DmaUnit(const sc_core::sc_module_name& name, const Scope& scope)
      : sc_module(name),
        engine("engine", {.ordered_target = true}, scope),
        walker_("walker", {}, scope) {
    client.socket().bind(engine.from_qp_engine.socket);
    walker_.dma.socket().bind(engine.from_walker.socket);
    engine.tlb.socket().bind(walker_.requests.socket);
    engine.reset.bind(reset_);
    engine.write({.bus_master = true});
  }

 private:
  PageWalker walker_;
  sc_core::sc_signal<bool> reset_{"reset"};
};

class Dma : public testing::Test {
 protected:
  /// Pages 0 and 513 of a region whose directory is at 0x1000.
  Dma() {
    host.store(0x1000, 0x2000);
    host.store(0x1008, 0x3000);
    host.store(0x2000, 0x8000);
    host.store(0x3008, 0x9000);
  }
  void start() {
    unit.engine.host.socket.bind(host.socket);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }
  static Location in_region(std::uint64_t offset) { return {offset, 0x1000, 1}; }
  std::vector<std::uint64_t> addresses() const {
    std::vector<std::uint64_t> list;
    list.reserve(host.seen.size());
    for (const Seen& seen : host.seen) list.push_back(seen.address);
    return list;
  }
  void expect_fetches_in_order() {
    std::vector<std::uint64_t> values;
    std::vector<std::uint64_t> expected;
    for (std::uint64_t i = 0; i < 200; ++i) {
      host.store(0x4000 + 8 * i, i);
      expected.push_back(i);
      dma.post(DmaPurpose::cqe, 0x5000, abi::bytes_of(i));
      dma.fetch(DmaPurpose::send_wqe, 0x4000 + 8 * i, 8, [&values](const DmaResult& result) {
        values.push_back(abi::load<std::uint64_t>(result.data));
      });
    }
    bool fenced = false;
    Alarm after([&] {
      fenced = true;
      EXPECT_EQ(values, expected);
      EXPECT_EQ(host.memory[0x5000], 199);
    });
    dma.accesses().await(after);
    sc_core::sc_start();
    EXPECT_TRUE(fenced);
  }

  Monitor monitor;
  FickleHost host{"host"};
  DmaUnit unit{"unit", Scope(monitor, "node.0")};
  DmaPort& dma = unit.client;
  FrameRef frame = Frame::copy_of(std::vector<std::uint8_t>(8, 0xAB));
};

TEST_F(Dma, FetchesAreDeliveredInOrderWhateverTheHostDoes) {
  start();
  expect_fetches_in_order();
}

TEST_F(Dma, TheBridgeServesAHostThatOnlyBlocks) {
  BlockingBridge bridge("bridge");
  unit.engine.host.socket.bind(bridge.from_adapter);
  bridge.to_host.bind(host.socket);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  expect_fetches_in_order();
  EXPECT_GE(now(), 400 * (100 * kNanosecond));
}

TEST_F(Dma, AMissIsTwoDependentReadsAndTheNextAccessHits) {
  start();
  const auto ignore = [](const DmaResult&) {};
  dma.read(in_region(513 * 4096 + 16), frame->bytes(), frame, false, ignore);
  dma.read(in_region(513 * 4096 + 32), frame->bytes(), frame, false, ignore);
  sc_core::sc_start();
  dma.read(in_region(513 * 4096 + 48), frame->bytes(), frame, false, ignore);
  sc_core::sc_start();
  EXPECT_THAT(addresses(), ElementsAre(0x1008, 0x3008, 0x9010, 0x9020, 0x9030));
}

TEST_F(Dma, NeitherAWriteNorAnOrderedReadPassesAWriteThatAwaitsItsPage) {
  start();
  const auto ignore = [](const DmaResult&) {};
  const FrameRef into = Frame::allocate(8);
  dma.write(in_region(0), frame->bytes(), frame, {}, ignore);
  dma.post(DmaPurpose::msix, 0x5000, frame->bytes());
  dma.read({0x8000}, into->bytes(), into, true, ignore);
  sc_core::sc_start();
  EXPECT_THAT(addresses(), ElementsAre(0x1000, 0x2000, 0x8000, 0x5000, 0x8000));
  EXPECT_EQ(into->bytes()[0], 0xAB);
}

}  // namespace
}  // namespace pvrdma
