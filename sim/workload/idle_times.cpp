#include "sim/workload/idle_times.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <set>
#include <stdexcept>
#include <utility>

#include "posix/descriptor.h"
#include "posix/subprocess.h"
#include "sim/workload/stream.h"

namespace pvrdma::sim {
namespace {

/// Beyond this, time is a straight line of size.
constexpr std::uint64_t kLargestProbe = 1 << 22;

std::set<std::uint64_t> sizes_to_probe(const Channel& channel) {
  const std::uint64_t least = channel.min_size();
  const std::uint64_t most = channel.max_size();
  if (least == most && most <= kLargestProbe) return {most};
  const std::uint64_t last = std::min(most, kLargestProbe);
  const std::uint64_t first = std::min(least, kLargestProbe / 2);
  std::set<std::uint64_t> sizes{first, last, channel.inline_size, channel.inline_size + 1};
  for (std::uint64_t size = 64; size < last; size *= 2) sizes.insert(size);
  std::erase_if(sizes, [&](std::uint64_t size) { return size < first || size > last; });
  return sizes;
}

void remove_disturbances(SystemConfig& system) {
  std::erase_if(system.settings, [](const Setting& setting) {
    return std::ranges::any_of(std::array{"cc.algorithm", "link.loss", "link.corruption",
                                          "link.duplication", "link.reordering", "sim.stall_limit"},
                               [&setting](const char* key) { return setting.key.ends_with(key); });
  });
  if (!system.topology) return;
  Topology sound = *system.topology;
  for (Topology::Attachment& node : sound.nodes) node.loss = 0;
  for (Topology::Trunk& trunk : sound.trunks) trunk.loss = 0;
  system.topology = std::make_shared<const Topology>(std::move(sound));
}

/// The latencies of a few requests in turn on a new QP. The small ones have used every source slot.
std::vector<Time> latencies_of(const Channel& channel, Testbed& testbed) {
  std::vector<Time> latencies;
  Tally tally(channel.name, [&](const std::string&, std::uint64_t, std::span<const Step> steps) {
    latencies.push_back(std::llround((steps.back().end_ns - steps.front().start_ns) * kNanosecond));
  });
  Cores requester(testbed.system().host(channel.src).machine(), 1);
  Cores responder(testbed.system().host(channel.dst).machine(), 1);
  Stream stream(testbed, channel, Demand::Kind::closed_loop, 0, tally, requester, responder);
  Measurement measurement(
      testbed.runner(), testbed.system().monitor(), tally,
      {.round = {.count = channel.max_size() <= 65536 ? 10U : 3U}, .tasks = {&stream}});
  testbed.settle();
  measurement.begin();
  if (!testbed.runner().run(std::array{&measurement}) || latencies.size() < 2)
    throw std::runtime_error("a request failed on the idle system");
  testbed.settle();
  return latencies;
}

}  // namespace

IdleTimes::IdleTimes(SystemConfig system, const SystemParams& params)
    : system_(std::move(system)), params_(params) {
  remove_disturbances(system_);
}

std::string IdleTimes::kind_of(const Channel& channel) {
  const auto node = [this](std::uint32_t index) {
    return params_.special.contains(index) ? std::to_string(index) : "";
  };
  const RpcReply reply = channel.rpc.value_or(RpcReply{});
  std::string kind = fmt::format(
      "{} {} {} {} {} {} {} {} {} {},{}", channel.op_name(), channel.is_datagram(), channel.mtu,
      channel.inline_size, channel.events, channel.shape.page_size, reply.size, reply.service_time,
      channel.src == channel.dst, node(channel.src), node(channel.dst));
  if (params_.switches.fabric.is_star()) return kind;
  if (!paths_) paths_.emplace(topology_ = Topology::of(system_.nodes, params_.switches));
  for (std::uint32_t at = topology_.nodes[channel.src].at; at != topology_.nodes[channel.dst].at;) {
    const std::uint32_t port = paths_->toward(channel.dst, at).front();
    const Topology::Trunk& trunk = topology_.trunks[port / 2];
    kind += fmt::format(" {}:{}", trunk.rate, trunk.delay);
    at = port % 2 == 0 ? trunk.b : trunk.a;
  }
  return kind;
}

void IdleTimes::assign(Channel& channel) {
  Probe& probe = probes_.try_emplace(kind_of(channel), Probe{channel}).first->second;
  probe.channel.sizes = {{std::min(probe.channel.min_size(), channel.min_size()),
                          std::max(probe.channel.max_size(), channel.max_size())}};
  channel.idle = &probe.curve;
}

std::vector<Time> IdleTimes::simulate() const {
  System system(system_);
  const Hooks hooks;
  Runner runner(system.monitor(), hooks);
  Testbed testbed(system, runner, system_.seed, {});
  std::set<std::uint32_t> probed;
  std::vector<Time> times;
  for (const auto& [kind, probe] : probes_) {
    Channel channel = probe.channel;
    for (const std::uint32_t node : {channel.src, channel.dst}) {
      if (probed.insert(node).second) system.host(node).probe();
    }
    channel.qps = channel.depth = 1;
    channel.shape = {.page_size = channel.shape.page_size};
    channel.qp_timeout = 0;
    for (const std::uint64_t size : sizes_to_probe(probe.channel)) {
      channel.sizes = {{size, size}};
      const std::vector<Time> latencies = latencies_of(channel, testbed);
      times.insert(times.end(), {latencies.front(), std::ranges::min(latencies)});
    }
  }
  system.abandon();
  return times;
}

bool IdleTimes::measure() {
  if (probes_.empty()) return true;
  auto ends = posix::socket_pair();
  posix::Subprocess child([&] {
    const std::vector<Time> times = simulate();
    posix::write_all(ends.second.get(),
                     {reinterpret_cast<const char*>(times.data()), times.size() * sizeof(Time)},
                     "the idle times");
    return 0;
  });
  ends.second = {};
  std::string bytes;
  while (posix::read_some(ends.first.get(), bytes)) {
  }
  child.wait();
  if (child.exit_code() != 0) return false;

  std::vector<Time> times(bytes.size() / sizeof(Time));
  std::memcpy(times.data(), bytes.data(), times.size() * sizeof(Time));
  std::size_t next = 0;
  for (auto& [kind, probe] : probes_) {
    for (const std::uint64_t size : sizes_to_probe(probe.channel)) {
      probe.curve.points.push_back({size, times.at(next), times.at(next + 1)});
      next += 2;
    }
  }
  return true;
}

}  // namespace pvrdma::sim
