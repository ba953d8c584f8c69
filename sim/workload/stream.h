#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "sim/workload/demand.h"
#include "sim/workload/route.h"
#include "sim/workload/runner.h"

namespace pvrdma::sim {

/// Requests one way, over QPs in turn. A reliable one ends at its completion, and a datagram when
/// the receiver has polled it.
class Stream : public Task, private Route::Listener {
 public:
  Stream(Testbed& testbed, const Channel& channel, Demand demand, Tally& tally, Cpu& requester,
         Cpu& responder);

  void begin(const Round& round) override;
  std::string waits_for() const override { return route_->waits_for(); }
  double fraction_done() const override { return fraction_of(round_, issued_, measuring_since_); }

  /// For a replay: one more request, meant to start now.
  void offer(std::uint32_t size);
  /// Called just before the first measured request is posted.
  void on_measuring(std::function<void()> callback) { on_measuring_ = std::move(callback); }
  /// In this round, warm-up included.
  std::uint64_t issued() const { return issued_; }

 private:
  struct Share {
    std::uint64_t left = 0;  ///< Of the round's requests.
    std::uint32_t unsignalled = 0;
    std::optional<std::uint32_t> first_measured;
    bool listed = false;
  };

  void on_completed(std::uint32_t qp, std::uint32_t first, std::uint32_t end,
                    const Path* path) override;
  void on_failed(std::uint32_t qp, std::uint32_t sequence) override;
  void on_delivered(const Message& message, const Path* path) override;
  void on_lost(const Message& message) override;
  void on_settled() override;

  void post_what_is_due();
  void post_list(std::uint32_t qp, Time start);
  void list_if_ready(std::uint32_t qp);
  void wind_down();
  void record(const Path& path);
  void finish_if_done();
  std::uint32_t count_measured(std::uint32_t qp, std::uint32_t first, std::uint32_t end) const;

  Testbed& testbed_;
  Demand demand_;
  Tally& tally_;
  Endpoint requester_;
  Endpoint responder_;
  std::optional<Route> route_;
  std::function<void()> on_measuring_;

  Round round_;
  bool active_ = false;
  std::vector<Share> shares_;
  Fifo<std::uint32_t> ready_;  ///< QPs with requests left and room for a list of them.
  std::uint64_t issued_ = 0;
  std::uint64_t left_ = 0;
  Time measuring_since_ = kNever;
  Time ends_at_ = kNever;
  Time last_event_ = 0;
  Alarm wake_{[this] { on_settled(); }};
};

}  // namespace pvrdma::sim
