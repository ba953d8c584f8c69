// The protocol classes without a kernel, for states that take too long to reach through a device.

#include <gtest/gtest.h>

#include "model/qp/receive/responder.h"
#include "model/qp/transmit/completer.h"
#include "model/qp/transmit/requester.h"

namespace pvrdma {
namespace {

using roce::Psn;

QueuePair reliable_qp() {
  return {.mtu = 256, .attr = {.max_rd_atomic = 16, .max_dest_rd_atomic = 2, .retry_cnt = 7}};
}

void append_read(Requester& requester, std::uint32_t length) {
  SendWqe& wqe = requester.append();
  wqe = {.length = length, .family = roce::Family::read};
}

TEST(ResponderLogic, TheMsnWrapsWithThePsn) {
  const QueuePair qp = reliable_qp();
  Responder responder;
  responder.start_at(Psn(0xFFFFFF), Psn(0xFFFFFE));
  for (const std::uint32_t msn : {0xFFFFFFU, 0U, 1U}) {
    const Psn psn = responder.expected();
    ASSERT_EQ(responder.classify(psn), Responder::Arrival::expected);
    responder.accept({.headers = {.opcode = roce::Opcode::read_request, .psn = psn, .length = 8}},
                     qp, {});
    EXPECT_EQ(responder.next_response(qp.mtu).headers.msn.value(), msn);
    EXPECT_EQ(responder.classify(psn), Responder::Arrival::duplicate);
  }
  // Only the last two are remembered.
  responder.repeat(
      {.headers = {.opcode = roce::Opcode::read_request, .psn = Psn(0xFFFFFF), .length = 8}},
      qp.mtu, {});
  EXPECT_FALSE(responder.owes_response());
  responder.repeat({.headers = {.opcode = roce::Opcode::read_request, .psn = Psn(0), .length = 8}},
                   qp.mtu, {});
  EXPECT_EQ(responder.next_response(qp.mtu).headers.msn.value(), 0U);
  EXPECT_EQ(responder.expected().value(), 2U);
}

TEST(RequesterLogic, FewerThanHalfOfAllPsnsAreOutstanding) {
  const QueuePair qp = reliable_qp();
  Requester requester;
  append_read(requester, 1U << 30);
  append_read(requester, 1U << 30);
  requester.start_current(qp.mtu);
  EXPECT_EQ(requester.next_packet(qp, 1).end_psn.value(), 1U << 22);
  EXPECT_EQ(requester.blocker(qp, true), SendWait::window);
}

TEST(CompleterLogic, AResumedReadMayBeAnsweredFromTheMiddle) {
  const QueuePair qp = reliable_qp();
  Requester requester;
  Completer completer;
  append_read(requester, 3 * 256);
  requester.start_current(qp.mtu);
  requester.next_packet(qp, 1);
  const std::array<std::uint8_t, 256> data{};
  const auto respond = [&](roce::Opcode opcode, std::uint32_t psn) {
    const Verdict verdict = completer.on_response(
        {.headers = {.opcode = opcode, .psn = Psn(psn)}, .payload = data}, qp, requester);
    if (verdict.action == Verdict::Action::place_data) requester.acknowledge_response();
    return verdict.action;
  };
  EXPECT_EQ(respond(roce::Opcode::read_response_first, 0), Verdict::Action::place_data);
  EXPECT_EQ(respond(roce::Opcode::read_response_last, 2), Verdict::Action::resend);
  EXPECT_EQ(requester.next_packet(qp, 1).headers.length, 512U);
  EXPECT_EQ(respond(roce::Opcode::read_response_middle, 1), Verdict::Action::place_data);
  EXPECT_EQ(respond(roce::Opcode::read_response_last, 2), Verdict::Action::place_data);
  EXPECT_TRUE(requester.oldest_is_acknowledged());
}

}  // namespace
}  // namespace pvrdma
