#include "sim/workload/remedies.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/core/quantity.h"
#include "model/roce/psn.h"

namespace pvrdma::sim {
namespace {

template <typename Number>
double weight(Number number) {
  return static_cast<double>(number);
}

std::string value_of(NodeParams node, const std::string& key) {
  ParameterTable table;
  node.declare(table);
  return table.at(key).get();
}

}  // namespace

std::string Remedies::scaled(const std::string& key, std::uint32_t node, double factor) const {
  NodeParams own = params_.node(node);
  ParameterTable table;
  own.declare(table);
  const Parameter& parameter = table.at(key);
  const std::string now = parameter.get();
  std::string value;
  if (parameter.kind == Parameter::Kind::fraction) {
    value = format_fraction(std::min(parse_fraction(now) * factor, parameter.max_fraction));
  } else {
    const auto wanted =
        static_cast<std::uint64_t>(weight(parse_quantity(now, parameter.unit)) * factor);
    value = format_quantity(std::clamp(wanted, parameter.limits.min, parameter.limits.max),
                            parameter.unit);
  }
  if (value == now) return {};
  // A node's own setting would beat one for all.
  const bool is_own = params_.special.contains(node) && value_of(params_.common, key) != now;
  return fmt::format("{}{}={}", is_own ? fmt::format("node.{}.", node) : "", key, value);
}

std::string Remedies::halved(std::initializer_list<Cost> costs, std::uint32_t node) const {
  return scaled(std::ranges::max(costs, {}, &Cost::weight).key, node, 0.5);
}

std::string Remedies::workload(const char* key, std::uint64_t value) const {
  return fmt::format("{}{}={}", flow_prefix_, key, value);
}

std::string Remedies::for_resource(const std::string& name, const std::string& component) const {
  if (is_trunk(component)) return faster_trunks();
  const auto node =
      static_cast<std::uint32_t>(std::stoul(component.substr(component.rfind('.') + 1)));
  const QpParams& qp = params_.node(node).adapter.qp;
  if (name == "cpu") return faster_core(node);
  if (name == "pcie.upstream" || name == "pcie.downstream") return wider_pcie(node);
  if (name == "qp.receive_pipeline") return scaled("qp.rx_interval", node, 0.5);
  if (name == "dma.issue") return scaled("dma.request_interval", node, 0.5);
  if (name.starts_with("slice.")) return doubled("slice.clock", node);
  if (name.starts_with("qp.send_engine")) {
    const auto size = static_cast<std::uint32_t>(channel_.max_size());
    const std::uint32_t packets = roce::packets_in(size, static_cast<std::uint32_t>(channel_.mtu));
    const bool answers = channel_.fetches() && node != channel_.src;
    const Time before_last = channel_.fetches() ? 0 : (packets - 1) * qp.packet_interval;
    return halved({{"qp.packet_interval", weight(std::max(qp.packet_interval, before_last))},
                   {"qp.request_interval", answers ? 0 : weight(qp.request_interval)}},
                  node);
  }
  if (name == "qp.datapath") {
    const bool reads = channel_.verb == Verb::read && qp.read_speedup > 0;
    return doubled(reads || qp.datapath_speedup == 0 ? "qp.read_speedup" : "qp.datapath_speedup",
                   node);
  }
  static const std::map<std::string, const char*> counts{
      {"pcie.read_tags", "pcie.tags"},
      {"dma.walkers", "dma.walkers"},
      {"qp.atomic_unit", "qp.atomic_locks"},
      {"qp.context_fetches", "qp.context_fetches"},
      {"iommu.walker", "host.iommu_walkers"}};
  const auto count = counts.find(name);
  return doubled(count != counts.end() ? count->second : "link.rate", node);
}

std::string Remedies::faster_trunks() const {
  const ShapeParams& fabric = params_.switches.fabric;
  if (fabric.graph) return {};
  const std::uint64_t rate =
      fabric.uplink_rate != 0 ? fabric.uplink_rate : params_.common.link.rate;
  return "fabric.uplink_rate=" + format_quantity(2 * rate, Unit::bit_rate);
}

std::string Remedies::wider_pcie(std::uint32_t node) const {
  const std::string lanes = doubled("pcie.lanes", node);
  const double gen = weight(params_.node(node).host.pcie.gen);
  return !lanes.empty() ? lanes : scaled("pcie.gen", node, (gen + 1.5) / gen);
}

std::string Remedies::faster_core(std::uint32_t node) const {
  const CpuParams& cpu = params_.node(node).host.cpu;
  if (node != channel_.src) {
    if (const Time service = channel_.rpc ? channel_.rpc->service_time : 0; service > cpu.post_send)
      return flow_prefix_ + "service_time=" + format_quantity(service / 2, Unit::time);
    return halved({{"host.post_recv", weight(cpu.post_recv)},
                   {"host.poll", weight(cpu.poll)},
                   {"host.doorbell", weight(cpu.doorbell)},
                   {"host.vm_exit", weight(cpu.vm_exit)}},
                  node);
  }
  const Time own = channel_.shape.host_cost;
  if (own > std::max({cpu.post_send, cpu.doorbell, cpu.vm_exit, cpu.poll}))
    return flow_prefix_ + "host_cost=" + format_quantity(own / 2, Unit::time);
  const double lists = 1 / weight(channel_.post_list);
  return halved({{"host.post_send", weight(cpu.post_send)},
                 {"host.doorbell", weight(cpu.doorbell) * lists},
                 {"host.vm_exit", weight(cpu.vm_exit) * lists},
                 {"host.poll", weight(cpu.poll) / weight(channel_.signal_every)}},
                node);
}

std::string Remedies::no_drops() const {
  if (params_.switches.pfc && params_.switches.headroom != 0) return "switch.headroom=0";
  return params_.switches.pfc ? doubled("qp.rx_buffer", channel_.dst) : "switch.pfc=on";
}

std::string Remedies::fewer_faults() const {
  const auto worst_at = [this](std::uint32_t node) {
    const LinkParams& link = params_.node(node).link;
    const Cost worst =
        std::ranges::max({Cost{"link.loss", link.loss}, Cost{"link.corruption", link.corruption},
                          Cost{"link.reordering", link.reordering}},
                         {}, &Cost::weight);
    return scaled(worst.key, node, 0);
  };
  const std::string there = worst_at(channel_.src);
  return !there.empty() ? there : worst_at(channel_.dst);
}

std::string Remedies::more_receives() const {
  const std::uint64_t most = params_.node(channel_.dst).adapter.device.max_qp_wr;
  // A flow's receives follow its depth.
  if (!flow_prefix_.empty()) return deeper_queues();
  return channel_.rx_depth < most ? workload("rx_depth", std::min(2 * channel_.rx_depth, most))
                                  : "";
}

std::string Remedies::more_reads() const {
  Channel usual = channel_;
  usual.take_device_defaults(params_);
  if (channel_.outstanding < usual.outstanding)
    return workload("outs", std::min(2 * channel_.outstanding, usual.outstanding));
  const bool by_source =
      params_.node(channel_.src).adapter.device.max_rd_atomic == usual.outstanding;
  return doubled("device.max_rd_atomic", by_source ? channel_.src : channel_.dst);
}

std::string Remedies::shorter_atomics() const {
  const NodeParams& node = params_.node(channel_.dst);
  return halved({{"qp.atomic_time", weight(node.adapter.qp.atomic_time)},
                 {"pcie.latency", 2 * weight(node.host.pcie.latency)},
                 {"host.memory_latency", weight(node.host.memory.latency)}},
                channel_.dst);
}

std::string Remedies::cheaper_qp(std::uint32_t node) const {
  const NodeParams& own = params_.node(node);
  const QpParams& qp = own.adapter.qp;
  const bool reads = channel_.verb == Verb::read;
  const bool own_rate = reads && qp.read_rate != 0;
  const std::uint64_t stated = own_rate ? qp.read_rate : qp.send_rate;
  const double bytes_time =
      8 * weight(channel_.max_size()) * kSecond / weight(stated != 0 ? stated : own.link.rate);
  const bool writes = channel_.verb == Verb::write;
  const Cost of_request = writes ? Cost{"qp.write_time", weight(qp.write_time)}
                                 : Cost{"qp.send_time", weight(qp.send_time)};
  const Cost message = reads ? Cost{"qp.read_time", weight(qp.read_time)} : of_request;
  if (message.weight > bytes_time) return scaled(message.key, node, 0.5);
  if (stated == 0) return scaled(message.key, node, 0);
  return doubled(own_rate ? "qp.read_rate" : "qp.send_rate", node);
}

std::string Remedies::higher_rate_limit() const {
  return flow_prefix_ +
         "rate_limit=" + format_quantity(2 * channel_.shape.rate_limit, Unit::bit_rate);
}

std::string Remedies::bolder_control(std::uint32_t node) const {
  const std::string& algorithm = params_.node(node).adapter.qp.cc.algorithm;
  if (algorithm == kDcqcn) return doubled("cc.rpg_ai_rate", node);
  return algorithm == kHpcc ? doubled("cc.hpcc_eta", node) : "cc.algorithm=none";
}

std::string Remedies::wider_window() const { return workload("window", 2 * channel_.shape.window); }

std::string Remedies::deeper_queues() const {
  const std::uint64_t most = std::min(params_.node(channel_.src).adapter.device.max_qp_wr,
                                      params_.node(channel_.dst).adapter.device.max_qp_wr);
  if (channel_.depth >= most) return {};
  return workload(flow_prefix_.empty() ? "tx_depth" : "depth", std::min(2 * channel_.depth, most));
}

std::string Remedies::shorter_round_trip() const {
  const NodeParams& node = params_.node(channel_.src);
  return halved({{"pcie.latency", 2 * weight(node.host.pcie.latency)},
                 {"link.delay", weight(node.link.delay)},
                 {"qp.rx_latency", weight(node.adapter.qp.rx_latency)}},
                channel_.src);
}

}  // namespace pvrdma::sim
