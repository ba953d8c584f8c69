#include "sim/workload/payload.h"

#include <fmt/format.h>

namespace pvrdma::sim {
namespace {

std::uint32_t source_node(const Channel& channel) {
  return channel.fetches() ? channel.dst : channel.src;
}

std::uint32_t sink_node(const Channel& channel) {
  return channel.fetches() ? channel.src : channel.dst;
}

}  // namespace

Payload::Payload(Testbed& testbed, const Channel& channel, Tally& tally)
    : testbed_(testbed),
      channel_(channel),
      tally_(tally),
      layout_(channel),
      receive_size_(static_cast<std::uint32_t>(channel.max_size()) +
                    (channel.is_datagram() ? abi::kGrhSize : 0)),
      // The operand of an atomic has the same offset as the slot that its old value returns to.
      source_(testbed.system()
                  .host(source_node(channel))
                  .allocate(channel.is_atomic() ? layout_.sink_size() : layout_.source_size())),
      sink_(testbed.system().host(sink_node(channel)).allocate(layout_.sink_size())),
      source_region_(testbed.domain(source_node(channel)), source_),
      sink_region_(testbed.domain(sink_node(channel)), sink_) {}

void Payload::report_wrong(std::uint32_t qp, std::uint32_t sequence,
                           const std::string& what) const {
  testbed_.runner().fail(
      "wrong_data", fmt::format("{}, message {} of QP {} from node {} to {}: {}", channel_.name,
                                sequence, qp, channel_.src, channel_.dst, what));
}

}  // namespace pvrdma::sim
