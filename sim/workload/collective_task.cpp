#include "sim/workload/collective_task.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/workload/endpoint.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kDeepestLink = 32;
constexpr std::uint64_t kIsReceive = std::uint64_t{1} << 32;

}  // namespace

CollectiveTask::CollectiveTask(Testbed& testbed, const CollectivePlan& plan, Tally& tally)
    : testbed_(testbed), plan_(plan), tally_(tally), data_(testbed, plan, tally) {
  const Channel& channel = plan.flow.channel;
  tally.latency.ignore_nodes();
  if (const RequestHook& hook = testbed.runner().hooks().request)
    timeline_.emplace(channel.name, hook).ignore_nodes();
  std::vector<std::uint64_t> entries(plan.ranks());
  for (const auto& [ends, messages] : plan.connections) {
    messages_ += messages;
    for (const std::uint32_t rank : {ends.first, ends.second})
      entries[rank] +=
          2 *
          std::uint64_t{links_.emplace_back(Link{rank, std::min(messages, kDeepestLink)}).depth};
  }
  for (std::uint32_t index = 0; index < plan.ranks(); ++index) {
    const std::uint32_t node = plan.collective.ranks[index];
    Rank& rank = ranks_.emplace_back(testbed.system().host(node).machine());
    rank.poller.emplace(testbed, node, rank.cpu, entries[index], channel.events)
        .start({[this, index](const abi::Cqe& cqe) { on_entry(index, cqe); },
                [this, index] { post_what_is_ready(index); }});
  }
  connect_ranks();
  for (Rank& rank : ranks_) rank.cpu.settle();
}

void CollectiveTask::connect_ranks() {
  const Channel& channel = plan_.flow.channel;
  for (std::uint32_t index = 0; index < links_.size(); ++index) {
    Link& link = links_[index];
    Rank& rank = ranks_[link.rank];
    rank.links[links_[index ^ 1].rank] = index;
    link.qp = std::make_unique<QueuePair>(
        testbed_.domain(node_of(link)), rank.poller->queue(), rank.poller->queue(),
        QpInit{.send_depth = link.depth,
               .recv_depth = link.depth,
               .max_inline = static_cast<std::uint32_t>(channel.inline_size)},
        nullptr, &rank.cpu);
    if (index % 2 == 0) continue;
    connect(*links_[index - 1].qp, *link.qp, connection_of(channel));
    for (std::uint32_t i = 0; i < 2 * link.depth; ++i) post_receive(index - i % 2);
    testbed_.continue_setup();
  }
}

void CollectiveTask::post_receive(std::uint32_t link) {
  if (!links_[link].qp->post_recv(ReceiveRequest{kIsReceive | link}))
    fail("wrong_data", "a receive ring is full after its completion");
}

void CollectiveTask::begin(const Round& round, std::function<void()> finished) {
  round_ = round;
  finished_ = std::move(finished);
  begun_ = 0;
  alarm_.ring_by(now() + round.delay);
}

void CollectiveTask::start_operation() {
  const bool out_of_time = tally_.issued != 0 && now() - tally_.start >= round_.duration;
  if (begun_ == round_.warmup + round_.count || out_of_time) return std::exchange(finished_, {})();
  ++begun_;
  if (is_measured()) tally_.issue(now(), plan_.collective.size);
  testbed_.system().monitor().note_progress(now());
  data_.refill();
  entries_left_ = 2 * messages_;
  auto start = std::make_shared<Path>();
  start->begin({.start = now()});
  longest_ = start;
  for (std::uint32_t index = 0; index < ranks_.size(); ++index) {
    Rank& rank = ranks_[index];
    rank.moves = rank.received_bytes = rank.completions = rank.receives = 0;
    rank.chain = start;
    post_what_is_ready(index);
  }
}

void CollectiveTask::post_what_is_ready(std::uint32_t index) {
  Rank& rank = ranks_[index];
  const std::uint64_t inline_size = plan_.flow.channel.inline_size;
  for (; entries_left_ != 0 && rank.moves < plan_.moves[index].size(); ++rank.moves) {
    const CollectivePlan::Move& move = plan_.moves[index][rank.moves];
    const std::uint32_t id = rank.links.at(move.to);
    Link& link = links_[id];
    if (rank.receives < move.after_receives || link.posted - link.completed == link.depth ||
        (move.after_completions && rank.completions < rank.moves))
      return;
    SendRequest request{.id = id, .opcode = abi::WrOpcode::rdma_write_with_imm};
    if (inline_size != 0 && move.length <= inline_size) request.flags |= abi::kSendInline;
    data_.prepare(index, move, request);
    testbed_.tracker().open(
        {node_of(link), link.qp->handle(), link.posted++, Branch::delivery},
        {rank.chain->end(), node_of(link), move.length, Branch::delivery, timeline_.has_value()});
    link.undelivered.push({&move, rank.chain});
    if (!link.qp->post_send(request))
      return fail("wrong_data", "a send ring is full after its completion");
  }
}

void CollectiveTask::on_entry(std::uint32_t index, const abi::Cqe& cqe) {
  Rank& rank = ranks_[index];
  const std::uint64_t id = cqe.wr_id & ~kIsReceive;
  const bool is_receive = id != cqe.wr_id;
  const auto about = [&](std::string_view what) {
    return fmt::format("a {} of rank {}, on QP {}, {}", is_receive ? "receive" : "send", index,
                       cqe.qp, what);
  };
  if (cqe.status != abi::WcStatus::success) {
    ++tally_.errors[std::string(abi::name_of(cqe.status))];
    return fail(kCompletionError,
                about(fmt::format("completed with {}", abi::name_of(cqe.status))));
  }
  if (!tally_.errors.empty()) return;
  if (id >= links_.size() || links_[id].rank != index || links_[id].qp->handle() != cqe.qp ||
      (is_receive ? links_[id ^ 1].undelivered.empty() : links_[id].completed == links_[id].posted))
    return fail("wrong_data", about("completed twice or was never posted"));
  if (is_receive) {
    post_receive(static_cast<std::uint32_t>(id));
    on_receive(rank, links_[id ^ 1], cqe);
  } else {
    ++links_[id].completed;
    ++rank.completions;
  }
  testbed_.system().monitor().note_progress(rank.cpu.time());
  if (entries_left_ == 0) return;
  if (--entries_left_ == 0) end_operation();
}

void CollectiveTask::on_receive(Rank& rank, Link& sender, const abi::Cqe& cqe) {
  const auto sequence = static_cast<std::uint32_t>(sender.posted - sender.undelivered.size());
  const OperationId operation{node_of(sender), sender.qp->handle(), sequence, Branch::delivery};
  const Sent sent = sender.undelivered.pop();
  ++rank.receives;
  rank.received_bytes += sent.move->length;
  if (cqe.byte_len != sent.move->length || data_.landed(sent.move->to) < rank.received_bytes) {
    return fail(
        "wrong_data",
        fmt::format("rank {} was told of a message before all of it had landed", sent.move->to));
  }
  rank.poller->stamp(operation);
  Path& path = *testbed_.tracker().find(operation);
  path.end_by(rank.cpu.time());
  if (const std::uint64_t rate = plan_.collective.reduce_rate; rate != 0 && sent.move->adds) {
    rank.cpu.spend(ByteClock(static_cast<double>(rate))(sent.move->length));
    rank.cpu.milestone(operation, Stage::service, rank.cpu.time());
  }
  if (timeline_ && is_measured()) timeline_->add(path);
  auto chain = std::make_shared<Path>(*sent.before);
  chain->append(path);
  testbed_.tracker().close(operation);
  if (chain->end() > longest_->end()) longest_ = chain;
  rank.chain = std::move(chain);
}

void CollectiveTask::end_operation() {
  std::uint64_t verified = 0;
  if (const std::optional<std::string> wrong = data_.check(verified))
    return fail("wrong_data", *wrong);
  ++ended_;
  if (is_measured()) {
    tally_.verified_bytes += verified;
    tally_.latency.add(*longest_);
    tally_.complete(1, plan_.collective.size, longest_->end());
  }
  Time idle_at = now();
  for (const Rank& rank : ranks_) idle_at = std::max(idle_at, rank.cpu.time());
  alarm_.ring_by(idle_at);
}

void CollectiveTask::fail(const char* kind, const std::string& what) {
  testbed_.runner().fail(kind, fmt::format("{}: {}", plan_.flow.channel.name, what));
  if (!finished_) return;
  entries_left_ = 0;
  alarm_.cancel();
  if (tally_.issued > tally_.completed) ++tally_.failed;
  tally_.extend_to(now());
  std::exchange(finished_, {})();
}

std::string CollectiveTask::waits_for() const {
  if (entries_left_ == 0) return {};
  for (std::size_t id = 0; id < links_.size(); ++id) {
    const Link& link = links_[id];
    if (link.posted == link.completed && link.undelivered.empty()) continue;
    return fmt::format("{}: a message from node {} to node {} has not ended",
                       plan_.flow.channel.name, node_of(link), node_of(links_[id ^ 1]));
  }
  return {};
}

Task::Headway CollectiveTask::headway() const {
  if (entries_left_ == 0) return {ended_, static_cast<double>(ended_)};
  const double left = static_cast<double>(entries_left_) / static_cast<double>(2 * messages_);
  return {ended_ + 1, static_cast<double>(ended_ + 1) - left};
}

std::set<std::string> CollectiveTask::trunks() const {
  std::set<std::string> all;
  for (std::size_t id = 0; id < links_.size(); ++id) {
    const Link& peer = links_[id ^ 1];
    add_trunks(testbed_.system(), node_of(links_[id]), *links_[id].qp, node_of(peer), *peer.qp,
               all);
  }
  return all;
}

std::vector<const Cpu*> CollectiveTask::cores() const {
  std::vector<const Cpu*> all;
  all.reserve(ranks_.size());
  for (const Rank& rank : ranks_) all.push_back(&rank.cpu);
  return all;
}

}  // namespace pvrdma::sim
