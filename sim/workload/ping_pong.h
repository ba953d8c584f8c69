#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "sim/workload/route.h"
#include "sim/workload/task.h"

namespace pvrdma::sim {

/// Two ends that answer each other's message. Its latency is half a round trip.
class PingPong : public Task, private Route::Listener {
 public:
  /// `channel` goes from the client to the server.
  PingPong(Testbed& testbed, const Channel& channel, Tally& tally, Cores& client, Cores& server);

  void begin(const Round& round, std::function<void()> finished) override;
  std::string waits_for() const override;
  Headway headway() const override;
  std::set<std::string> trunks() const override { return trunks_between(client_, server_); }

 private:
  enum class State : std::uint8_t { idle, to_serve, in_flight, draining };

  void on_failed(std::uint32_t qp, std::uint32_t sequence) override;
  void on_delivered(const Message& message, const Path* path) override;
  void on_lost(const Message& message) override;
  void on_settled(std::uint32_t thread) override;

  void next_iteration(Time at);
  void serve();
  bool is_measured() const { return begun_ > round_.warmup; }
  bool is_quiet() const;

  Tally& tally_;
  std::uint32_t size_;
  Endpoint client_;
  Endpoint server_;
  std::array<std::optional<Route>, 2> routes_;
  Round round_;
  std::function<void()> finished_;
  State state_ = State::idle;
  std::size_t turn_ = 0;
  std::uint64_t begun_ = 0;  ///< In this round.
  std::uint64_t begun_before_ = 0;
  Time leg_start_ = 0;
  Path first_leg_;
};

}  // namespace pvrdma::sim
