#include "sim/workload/transfers.h"

#include <algorithm>
#include <utility>

#include "model/core/input_error.h"

namespace pvrdma::sim {

class Transfers::Pair final : private Route::Listener {
 public:
  Pair(Transfers& owner, Testbed& testbed, const Channel& channel)
      : owner_(owner),
        tally_(owner.tally_),
        exchange_(testbed, channel, tally_, owner.cores_.at(channel.src),
                  owner.cores_.at(channel.dst), *this),
        running_(channel.qps) {
    for (std::uint32_t qp = 0; qp < channel.qps; ++qp) idle_.push(qp);
  }

  const Exchange& exchange() const { return exchange_; }

  void offer(std::uint64_t size, bool measured) {
    if (measured) {
      tally_.issue(now(), size);
      tally_.load.offer(now(), exchange_.channel().bytes_moved(size));
      if (idle_.empty()) ++owner_.waited_;
    }
    if (!std::exchange(busy_, true)) ++owner_.busy_pairs_;
    backlog_.push({now(), size, size, measured});
    post_what_fits();
  }

 private:
  struct Running {
    Time at = 0;
    std::uint64_t size = 0;
    std::uint64_t left = 0;  ///< One beyond the largest message goes as several in turn.
    bool measured = false;
  };

  void post_what_fits() {
    if (exchange_.has_failed()) return;
    while (!unfinished_.empty()) post(unfinished_.pop());
    while (!backlog_.empty() && !idle_.empty()) {
      running_[idle_.front()] = backlog_.pop();
      post(idle_.pop());
    }
  }

  void post(std::uint32_t qp) {
    Running& running = running_[qp];
    const std::uint64_t size = std::min(running.left, kMaxMessageSize);
    running.left -= size;
    Route& route = exchange_.route();
    route.add(qp, static_cast<std::uint32_t>(size), running.at, true, running.measured);
    route.ring(qp);
    if (const Time cost = route.channel().shape.host_cost; cost != 0) route.cpu(qp).spend(cost);
  }

  void end(std::uint64_t size, std::uint32_t sequence, const Path* path) {
    ++owner_.ended_;
    if (path == nullptr) return;
    const Channel& channel = exchange_.channel();
    tally_.complete(1, channel.bytes_moved(size), path->end());
    tally_.latency.add(*path);
    tally_.load.serve(path->latency());
    tally_.slowdown.add(size, path->latency(), *channel.idle, sequence == 0);
  }

  void on_completed(std::uint32_t qp, std::uint32_t first, std::uint32_t /*end*/,
                    const Path* path) override {
    if (running_[qp].left != 0) return unfinished_.push(qp);
    idle_.push(qp);
    if (!exchange_.channel().is_datagram()) end(running_[qp].size, first, path);
  }
  void on_failed(std::uint32_t qp, std::uint32_t /*sequence*/) override {
    if (!running_[qp].measured) return;
    ++tally_.failed;
    tally_.extend_to(now());
  }
  void on_delivered(const Message& message, const Path* path) override {
    end(message.size, message.sequence, path);
  }
  void on_lost(const Message& message) override {
    ++owner_.ended_;
    if (message.measured) tally_.lose(now());
  }
  void on_settled(std::uint32_t /*thread*/) override {
    post_what_fits();
    if (exchange_.has_failed()) owner_.exhausted_ = true;
    if (exchange_.is_quiet() && std::exchange(busy_, false)) --owner_.busy_pairs_;
    owner_.finish_if_done();
  }

  Transfers& owner_;
  Tally& tally_;
  Exchange exchange_;
  std::vector<Running> running_;  ///< By QP.
  Fifo<Running> backlog_;
  Fifo<std::uint32_t> idle_;
  Fifo<std::uint32_t> unfinished_;
  bool busy_ = false;
};

Transfers::Transfers(Testbed& testbed, const TrafficPlan& plan, Tally& tally)
    : runner_(testbed.runner()), tally_(tally), read_(plan.open()) {
  for (const Channel& channel : plan.pairs) {
    for (const std::uint32_t node : {channel.src, channel.dst})
      cores_.try_emplace(node, testbed.system().host(node).machine(), channel.shape.threads);
    by_key_[TrafficPlan::key_of(channel.src, channel.dst, channel.shape.priority)] =
        pairs_.emplace_back(std::make_unique<Pair>(*this, testbed, channel)).get();
  }
  if (cores_.size() > 2) tally.latency.ignore_nodes();
}

Transfers::~Transfers() = default;

void Transfers::begin(const Round& round, std::function<void()> finished) {
  warmup_ = round.warmup;
  finished_ = std::move(finished);
  origin_ = now();
  alarm_.ring_by(origin_);
}

void Transfers::feed() {
  if (exhausted_) return;
  try {
    if (!next_) next_ = read_();
    for (; next_ && next_->at <= now() - origin_; next_ = read_()) {
      const auto pair = by_key_.find(TrafficPlan::key_of(next_->src, next_->dst, next_->priority));
      if (pair == by_key_.end() ||
          std::min(next_->size, kMaxMessageSize) > pair->second->exchange().channel().max_size())
        throw InputError("a flow file has changed since it was checked");
      pair->second->offer(next_->size, arrived_++ >= warmup_);
    }
  } catch (const InputError& error) {
    return runner_.fail("bad_trace", error.what());
  }
  if (next_) return alarm_.ring_by(origin_ + next_->at);
  exhausted_ = true;
  finish_if_done();
}

void Transfers::finish_if_done() {
  if (exhausted_ && busy_pairs_ == 0 && finished_) std::exchange(finished_, {})();
}

std::string Transfers::waits_for() const {
  if (busy_pairs_ == 0) return {};
  for (const auto& pair : pairs_) {
    if (std::string wait = pair->exchange().waits_for(); !wait.empty()) return wait;
  }
  return {};
}

std::set<std::string> Transfers::trunks() const {
  std::set<std::string> all;
  for (const auto& pair : pairs_) all.merge(pair->exchange().trunks());
  return all;
}

std::vector<std::uint32_t> Transfers::nodes() const {
  std::vector<std::uint32_t> all;
  all.reserve(cores_.size());
  for (const auto& at : cores_) all.push_back(at.first);
  return all;
}

std::vector<const Cpu*> Transfers::cores() const {
  std::vector<const Cpu*> all;
  for (const auto& at : cores_) {
    for (const Cpu& core : at.second) all.push_back(&core);
  }
  return all;
}

}  // namespace pvrdma::sim
