// Every verb's stages, at each node, against arithmetic.

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <utility>

#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

using Expected = std::map<std::pair<std::string, std::uint32_t>, double>;

const Settings kRoundFigures{{"pcie.gen", "4"},
                             {"pcie.lanes", "16"},
                             {"pcie.link_overhead", "0%"},
                             {"pcie.latency", "200ns"},
                             {"host.memory_latency", "80ns"},
                             {"host.write_latency", "30ns"},
                             {"host.post_send", "40ns"},
                             {"host.post_recv", "35ns"},
                             {"host.doorbell", "25ns"},
                             {"host.poll", "45ns"},
                             {"dma.read_latency", "20ns"},
                             {"dma.copy_rate", "100000Gbps"},
                             {"dma.request_interval", "0ns"},
                             {"qp.tx_latency", "100ns"},
                             {"qp.rx_latency", "70ns"},
                             {"qp.atomic_time", "55ns"},
                             {"link.delay", "500ns"},
                             {"link.rate", "10Gbps"},
                             {"slice.clock", "10GHz"}};

constexpr double pcie_ns(double bytes) { return 8 * bytes / (16 * 16 * 128.0 / 130); }
constexpr double dma_read_ns(double bytes) { return pcie_ns(24 + 20 + bytes) + 400 + 80 + 20; }
constexpr double dma_write_ns(double bytes) { return pcie_ns(24 + bytes) + 200 + 30; }
/// `bytes` are what follows the BTH.
constexpr double wire_ns(double bytes) { return 500 + (82 + bytes) * 8 / 10; }
/// A CQE and its index, when they follow another write at once.
constexpr double kCqeNs = pcie_ns(24 + 64 + 24 + 4);

/// From posting until the responder has decided on a request with these bytes behind its BTH.
Expected request_stages(double bytes) {
  return {{{"post", 0}, 40 + 25},
          {{"doorbell", 0}, pcie_ns(24 + 4) + 200},
          {{"index_fetch", 0}, dma_read_ns(4)},
          {{"wqe_fetch", 0}, dma_read_ns(128)},
          {{"transmit", 0}, 100},
          {{"wire", 0}, wire_ns(bytes)},
          {{"receive", 1}, 70}};
}

/// Before its CQE, the requester writes its consumer index.
Expected acknowledgement_stages() {
  return {{{"payload_read", 0}, dma_read_ns(64)},
          {{"ack", 1}, 100 + wire_ns(4)},
          {{"ack", 0}, 70},
          {{"cqe_write", 0}, dma_write_ns(4) + kCqeNs},
          {{"poll", 0}, 45}};
}

/// The responder reads `size` bytes, and they come back behind an AETH.
Expected response_stages(double size) {
  return {{{"payload_read", 1}, dma_read_ns(size)},
          {{"transmit", 1}, 100},
          {{"wire", 1}, wire_ns(4 + size)},
          {{"receive", 0}, 70},
          {{"payload_write", 0}, dma_write_ns(size)},
          {{"cqe_write", 0}, pcie_ns(24 + 4) + kCqeNs},
          {{"poll", 0}, 45}};
}

void expect_stages(Verb verb, Transport transport, std::initializer_list<Expected> parts) {
  Expected expected;
  for (const Expected& part : parts) {
    for (const auto& [place, ns] : part) expected[place] += ns;
  }
  const Result result =
      result_of(Flow{.name = "one", .verb = verb, .transport = transport, .count = 1, .warmup = 8},
                kRoundFigures);
  for (const std::string_view view : kStageNames) {
    const std::string name(view);
    for (const std::uint32_t node : {0, 1}) {
      // The slice takes up to three cycles.
      EXPECT_NEAR(stage_ns(result.stages, name, node), (expected[{name, node}]), 0.35)
          << name << " at node " << node;
    }
  }
  for (const Step& step : result.waterfall) {
    EXPECT_GT((expected[{step.stage, step.node}]), 0) << step.stage << " at node " << step.node;
  }
}

TEST(Stages, OfAWrite) {
  expect_stages(Verb::write, Transport::rc, {request_stages(16 + 64), acknowledgement_stages()});
}

TEST(Stages, OfASend) {
  expect_stages(
      Verb::send, Transport::rc,
      {request_stages(64), acknowledgement_stages(), {{{"recv_wqe_fetch", 1}, dma_read_ns(32)}}});
}

TEST(Stages, OfARead) {
  expect_stages(Verb::read, Transport::rc, {request_stages(16), response_stages(64)});
}

TEST(Stages, OfBothAtomics) {
  for (const Verb verb : {Verb::fetch_add, Verb::compare_swap}) {
    expect_stages(verb, Transport::rc,
                  {request_stages(28), response_stages(8), {{{"receive", 1}, 55}}});
  }
}

TEST(Stages, OfADatagram) {
  expect_stages(Verb::send, Transport::ud,
                {request_stages(8 + 64),
                 {{{"payload_read", 0}, dma_read_ns(64)},
                  {{"recv_wqe_fetch", 1}, dma_read_ns(32)},
                  {{"payload_write", 1}, pcie_ns(24 + 40) + dma_write_ns(64)},
                  {{"cqe_write", 1}, pcie_ns(24 + 4) + kCqeNs},
                  {{"poll", 1}, 45 + 35 + 25}}});
}

TEST(Stages, WaitingForThePortIsNotTheWire) {
  const Scenario scenario{
      .nodes = 3,
      .flows = {
          {.name = "get", .verb = Verb::read, .count = 5, .start = 100 * kMicrosecond, .rate = 3e4},
          {.name = "bulk",
           .src = 1,
           .dst = 2,
           .sizes = {{65536, 65536}},
           .count = 100,
           .qps = 4,
           .depth = 16}}};
  const Result get = results_of({scenario, {{"switch.hops", "1"}}}).at(0);
  // Four engines take turns at 100 Gb/s, and the response is behind most of its engine's 64 KiB.
  EXPECT_NEAR(stage_ns(get.stages, "transmit", 1), 4 * 60000 * 8 / 100.0, 2000);
  // Each way has one switch, in which no other flow shares its port.
  EXPECT_LT(stage_ns(get.stages, "wire"), 2 * (300 + 2 * 10 + 2 * 15));
}

TEST(Stages, WaitingForTheReceiversBufferIsNotTheWire) {
  const Result result = result_of(short_test("write_bw", 4096, 200),
                                  {{"node.1.pcie.lanes", "1"}, {"qp.rx_buffer", "8KiB"}});
  EXPECT_NEAR(stage_ns(result.stages, "wire"), 10 + (4096 + 98) * 8 / 100.0, 0.01);
}

TEST(Stages, ADoorbellCrossesTheLinkEvenIfAnEarlierOneFindsItsRequest) {
  const Result result = result_of(short_test("write_bw", 64, 2000), {{"pcie.latency", "300ns"}});
  EXPECT_NEAR(stage_ns(result.stages, "doorbell"), 305, 5);
}

}  // namespace
}  // namespace pvrdma::sim
