#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <systemc>
#include <tlm>

#include "tb/sockets/partner.h"
#include "tb/sockets/protocol_checker.h"

namespace pvrdma::test {

/// Goes between two sockets: a partner, with a checker on each of them. At its end it expects that
/// neither saw a breach.
class CheckedLink : public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<> in{"in"};
  tlm::tlm_initiator_socket<> out{"out"};
  ProtocolChecker before{"before"};
  Partner partner;
  ProtocolChecker behind{"behind"};

  CheckedLink(const sc_core::sc_module_name& name, Manner manner, std::uint64_t seed = 1)
      : sc_module(name), partner("partner", manner, seed) {
    in.bind(before.in);
    before.out.bind(partner.in);
    partner.out.bind(behind.in);
    behind.out.bind(out);
  }
  ~CheckedLink() override {
    EXPECT_THAT(before.breaches, testing::IsEmpty());
    EXPECT_THAT(behind.breaches, testing::IsEmpty());
  }

  template <typename Initiator, typename Target>
  void join(Initiator& from, Target& to) {
    from.bind(in);
    out.bind(to);
  }
};

}  // namespace pvrdma::test
