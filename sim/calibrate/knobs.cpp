#include "sim/calibrate/knobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/core/quantity.h"
#include "model/core/time.h"

namespace pvrdma::sim {
namespace {

constexpr std::array kKnobs{
    Knob{"pcie.latency", Knob::Kind::time, 20, 1e6, 60},
    Knob{"pcie.link_overhead", Knob::Kind::share, 0.02, 0.5, 0.02},
    Knob{"host.memory_latency", Knob::Kind::time, 20, 5000, 40},
    Knob{"host.post_send", Knob::Kind::time, 5, 5000, 30},
    Knob{"host.post_recv", Knob::Kind::time, 2, 2000, 15},
    Knob{"host.push_line", Knob::Kind::time, 0, 500, 15},
    Knob{"host.push_delay", Knob::Kind::time, 0, 1000, 20},
    Knob{"host.poll", Knob::Kind::time, 2, 2000, 30},
    Knob{"host.poll_memory", Knob::Kind::time, 2, 2000, 20},
    Knob{"host.copy_rate", Knob::Kind::rate, 0.01, 10, 0.4},
    Knob{"host.wakeup", Knob::Kind::time, 0, 1e6, 1000},
    Knob{"dma.copy_rate", Knob::Kind::rate, 0.001, 4, 0.05},
    Knob{"dma.request_interval", Knob::Kind::time, 0, 1000, 4},
    Knob{"qp.tx_latency", Knob::Kind::time, 10, 10000, 40},
    Knob{"qp.rx_latency", Knob::Kind::time, 10, 1e6, 40},
    Knob{"qp.request_interval", Knob::Kind::time, 0, 100000, 40},
    Knob{"qp.atomic_time", Knob::Kind::time, 0, 20000, 100},
    Knob{"link.delay", Knob::Kind::time, 5, 5e7, 200},
    Knob{"link.overhead", Knob::Kind::share, 0, 0.9, 0.02},
};

}  // namespace

double Knob::number_of(const std::string& text) const {
  if (kind == Kind::time) return to_ns(parse_quantity(text, Unit::time));
  if (kind == Kind::rate) return 8e9 / static_cast<double>(parse_quantity(text, Unit::bit_rate));
  return parse_fraction(text);
}

std::string Knob::text_of(double number) const {
  number = std::clamp(number, lowest, highest);
  if (kind == Kind::time) return fmt::format("{:.1f}ns", number);
  if (kind == Kind::rate) return fmt::format("{:.2f}Gbps", 8 / number);
  return fmt::format("{:.2f}%", 100 * number);
}

std::span<const Knob> all_knobs() { return kKnobs; }

}  // namespace pvrdma::sim
