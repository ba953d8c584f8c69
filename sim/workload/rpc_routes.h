#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/fifo.h"
#include "sim/workload/route.h"

namespace pvrdma::sim {

/// A route of SENDs, a server that answers each, and the route of its replies. The listener hears
/// that a request has completed when its reply has been polled, with the path of both.
class RpcRoutes {
 public:
  RpcRoutes(Testbed& testbed, const Channel& channel, Tally& tally, Endpoint& client,
            Endpoint& server, Route::Listener& listener);

  Route& requests() { return requests_; }
  std::uint32_t in_flight(std::uint32_t qp) const {
    return requests_.posted(qp) - queues_[qp].ended;
  }
  bool has_failed() const { return requests_.has_failed() || replies_.has_failed(); }
  bool is_quiet() const;
  std::string waits_for() const;

 private:
  struct Call {
    bool measured = false;
    Path path;
    Time served_at = 0;
  };
  struct Queue {
    Fifo<Call> calls;  ///< From the first that has not ended, as far as the server has seen.
    std::uint32_t ended = 0;
    std::uint32_t answered = 0;
    bool failed = false;
  };
  class Way final : public Route::Listener {
   public:
    using Delivery = void (RpcRoutes::*)(const Message&, const Path*);
    Way(RpcRoutes& owner, Delivery delivery) : owner_(owner), delivery_(delivery) {}

   private:
    void on_completed(std::uint32_t qp, std::uint32_t /*first*/, std::uint32_t /*end*/,
                      const Path* /*path*/) override {
      owner_.go_on(qp);
    }
    void on_failed(std::uint32_t qp, std::uint32_t /*sequence*/) override { owner_.fail(qp); }
    void on_delivered(const Message& message, const Path* path) override {
      if (!owner_.queues_[message.qp].failed) (owner_.*delivery_)(message, path);
    }
    void on_lost(const Message& /*message*/) override {}
    void on_settled(std::uint32_t thread) override { owner_.listener_.on_settled(thread); }

    RpcRoutes& owner_;
    Delivery delivery_;
  };

  void serve(const Message& request, const Path* path);
  void on_reply(const Message& reply, const Path* path);
  /// Posts the replies, and ends the calls, that the send queues have room for.
  void go_on(std::uint32_t qp);
  void fail(std::uint32_t qp);

  Monitor& monitor_;
  Route::Listener& listener_;
  Way there_{*this, &RpcRoutes::serve};
  Way back_{*this, &RpcRoutes::on_reply};
  Route requests_;
  Route replies_;
  std::vector<Queue> queues_;
  std::uint64_t calls_ = 0;  ///< In all queues.
};

}  // namespace pvrdma::sim
