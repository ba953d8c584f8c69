// Each rule of the protocol checker, broken once.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "model/tlm/transaction.h"
#include "tb/sockets/protocol_checker.h"

namespace pvrdma::test {
namespace {

/// Both ends of a checker, which do as the test says.
class ScriptedEnds : public sc_core::sc_module {
 public:
  using Reply = std::function<tlm::tlm_sync_enum(Payload&, tlm::tlm_phase&, sc_core::sc_time&)>;

  ProtocolChecker checker{"checker"};
  Reply target = accept;
  Reply initiator = accept;
  PayloadRef<Transaction> first =
      Transaction::make(tlm::TLM_WRITE_COMMAND, 0, std::array<std::uint8_t, 4>{});
  PayloadRef<Transaction> second =
      Transaction::make(tlm::TLM_WRITE_COMMAND, 0, std::array<std::uint8_t, 4>{});

  explicit ScriptedEnds(const sc_core::sc_module_name& name) : sc_module(name) {
    out_.register_nb_transport_bw(this, &ScriptedEnds::on_backward);
    in_.register_nb_transport_fw(this, &ScriptedEnds::on_forward);
    out_.bind(checker.in);
    checker.out.bind(in_);
  }

  void forward(Payload& payload, tlm::tlm_phase phase, double ns = 0) {
    sc_core::sc_time delay(ns, sc_core::SC_NS);
    out_->nb_transport_fw(payload, phase, delay);
  }
  void backward(Payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay;
    in_->nb_transport_bw(payload, phase, delay);
  }
  void request(Payload& payload) { forward(payload, tlm::BEGIN_REQ); }
  void respond(Payload& payload) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    backward(payload, tlm::BEGIN_RESP);
  }

 private:
  static tlm::tlm_sync_enum accept(Payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                   sc_core::sc_time& /*delay*/) {
    return tlm::TLM_ACCEPTED;
  }
  tlm::tlm_sync_enum on_forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    return target(payload, phase, delay);
  }
  tlm::tlm_sync_enum on_backward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    return initiator(payload, phase, delay);
  }

  tlm_utils::simple_initiator_socket<ScriptedEnds> out_{"out"};
  tlm_utils::passthrough_target_socket<ScriptedEnds> in_{"in"};
};

class Checker : public testing::Test {
 protected:
  Checker() { sc_core::sc_start(sc_core::SC_ZERO_TIME); }
  void expect_only(const std::string& rule) const {
    EXPECT_THAT(ends.checker.breaches, testing::ElementsAre(testing::EndsWith(rule)));
  }

  ScriptedEnds ends{"ends"};
  Payload& first = *ends.first;
  Payload& second = *ends.second;
};

TEST_F(Checker, PassesTwoPipelinedTransactions) {
  ends.request(first);
  ends.backward(first, tlm::END_REQ);
  ends.request(second);
  ends.respond(second);
  EXPECT_EQ(ends.checker.unfinished(), 2);
  ends.forward(second, tlm::END_RESP);
  ends.respond(first);
  ends.forward(first, tlm::END_RESP);
  EXPECT_THAT(ends.checker.breaches, testing::IsEmpty());
  EXPECT_EQ(ends.checker.unfinished(), 0);
}

TEST_F(Checker, FindsASecondRequestBeforeEndReq) {
  ends.request(first);
  ends.request(second);
  expect_only("request exclusion");
}

TEST_F(Checker, FindsASecondResponseBeforeEndResp) {
  for (Payload* payload : {&first, &second}) {
    ends.request(*payload);
    ends.respond(*payload);
  }
  expect_only("response exclusion");
}

TEST_F(Checker, FindsAnEarlyCompletionBeforeEndResp) {
  ends.request(first);
  ends.respond(first);
  ends.target = [](Payload& payload, auto&, auto&) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  };
  ends.request(second);
  expect_only("response exclusion");
}

TEST_F(Checker, FindsPhasesOutOfOrder) {
  ends.request(first);
  ends.forward(first, tlm::END_RESP);
  expect_only("phase out of order");
}

TEST_F(Checker, FindsAResponseToNothing) {
  ends.respond(first);
  expect_only("phase of no transaction");
}

TEST_F(Checker, FindsAResponseBeforeItsRequestsTime) {
  ends.forward(first, tlm::BEGIN_REQ, 10);
  ends.respond(first);
  expect_only("phase earlier than the one before");
}

TEST_F(Checker, FindsAResponseWithoutAStatus) {
  ends.request(first);
  ends.backward(first, tlm::BEGIN_RESP);
  expect_only("response without a status");
}

TEST_F(Checker, FindsAStaleStatus) {
  first.set_response_status(tlm::TLM_OK_RESPONSE);
  ends.request(first);
  expect_only("request with a response status");
}

TEST_F(Checker, FindsAPayloadInTwoTransactions) {
  ends.request(first);
  ends.backward(first, tlm::END_REQ);
  ends.request(first);
  expect_only("payload reused before its transaction ended");
}

TEST_F(Checker, FindsAWriteWhoseDataChanged) {
  ends.request(first);
  ++*first.get_data_ptr();
  ends.respond(first);
  expect_only("data of a write changed");
}

TEST_F(Checker, FindsAChangedLength) {
  ends.request(first);
  first.set_data_length(2);
  ends.respond(first);
  expect_only("length changed");
}

TEST_F(Checker, FindsAPayloadWithoutAMemoryManager) {
  Transaction bare;
  bare.prepare(tlm::TLM_READ_COMMAND, 0, bare.own_data(4));
  ends.request(bare);
  expect_only("no memory manager holds the payload");
}

TEST_F(Checker, FindsABackwardCallInsideAForwardCall) {
  ends.target = [this](Payload& payload, auto&, auto&) {
    ends.backward(payload, tlm::END_REQ);
    return tlm::TLM_ACCEPTED;
  };
  ends.request(first);
  expect_only("backward call inside a forward call");
}

TEST_F(Checker, FindsAnAcceptanceThatChangesThePhase) {
  ends.target = [](auto&, tlm::tlm_phase& phase, auto&) {
    phase = tlm::END_REQ;
    return tlm::TLM_ACCEPTED;
  };
  ends.request(first);
  expect_only("TLM_ACCEPTED with a changed phase or delay");
}

TEST_F(Checker, FindsAnInitiatorThatCompletesAtEndReq) {
  ends.initiator = [](auto&, auto&, auto&) { return tlm::TLM_COMPLETED; };
  ends.request(first);
  ends.backward(first, tlm::END_REQ);
  expect_only("completed without a response");
}

}  // namespace
}  // namespace pvrdma::test
