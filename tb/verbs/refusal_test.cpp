// Every limit that the installed verbs can meet is refused by its field, its value and its source.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/verbs/verbs.h"

namespace pvrdma::verbs {
namespace {

class Refusal : public testing::Test {
 protected:
  /// The message of the error that the manual promises.
  template <typename Error = std::runtime_error>
  static std::string of(const std::function<void()>& verb) {
    try {
      verb();
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }
  template <typename Object, typename... Arguments>
  std::string of_making(Arguments&&... arguments) {
    return of([&] { const Object object(process_, arguments...); });
  }
  std::string of_qp(const QpInit& init) { return of_making<QueuePair>(cq_, cq_, init); }
  std::string of_connection(const Connection& connection) {
    QueuePair qp(process_, cq_);
    return of([&] { qp.connect(qp.address(), connection); });
  }
  template <typename Object, typename... Arguments>
  static std::string of_too_many(Arguments&&... arguments) {
    std::deque<Object> objects;
    return of([&] {
      while (objects.size() < 100) objects.emplace_back(arguments...);
    });
  }

  Reports reports_;
  Cluster cluster_{reports_,
                   {.settings = {{"device.max_qp_wr", "512"},
                                 {"device.max_sge", "4"},
                                 {"device.max_cqe", "2048"},
                                 {"device.max_rd_atomic", "3"},
                                 {"device.mtu", "2048"},
                                 {"device.gids", "5"},
                                 {"device.max_qp", "6"},
                                 {"device.max_cq", "7"},
                                 {"device.max_mr", "9"},
                                 {"device.max_srq", "10"},
                                 {"device.max_uar", "8"},
                                 {"node.0.device.max_pd", "3"},
                                 {"node.0.device.max_qp_wr", "65536"},
                                 {"node.0.device.max_sge", "128"},
                                 {"node.0.option.inline", "on"}}}};
  Process process_{cluster_, 1};
  CompletionQueue cq_{process_, 16};
};

TEST_F(Refusal, OfASharedReceiveQueue) {
  EXPECT_EQ(of_making<SharedReceiveQueue>(512U, 4U), "accepted");
  EXPECT_EQ(of_making<SharedReceiveQueue>(513U),
            "node.1: CREATE_SRQ: max_wr is 513; it must be at most 512 (device.max_qp_wr)");
  EXPECT_EQ(of_making<SharedReceiveQueue>(~0U),
            "node.1: CREATE_SRQ: max_wr is 4294967295; it must be at most 512 (device.max_qp_wr)");
  EXPECT_EQ(of_making<SharedReceiveQueue>(1U, 5U),
            "node.1: CREATE_SRQ: max_sge is 5; it must be at most 4 (device.max_sge)");
}

TEST_F(Refusal, OfACompletionQueueOrARegion) {
  EXPECT_EQ(of_making<CompletionQueue>(2048U), "accepted");
  EXPECT_EQ(of_making<CompletionQueue>(2049U),
            "node.1: CREATE_CQ: cqe is 2049; it must be at most 2048 (device.max_cqe)");
  EXPECT_THAT(of_making<CompletionQueue>(~0U), testing::HasSubstr("cqe is 4294967295"));
  EXPECT_EQ(of_making<MemoryRegion>(1U << 30), "accepted");
  EXPECT_EQ(of_making<MemoryRegion>((1U << 30) + 1),
            "node.1: CREATE_MR: length is 1073741825; it must be at most 1073741824 (max_mr_size)");
  EXPECT_THAT(of_making<MemoryRegion>(~std::uint64_t{0}),
              testing::HasSubstr("length is 18446744073709551615"));
}

TEST_F(Refusal, OfAQueuePair) {
  const std::string refused = "node.1: CREATE_QP: ";
  EXPECT_EQ(of_qp({.send_depth = 512, .recv_depth = 512, .send_sges = 4, .recv_sges = 4}),
            "accepted");
  EXPECT_EQ(of_qp({.send_depth = 513}),
            refused + "max_send_wr is 513; it must be at most 512 (device.max_qp_wr)");
  EXPECT_EQ(of_qp({.recv_depth = ~0U}),
            refused + "max_recv_wr is 4294967295; it must be at most 512 (device.max_qp_wr)");
  EXPECT_EQ(of_qp({.send_sges = ~0U}),
            refused + "max_send_sge is 4294967295; it must be at most 4 (device.max_sge)");
  EXPECT_EQ(of_qp({.recv_sges = 5}),
            refused + "max_recv_sge is 5; it must be at most 4 (device.max_sge)");
  EXPECT_EQ(of_qp({.max_inline = 8}),
            refused + "max_inline_data is 8; it must be at most 0 (option.inline is off)");
  EXPECT_EQ(of_qp({.type = abi::QpType::uc}),
            refused + "qp_type is 3; it must be 1, 2 or 4 (GSI, RC or UD)");

  Process roomy(cluster_, 0);
  CompletionQueue cq(roomy, 16);
  EXPECT_THAT(of([&] { const QueuePair qp(roomy, cq, cq, {.max_inline = 945}); }),
              testing::HasSubstr("max_inline_data is 945; it must be at most 944"));
  // A page for each send WQE, one for the receives and one for the indices.
  EXPECT_THAT(
      of([&] { const QueuePair qp(roomy, cq, cq, {.send_depth = 65536, .send_sges = 128}); }),
      testing::HasSubstr("total_chunks is 65538; it must be at most 65535"));
}

TEST_F(Refusal, OfAConnection) {
  const std::string refused = "node.1: MODIFY_QP: ";
  EXPECT_EQ(of_connection({.mtu = 256, .rd_atomic = 3}), "accepted");
  EXPECT_EQ(of_connection({.mtu = 2048}), "accepted");
  for (const std::uint32_t mtu : {128, 1500, 1536, 4096}) {
    EXPECT_EQ(of_connection({.mtu = mtu}),
              refused + "path_mtu is " + std::to_string(mtu) +
                  " bytes; it must be a power of two from 256 to 2048 (device.mtu)");
  }
  EXPECT_EQ(of_connection({.rd_atomic = 4}),
            refused + "max_dest_rd_atomic is 4; it must be 0 to 3 (device.max_rd_atomic)");
  EXPECT_EQ(of_connection({.timeout = 32}), refused + "timeout is 32; it must be 0 to 31");
  EXPECT_EQ(of_connection({.retries = 8}), refused + "retry_cnt is 8; it must be 0 to 7");
  EXPECT_EQ(of_connection({.rnr_retries = 8}), refused + "rnr_retry is 8; it must be 0 to 7");
  EXPECT_EQ(of_connection({.rnr_timer = 32}), refused + "min_rnr_timer is 32; it must be 0 to 31");
  EXPECT_THAT(
      of_connection({.gid_index = 5}),
      testing::HasSubstr("sgid_index is 5; it must be a bound entry below 5 (device.gids)"));
  EXPECT_EQ(of<std::out_of_range>([this] { QueuePair(process_, cq_).address(5); }),
            "gid_index is 5; it must be below 5 (device.gids)");
}

TEST_F(Refusal, OfOneObjectTooMany) {
  EXPECT_EQ(of_too_many<QueuePair>(process_, cq_),
            "node.1: CREATE_QP: the limit device.max_qp of 6 is reached");
  EXPECT_EQ(of_too_many<CompletionQueue>(process_, 1U),
            "node.1: CREATE_CQ: the limit device.max_cq of 7 is reached");
  EXPECT_EQ(of_too_many<MemoryRegion>(process_, 1U),
            "node.1: CREATE_MR: the limit device.max_mr of 9 is reached");
  EXPECT_EQ(of_too_many<SharedReceiveQueue>(process_, 1U),
            "node.1: CREATE_SRQ: the limit device.max_srq of 10 is reached");
  EXPECT_EQ(of_too_many<Process>(cluster_, 1U),
            "node.1: CREATE_UC: the limit device.max_uar of 8 is reached");
  EXPECT_EQ(of_too_many<Process>(cluster_, 0U),
            "node.0: CREATE_PD: the limit device.max_pd of 3 is reached");
}

TEST_F(Refusal, OfARequestThatItsQueueWasNotMadeFor) {
  const MemoryRegion memory(process_, 64);
  QueuePair qp(process_, cq_);
  const std::vector<abi::Sge> two{memory.sge(0, 8), memory.sge(8, 8)};
  EXPECT_EQ(of<std::invalid_argument>([&] { qp.post_send({.sges = two}); }),
            "a request has 2 SGEs; its QP's send_sges is 1");
  EXPECT_EQ(of<std::invalid_argument>([&] { qp.post_recv({.sges = two}); }),
            "a receive has 2 SGEs; its queue was created for 1");

  Process inlining(cluster_, 0);
  const MemoryRegion source(inlining, 64);
  CompletionQueue cq(inlining, 16);
  QueuePair small(inlining, cq, cq, {.max_inline = 16});
  EXPECT_EQ(of<std::invalid_argument>(
                [&] { small.post_send({.sges = source.sge(0, 17), .flags = abi::kSendInline}); }),
            "a request has 17 bytes inline; its QP's max_inline is 16");
}

}  // namespace
}  // namespace pvrdma::verbs
