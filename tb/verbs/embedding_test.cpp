// The installed API, through the installed headers alone.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/adapter.h"
#include "sim/verbs/verbs.h"

namespace pvrdma::verbs {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Verbs : public testing::Test {
 protected:
  struct Side {
    Side(Cluster& cluster, std::uint32_t node) : process(cluster, node) {}
    Process process;
    MemoryRegion memory{process, 200};
    CompletionQueue cq{process, 16};
    QueuePair qp{process, cq};
  };

  Verbs() {
    a_.qp.connect(b_.qp.address());
    b_.qp.connect(a_.qp.address());
  }

  Time timed_write(std::uint32_t rkey, abi::WcStatus expected = abi::WcStatus::success) {
    a_.qp.post_send({.opcode = abi::WrOpcode::rdma_write,
                     .sges = a_.memory.sge(0, 8),
                     .remote_address = b_.memory.address(16),
                     .rkey = rkey});
    EXPECT_EQ(a_.cq.wait(kMillisecond).value().status, expected);
    return a_.process.time();
  }

  Reports reports_;
  Cluster cluster_{reports_};
  Side a_{cluster_, 0};
  Side b_{cluster_, 1};
};

TEST_F(Verbs, AWriteLandsWhereItWasSentAndIsCounted) {
  std::vector<std::uint64_t> landed;
  b_.memory.on_write([&landed](std::uint64_t offset, auto /*bytes*/) { landed.push_back(offset); });
  a_.memory.store<std::uint64_t>(0, 42);
  timed_write(b_.memory.rkey());
  run_for(10 * kMicrosecond);
  EXPECT_EQ(b_.memory.load<std::uint64_t>(16), 42U);
  EXPECT_THAT(landed, testing::ElementsAre(16));
  EXPECT_EQ(reports_.counters("node.0").at("roce.tx_data_packets"), 1U);
  EXPECT_EQ(reports_.counters("node.1").at("roce.tx_data_packets"), 0U);
}

TEST_F(Verbs, ComputingDelaysTheNextRequestByItsLength) {
  const Time warm = timed_write(b_.memory.rkey());
  const Time plain = timed_write(b_.memory.rkey());
  a_.process.compute(50 * kMicrosecond);
  const Time delayed = timed_write(b_.memory.rkey());
  EXPECT_NEAR(to_ns(delayed - plain) - to_ns(plain - warm), 50'000, 10);
}

TEST_F(Verbs, AWrongKeyIsDiagnosedByThePeer) {
  std::string heard;
  reports_.on_diagnostic(
      [&heard](const Diagnostic& what) { heard += what.component + " " + what.name; });
  timed_write(b_.memory.rkey() + 1, abi::WcStatus::rem_access_err);
  EXPECT_EQ(heard, "node.1 refused_request");
  EXPECT_FALSE(reports_.failure());
  EXPECT_EQ(sc_core::sc_report_handler::get_count(sc_core::SC_WARNING), 0);
}

TEST_F(Verbs, WithoutAHandlerADiagnosticIsASystemCWarning) {
  testing::internal::CaptureStdout();
  timed_write(b_.memory.rkey() + 1, abi::WcStatus::rem_access_err);
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
              HasSubstr("Warning: pvrdma/refused_request: node.1: QP "));
}

TEST_F(Verbs, ADatagramTakesASharedReceiveAndRaisesAnEvent) {
  SharedReceiveQueue srq(b_.process, 4);
  QueuePair sender(a_.process, a_.cq, a_.cq, {.type = abi::QpType::ud});
  QueuePair receiver(b_.process, b_.cq, b_.cq, {.type = abi::QpType::ud}, &srq);
  sender.connect();
  receiver.connect();
  int entries = 0;
  int events = 0;
  b_.cq.on_entry([&entries] { ++entries; });
  b_.cq.on_event([&events] { ++events; });
  b_.cq.arm();
  ASSERT_TRUE(srq.post_recv({.id = 7, .sges = b_.memory.sge(0, 200)}));

  a_.memory.store<std::uint32_t>(0, 0xC0FFEE);
  const abi::UdOperands route = sender.route_to(receiver.address());
  ASSERT_TRUE(sender.post_send({.sges = a_.memory.sge(0, 4), .to = &route}));
  ASSERT_TRUE(run_until([&events] { return events == 1; }, kMillisecond));
  const abi::Cqe cqe = b_.cq.poll().value();
  EXPECT_EQ(cqe.wr_id, 7U);
  EXPECT_EQ(cqe.qp, receiver.handle());
  EXPECT_EQ(entries, 1);
  EXPECT_EQ(b_.memory.load<std::uint32_t>(40), 0xC0FFEEU);  // Behind the GRH.
}

TEST_F(Verbs, WhatDoesNotExistIsNamed) {
  EXPECT_THAT(
      [this] { a_.memory.store<std::uint32_t>(197, 0); },
      ThrowsMessage<std::out_of_range>("4 bytes at offset 197 leave a region of 200 bytes"));
  EXPECT_THAT([this] { const Process process(cluster_, 2); },
              ThrowsMessage<std::out_of_range>(HasSubstr("no node 2")));
  EXPECT_THAT([this] { reports_.counters("node.2"); },
              ThrowsMessage<std::out_of_range>(HasSubstr("'node.2'")));
}

TEST(EmbeddedAdapter, TakesOnlyItsOwnKeys) {
  Reports reports;
  const auto build = [&reports](const char* key) {
    const Adapter adapter("nic", reports, {.settings = {{key, "on"}}});
  };
  EXPECT_THAT([&] { build("host.iommu"); },
              ThrowsMessage<std::runtime_error>(HasSubstr("'host.iommu'")));
  build("option.inline");
  EXPECT_EQ(reports.counters("nic").at("dma.reads"), 0U);
}

}  // namespace
}  // namespace pvrdma::verbs
