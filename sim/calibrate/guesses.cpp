#include "sim/calibrate/guesses.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>

namespace pvrdma::sim {
namespace {

constexpr std::array kOptionKeys{"option.doorbell_index", "option.wqe_push",
                                 "option.inline",         "option.recv_prefetch",
                                 "option.cqe_valid_bit",  "option.recv_in_cqe",
                                 "option.compact_wqe",    "option.no_consumer_index"};

// Data rates in Gb/s, after line coding.
constexpr std::array kEthernetRates{1., 10., 25., 40., 50., 100., 200., 400., 800.};
constexpr std::array kInfinibandRates{8., 16., 32., 40., 54.5, 100., 200., 400., 800.};

struct Bus {
  std::uint64_t gen = 0;
  std::uint64_t lanes = 0;
};
constexpr std::array kBuses{Bus{2, 8}, Bus{3, 8}, Bus{3, 16}, Bus{4, 16}, Bus{5, 16}, Bus{6, 16}};

/// A measured peak may exceed what is possible by this much noise.
constexpr double kNoise = 1.015;
/// Something that is at least this busy at the peak is what sets it.
constexpr double kBusy = 0.88;

double payload_gbps(const NodeParams& node) {
  const double headers = node.link.framing == Framing::roce ? 82 : 26;
  const auto mtu = static_cast<double>(node.adapter.device.mtu);
  return static_cast<double>(node.link.rate) / 1e9 * mtu / (mtu + headers);
}

double payload_gbps(PcieParams pcie, Bus bus) {
  pcie.gen = bus.gen;
  pcie.lanes = bus.lanes;
  return pcie.tlp_rate() / 1e9 * static_cast<double>(pcie.mps) /
         static_cast<double>(pcie.mps + pcie.request_overhead);
}

/// The highest one-way bandwidth that the samples show.
struct Peak {
  explicit Peak(const std::vector<SampleRef>& samples) {
    for (const auto [curve, sample] : samples) {
      if (curve->test.loopback) continue;
      Sample streaming = *sample;
      if (curve->is_latency() && sample->bytes >= 1 << 18) {
        const Sample& smallest = curve->samples.front();
        if (!smallest.held_out && smallest.ns < sample->ns / 2) streaming.ns -= smallest.ns;
        is_plateau = true;
      }
      is_plateau |= !curve->is_latency() && sample->bytes >= (curve->is_dma() ? 512 : 4096);
      gbps = std::max(gbps, streaming.gbps() / (curve->test.bidirectional ? 2 : 1));
    }
  }

  double gbps = 0;
  bool is_plateau = false;  ///< Messages were large enough to show the limit.
};

void assume(Design& design, const std::string& key, const std::string& text, std::string reason) {
  design.set(key, text, Basis::assumed, std::move(reason));
}

void assume_bus(Design& design, Bus bus, const std::string& reason) {
  assume(design, "pcie.gen", std::to_string(bus.gen), reason);
  assume(design, "pcie.lanes", std::to_string(bus.lanes), reason);
}

void assume_as_started(Design& design, const Design& start, std::span<const char* const> keys) {
  for (const char* key : keys) assume(design, key, start.text_of(key), "as in the starting point");
}

/// Whichever of the link and the bus is the limit starts out giving exactly the peak.
void meet_peak(Design& design, Peak peak) {
  if (!peak.is_plateau) return;
  const NodeParams node = design.params().common;
  const PcieParams& pcie = node.host.pcie;
  const double link_use = peak.gbps / payload_gbps(node);
  const double bus_use = peak.gbps / payload_gbps(pcie, {pcie.gen, pcie.lanes});
  const auto percent = [](double share, double most) {
    return fmt::format("{:.2f}%", 100 * std::clamp(share, 0.0, most));
  };
  const bool bus_limits = link_use < kBusy && bus_use > link_use;
  design.set("link.overhead", percent(bus_limits ? 0 : 1 - link_use, 0.9), Basis::start);
  if (bus_limits) {
    design.set("pcie.link_overhead", percent(1 - bus_use * (1 - pcie.overhead()), 0.5),
               Basis::start);
  }
}

void guess_link(Design& design, Peak peak) {
  const auto carries = [&] { return kNoise * payload_gbps(design.params().common) >= peak.gbps; };
  assume_as_started(design, Design(design), std::array{"link.rate", "switch.hops"});
  if (!peak.is_plateau && carries()) return;
  const bool roce = design.params().common.link.framing == Framing::roce;
  for (const double rate : roce ? kEthernetRates : kInfinibandRates) {
    assume(design, "link.rate", fmt::format("{}Gbps", rate),
           fmt::format("the slowest standard link that carries {:.1f} Gb/s", peak.gbps));
    if (carries()) return;
  }
}

void guess_bus(Design& design, Peak peak, bool has_link) {
  const NodeParams node = design.params().common;
  const PcieParams& pcie = node.host.pcie;
  assume_as_started(design, Design(design), std::array{"pcie.gen", "pcie.lanes"});
  if (!peak.is_plateau && payload_gbps(pcie, {pcie.gen, pcie.lanes}) >= peak.gbps) return;
  const bool link_limits = has_link && peak.gbps >= kBusy * payload_gbps(node);
  for (const Bus bus : kBuses) {
    const double use = peak.gbps / payload_gbps(pcie, bus);
    // Gen2 is old enough to be assumed only where it explains the peak.
    if (bus.gen < 3 && (link_limits || use < kBusy)) continue;
    assume_bus(design, bus, fmt::format("the narrowest usual bus for {:.1f} Gb/s", peak.gbps));
    if (use <= (link_limits ? 1 : 1.04)) return;
  }
}

/// The usual time for each small message of one QP, if there is such a test.
std::optional<double> small_message_ns(const std::vector<SampleRef>& samples) {
  std::vector<double> times;
  for (const auto [curve, sample] : samples) {
    const TestSpec& test = curve->test;
    if (curve->is_latency() || test.name == "atomic_bw" || sample->bytes > 128 ||
        test.qps.value_or(1) != 1 || test.tx_depth.value_or(128) < 32 || test.bidirectional) {
      continue;
    }
    times.push_back(sample->ns);
  }
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void start_at(Design& design, const std::string& key, double ns) {
  design.set(key, fmt::format("{:.1f}ns", std::clamp(ns, 0.0, 1e5)), Basis::start);
}

template <typename Predicate>
bool any_curve(const std::vector<SampleRef>& samples, const Predicate& predicate) {
  return std::ranges::any_of(samples, [&](SampleRef ref) { return predicate(*ref.curve); });
}

bool has_verbs(const std::vector<SampleRef>& samples) {
  return any_curve(samples, [](const Curve& curve) { return !curve.is_dma(); });
}

bool has_device(const std::vector<SampleRef>& samples, std::string_view name) {
  return any_curve(samples, [name](const Curve& curve) { return curve.device.starts_with(name); });
}

void guess_interface(Design& design, const std::vector<SampleRef>& samples) {
  const bool is_pvrdma = has_device(samples, "vmw");
  for (const char* key : kOptionKeys) {
    assume(design, key, is_pvrdma ? "off" : "on",
           is_pvrdma ? "the device is a PVRDMA" : "as on hardware adapters");
  }
  if (!has_device(samples, "mlx5")) assume(design, "option.recv_in_cqe", "off", "few adapters do");
  assume_as_started(design, Design(design), std::array{"host.push"});
  if (has_device(samples, "mlx4")) assume(design, "host.push", "inline_and_read", "as mlx4 does");
}

void widen_bus(Design& design) {
  const PcieParams pcie = design.params().common.host.pcie;
  for (const Bus bus : kBuses) {
    if (payload_gbps(pcie, bus) <= payload_gbps(pcie, {pcie.gen, pcie.lanes})) continue;
    return assume_bus(design, bus, "it fits better than a narrower bus");
  }
}

/// Of all that the pins allow. Between buses of one rate, the nearer to Gen3 wins.
std::optional<Bus> slowest_bus_for(const Design& design, Peak peak) {
  const PcieParams pcie = design.params().common.host.pcie;
  std::optional<Bus> slowest;
  for (const std::uint64_t gen : {3, 4, 2, 5, 1, 6}) {
    if (design.basis_of("pcie.gen") == Basis::pinned && gen != pcie.gen) continue;
    for (const std::uint64_t lanes : {1, 2, 4, 8, 16, 32}) {
      if (design.basis_of("pcie.lanes") == Basis::pinned && lanes != pcie.lanes) continue;
      const double gbps = payload_gbps(pcie, {gen, lanes});
      if (kNoise * gbps < peak.gbps) continue;
      if (!slowest || gbps < 0.9 * payload_gbps(pcie, *slowest)) slowest = {gen, lanes};
    }
  }
  return slowest;
}

}  // namespace

void take_from_banners(Design& design, const std::vector<SampleRef>& samples) {
  if (!design.values().contains("pcie.link_overhead"))
    design.set("pcie.link_overhead", kUsualLinkOverhead, Basis::start);
  const auto raise = [&design](const char* key, std::uint64_t value) {
    if (design.basis_of(key) == Basis::banner) {
      value = std::max<std::uint64_t>(value, std::stoull(design.values().at(key).text));
    }
    design.set(key, std::to_string(value), Basis::banner);
  };
  const std::uint64_t usual_outstanding = design.params().common.adapter.device.max_rd_atomic;
  for (const SampleRef ref : samples) {
    const Curve& curve = *ref.curve;
    const TestSpec& test = curve.test;
    if (curve.framing) {
      design.set("link.framing", curve.framing == Framing::roce ? "roce" : "infiniband",
                 Basis::banner);
    }
    if (test.mtu) raise("device.mtu", *test.mtu);
    if (test.outstanding > usual_outstanding) raise("device.max_rd_atomic", *test.outstanding);
    if (const std::uint64_t qps = 2 * test.qps.value_or(1) + 2;
        qps > design.params().common.adapter.device.max_qp)
      raise("device.max_qp", std::min<std::uint64_t>(qps, 65535));
    if (!test.inline_size || !curve.is_latency()) continue;
    const char* send = test.transport == Transport::ud ? "host.inline_ud" : "host.inline_send";
    raise(test.name == "write_lat" ? "host.inline_write" : send, *test.inline_size);
  }
}

Design first_guess(const Design& start, const std::vector<SampleRef>& samples) {
  Design design = start;
  const Peak peak(samples);
  const bool verbs = has_verbs(samples);
  if (verbs) {
    guess_interface(design, samples);
    if (design.basis_of("device.mtu") != Basis::banner) {
      assume_as_started(design, start, std::array{"device.mtu"});
    }
    guess_link(design, peak);
  }
  guess_bus(design, peak, verbs);
  if (verbs) meet_peak(design, peak);
  if (const std::optional<double> ns = small_message_ns(samples)) {
    start_at(design, verbs ? "qp.request_interval" : "dma.request_interval", *ns);
  }
  return design;
}

std::vector<Design> unusual_bottlenecks(const Design& guess,
                                        const std::vector<SampleRef>& samples) {
  const Peak peak(samples);
  std::vector<Design> designs;
  if (!peak.is_plateau) return designs;
  const auto offer = [&](Design design) {
    const auto same = [&](const Design& other) { return design.has_values_of(other); };
    if (!same(guess) && std::ranges::none_of(designs, same)) designs.push_back(std::move(design));
  };
  const bool verbs = has_verbs(samples);
  const NodeParams node = guess.params().common;

  Design narrow = guess;
  narrow.set("pcie.link_overhead", kUsualLinkOverhead, Basis::start);
  if (const std::optional<Bus> bus = slowest_bus_for(narrow, peak)) {
    assume_bus(narrow, *bus, fmt::format("the slowest bus that carries {:.1f} Gb/s", peak.gbps));
    if (verbs) meet_peak(narrow, peak);
    offer(narrow);
  }
  if (!verbs) return designs;

  const auto& rates = node.link.framing == Framing::roce ? kEthernetRates : kInfinibandRates;
  for (const double times : {2, 8}) {
    const auto* faster = std::ranges::upper_bound(rates, times * peak.gbps);
    if (faster == rates.end()) break;
    Design design = narrow;
    assume(design, "link.rate", fmt::format("{}Gbps", *faster),
           "faster than the bus, which limits");
    meet_peak(design, peak);
    offer(std::move(design));
  }
  const double link_use = peak.gbps / payload_gbps(node);
  if (link_use < 0.5 || link_use > kNoise) {
    Design design = link_use > 1 ? narrow : guess;
    const double mbps = std::clamp(link_use * static_cast<double>(node.link.rate) / 1e6, 1.0, 1e7);
    assume(design, "link.rate", fmt::format("{}Mbps", std::ceil(mbps)), "the measured peak's rate");
    meet_peak(design, peak);
    offer(std::move(design));
  }
  return designs;
}

std::vector<Alternative> alternatives(const Design& start, const std::vector<SampleRef>& samples) {
  constexpr const char* kFitsBetter = "it fits better than the other choices";
  std::vector<Alternative> all;
  const auto offer = [&all](const char* key, const char* text) {
    all.push_back({[=](Design& design) { assume(design, key, text, kFitsBetter); }});
  };
  if (!has_verbs(samples)) {
    offer("pcie.max_completion", "128B");
    offer("pcie.max_completion", "64B");
    return all;
  }

  const Peak peak(samples);
  if (start.basis_of("device.mtu") != Basis::banner) {
    for (const char* mtu : {"2KiB", "1KiB"}) {
      all.push_back({[=](Design& design) {
        assume(design, "device.mtu", mtu, kFitsBetter);
        guess_link(design, peak);
        meet_peak(design, peak);
      }});
    }
  }
  if (any_curve(samples, [](const Curve& curve) {
        return curve.is_latency() && curve.can_inline() && !curve.test.inline_size;
      })) {
    offer("option.inline", "off");
  }
  const auto offer_other = [&all](const char* key, const char* one, const char* other) {
    all.push_back({[=](Design& design) {
      assume(design, key, design.text_of(key) == one ? other : one, kFitsBetter);
    }});
  };
  offer_other("host.push", "all", "inline_and_read");
  if (any_curve(samples, [](const Curve& curve) { return curve.test.name == "send_lat"; })) {
    offer_other("option.recv_in_cqe", "on", "off");
  }
  if (any_curve(samples, [](const Curve& curve) { return curve.is_shallow(); })) {
    offer("qp.push_interval", "440ns");  // A PCIe round trip, as on ConnectX-7.
  }
  all.push_back({widen_bus});
  // A wrong interface hides its reads in other parameters, so it takes a far better fit to win.
  const bool inlines = any_curve(samples, [](const Curve& c) { return c.test.inline_size > 0U; });
  all.push_back({.apply =
                     [=](Design& design) {
                       design = start;
                       assume_as_started(design, start, kOptionKeys);
                       assume_as_started(design, start, std::array{"pcie.gen", "pcie.lanes"});
                       if (inlines) assume(design, "option.inline", "on", "a banner shows it");
                       guess_link(design, peak);
                       meet_peak(design, peak);
                     },
                 .margin = 0.3,
                 .starts_afresh = true});
  if (small_message_ns(samples)) {
    // The CPU, not the adapter, sets the message rate. One QP cannot tell which, and on the
    // published adapters it is the CPU, so that wins a tie.
    all.push_back(
        {[start](Design& design) {
           const NodeParams node = design.params().common;
           const CpuParams& cpu = node.host.cpu;
           const Time others = cpu.doorbell + cpu.vm_exit;
           const Time each = std::max(node.adapter.qp.request_interval, others + cpu.post_send);
           start_at(design, "host.post_send", to_ns(each - others));
           start_at(design, "qp.request_interval", 0);
           design.set("dma.request_interval", start.text_of("dma.request_interval"), Basis::start);
         },
         1.15});
  }
  return all;
}

}  // namespace pvrdma::sim
