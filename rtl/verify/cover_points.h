#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "rtl/cosim/rtl.h"
#include "rtl/cosim/scoreboard.h"

namespace pvrdma::cosim {

/// The situations that a regression must have been through. They are recognised at the ports and
/// in the TLM units, so they hold for any RTL.
class CoverPoints {
 public:
  using Counts = std::map<std::string, std::uint64_t, std::less<>>;

  /// Adds every point to `counts`, which may hold those of earlier seeds.
  CoverPoints(Counts& counts, const Scoreboard& scoreboard, const SliceLimits& limits);

  /// Called before the scoreboard observes an edge, and after it.
  void before(const Pins& pins);
  void after(const Pins& pins);

 private:
  /// The step that the CQ unit commits, and its CQ before it.
  struct CqView {
    CqStep step = CqStep::none;
    std::uint32_t handle = 0;
    CqUnit::Cq cq;
    CqControl control;
    Beat input;
    bool blocked = false;
  };

  void cover_doorbells(const Pins& pins);
  void cover_ring(const CqUnit::Cq& cq);
  void cover_arming(const CqUnit::Cq& cq);
  void cover_moderation(const CqUnit::Cq& cq, const Pins& pins);
  const Beat* decided(Stream stream) const;
  void hit(std::string_view point, bool condition);

  Counts& counts_;
  const Scoreboard& scoreboard_;
  SliceLimits limits_;
  bool declaring_ = true;
  CqView view_;
  CqView last_view_;
  std::optional<UarWrite> doorbell_;
  std::optional<UarWrite> last_doorbell_;
  std::size_t waiting_ = 0;
  Cycle last_cycle_ = 0;
};

}  // namespace pvrdma::cosim
