#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/core/scope.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// Shows the packets that pass one point.
class FrameSignals {
 public:
  FrameSignals(const Scope& scope, const std::string& group)
      : opcode_(scope.signal(group + ".opcode", 7, kLabels)),
        psn_(scope.signal(group + ".psn", 24)),
        qpn_(scope.signal(group + ".dest_qpn", 24)) {}

  void show(roce::Opcode opcode, roce::Psn psn, std::uint32_t dest_qpn, Time from, Time to) const {
    opcode_.span(std::min<std::size_t>(static_cast<std::size_t>(opcode) + 1, kLabels.size() - 1),
                 from, to);
    psn_.set(psn.value(), from);
    qpn_.set(dest_qpn, from);
  }

 private:
  static constexpr auto kLabels = [] {
    std::array<std::string_view, static_cast<std::size_t>(roce::Opcode::ud_send_only_imm) + 3>
        labels{"idle"};
    for (std::size_t i = 1; i < labels.size(); ++i) {
      labels[i] = roce::kOpcodes[i - 1].family == roce::Family::unknown
                      ? "unknown"
                      : roce::kOpcodes[i - 1].name;
    }
    return labels;
  }();

  Signal opcode_;
  Signal psn_;
  Signal qpn_;
};

}  // namespace pvrdma
