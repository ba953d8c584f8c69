// Random requests in both directions at once, against a shadow of both hosts' memory.
// RC_PARAMS="seed=N max_success=M" in the environment explores further.

#include <rapidcheck.h>

#include <cstdlib>

#include "model/abi/options.h"
#include "tb/transport/shadowed_stream.h"

namespace pvrdma::test {
namespace {

struct Conditions {
  const char* name;
  Settings settings;
  const char* must_happen;  ///< A counter that shows that the conditions had their effect.
};

void PrintTo(const Conditions& conditions, std::ostream* out) { *out << conditions.name; }

void check_random_traffic(Rig& rig, const std::vector<std::uint64_t>& seeds,
                          std::uint64_t connection_seed) {
  Random random(connection_seed, "connection");
  const auto near_wrap = [&random] {
    return static_cast<std::uint32_t>(0x1000000 - random.below(100));
  };
  const std::uint32_t max_inline = rig.driver().offers(abi::kOptionInline) ? 64 : 0;
  Pair pair(
      rig,
      {.mtu = 256U << random.below(5),
       .send_psn = near_wrap(),
       .recv_psn = near_wrap(),
       .timeout = 8,
       .rnr_timer = 2,
       .rd_atomic = 1 + random.below(6)},
      {.qp = {.send_sges = 4, .recv_sges = 4, .max_inline = max_inline}, .buffer_size = 400000});
  Shadowed a{pair.a};
  Shadowed b{pair.b};
  std::array streams{ShadowedStream(a, b), ShadowedStream(b, a)};
  for (const std::uint64_t seed : seeds) {
    ShadowedStream& stream = streams.at(seed % 2);
    stream.add(seed);
    if (random.chance(0.6)) stream.post_receives();
    if (random.chance(0.3)) sim::run_for(random.below(10 * kMicrosecond));
  }
  for (ShadowedStream& stream : streams) stream.post_receives();
  RC_ASSERT(sim::run_until_quiet(10 * kSecond));
  for (ShadowedStream& stream : streams) RC_ASSERT(stream.completed());
  for (const Shadowed* side : {&a, &b}) {
    const Bytes memory = side->end.bytes(side->shadow.size());
    const auto first_wrong_byte =
        static_cast<std::size_t>(std::ranges::mismatch(memory, side->shadow).in1 - memory.begin());
    RC_ASSERT(first_wrong_byte == memory.size());
  }
}

class RandomTraffic : public testing::TestWithParam<Conditions> {};

TEST_P(RandomTraffic, CompletesOnceInOrderWithTheRightBytes) {
  setenv("RC_PARAMS", "seed=1 max_success=12", 0);
  Rig rig(GetParam().settings);
  EXPECT_TRUE(rc::check([&rig] {
    const auto any_seed =
        rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
    const auto seeds =
        *rc::gen::resize(60, rc::gen::container<std::vector<std::uint64_t>>(any_seed));
    rig.sent.clear();
    check_random_traffic(rig, seeds, *any_seed);
  }));
  EXPECT_GT(rig.counter(0, GetParam().must_happen) + rig.counter(1, GetParam().must_happen), 0U);
  // Corrupt frames, and duplicates that outlive their QP, are all that may be complained of.
  EXPECT_THAT(
      rig.take_diagnostics(),
      testing::Not(testing::ContainsRegex("bad_wqe|refused_request|bad_response|bad_ring")));
}

INSTANTIATE_TEST_SUITE_P(All, RandomTraffic,
                         testing::Values(Conditions{"clean", {}, "roce.rnr_naks"},
                                         Conditions{"loss", {{"link.loss", "5%"}}, "roce.timeouts"},
                                         Conditions{"every_fault",
                                                    {{"link.loss", "2%"},
                                                     {"link.corruption", "2%"},
                                                     {"link.duplication", "5%"},
                                                     {"link.reordering", "2%"},
                                                     {"switch.hops", "2"}},
                                                    "diagnostic.bad_icrc"},
                                         Conditions{"duplication",
                                                    {{"link.duplication", "50%"},
                                                     {"qp.credits", "off"},
                                                     {"qp.ack_delay", "2us"}},
                                                    "roce.duplicates"},
                                         Conditions{"starved",
                                                    {{"link.loss", "1%"},
                                                     {"qp.cache_entries", "1"},
                                                     {"dma.tlb_entries", "2"},
                                                     {"dma.walkers", "2"},
                                                     {"qp.rx_buffer", "8KiB"},
                                                     {"qp.tx_buffer", "8KiB"},
                                                     {"qp.wqe_prefetch", "1"},
                                                     {"node.1.pcie.lanes", "1"},
                                                     {"pcie.tags", "8"},
                                                     {"slice.clock", "20MHz"},
                                                     {"switch.buffer", "8KiB"}},
                                                    "qp.rx_stalls"},
                                         Conditions{"options",
                                                    {{"link.loss", "3%"},
                                                     {"option.doorbell_index", "on"},
                                                     {"option.wqe_push", "on"},
                                                     {"option.inline", "on"},
                                                     {"option.recv_prefetch", "on"},
                                                     {"option.cqe_valid_bit", "on"},
                                                     {"option.recv_in_cqe", "on"}},
                                                    "qp.pushed_wqes"},
                                         Conditions{"mixed_doorbells",
                                                    {{"option.wqe_push", "on"},
                                                     {"option.inline", "on"},
                                                     {"host.push", "inline_and_read"},
                                                     {"host.vm_exit", "1us"}},
                                                    "qp.pushed_wqes"}),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace pvrdma::test
