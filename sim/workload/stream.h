#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sim/workload/demand.h"
#include "sim/workload/exchange.h"
#include "sim/workload/task.h"

namespace pvrdma::sim {

/// Requests from one node to another, in a closed or an open loop.
class Stream : public Task, private Route::Listener {
 public:
  /// `rate` is as Demand takes it.
  Stream(Testbed& testbed, const Channel& channel, Demand::Kind kind, double rate, Tally& tally,
         Cores& requester, Cores& responder);

  void begin(const Round& round, std::function<void()> finished) override;
  std::string waits_for() const override { return exchange_.waits_for(); }
  Headway headway() const override { return route_.headway(); }
  std::set<std::string> trunks() const override { return exchange_.trunks(); }

  /// For a replay: one more request, meant to start now.
  void offer(std::uint32_t size);

 private:
  struct Share {
    std::uint64_t left = 0;  ///< Of the round's requests.
    std::uint32_t unsignalled = 0;
    std::optional<std::uint32_t> first_measured;
    bool listed = false;
  };
  /// A posting thread.
  struct Poster {
    Poster(Demand its_demand, std::function<void()> on_wake)
        : demand(std::move(its_demand)), wake(std::move(on_wake)) {}
    Demand demand;
    /// Its QPs with requests left and room for a list of them. Under random access, the one that it
    /// has drawn, which it waits for.
    Fifo<std::uint32_t> ready;
    std::uint64_t lists_left = 0;  ///< Of the turn of the first of those.
    std::uint64_t in_flight = 0;
    Alarm wake;
  };

  void on_completed(std::uint32_t qp, std::uint32_t first, std::uint32_t end,
                    const Path* path) override;
  void on_failed(std::uint32_t qp, std::uint32_t sequence) override;
  void on_delivered(const Message& message, const Path* path) override;
  void on_lost(const Message& message) override;
  void on_settled(std::uint32_t thread) override;

  void post_what_is_due(std::uint32_t thread);
  bool may_post(std::uint32_t thread);
  void post_list(Poster& poster, std::uint32_t qp, Time start);
  Poster& poster_of(std::uint32_t qp) { return *posters_[exchange_.requester().thread_of(qp)]; }
  std::uint64_t room_for_lists(std::uint32_t qp) const;
  void list_if_ready(std::uint32_t qp);
  Time earliest_start() const;
  void wind_down();
  void record(const Path& path, std::uint32_t sequence);
  std::uint32_t count_measured(std::uint32_t qp, std::uint32_t first, std::uint32_t end) const;

  bool is_open_loop_;
  bool draws_qps_;
  Tally& tally_;
  Exchange exchange_;
  Route& route_ = exchange_.route();
  std::vector<std::unique_ptr<Poster>> posters_;

  Round round_;
  std::function<void()> finished_;  ///< Empty between rounds.
  std::vector<Share> shares_;
  std::uint32_t next_qp_ = 0;  ///< A round goes on where the last ended, as the caches expect.
  std::uint64_t issued_ = 0;
  std::uint64_t left_ = 0;
  Time ends_at_ = kNever;
};

}  // namespace pvrdma::sim
