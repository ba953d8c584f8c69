#include "sim/workload/poller.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

/// With room to spare, the device seldom has to read the consumer index.
std::uint32_t cq_entries_for(const Driver& driver, std::uint64_t outstanding) {
  return static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(2 * outstanding, 1024, driver.caps().max_cqe));
}

}  // namespace

Poller::Poller(Testbed& testbed, std::uint32_t node, Cpu& cpu, std::uint64_t outstanding,
               bool events)
    : testbed_(testbed),
      scope_(testbed.system().host(node).machine().scope),
      cpu_(cpu),
      events_(events),
      queue_(testbed.domain(node).context(),
             cq_entries_for(testbed.domain(node).driver(), outstanding), &cpu) {}

void Poller::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  if (!events_) {
    queue_.on_entry([this] {
      if (wake_.due() == kNever) wake_.ring_by(cpu_.notice());
    });
    return;
  }
  queue_.on_entry([this] {
    if (wake_.due() == kNever) overdue_.ring_by(cpu_.time() + testbed_.wakeup_timeout());
  });
  queue_.on_event([this] { on_event(); });
  queue_.arm();
}

void Poller::on_event() {
  overdue_.cancel();
  // A thread that is still at work never went to sleep.
  wake_.ring_by(cpu_.is_working() ? cpu_.time() : now() + cpu_.costs().wakeup);
}

void Poller::drain() {
  poll_began_ = cpu_.time();
  if (events_) queue_.arm();
  while (const auto cqe = queue_.poll()) {
    handlers_.entry(*cqe);
    poll_began_ = cpu_.time();
  }
  handlers_.drained();
}

void Poller::stamp(OperationId operation) const {
  if (events_) scope_.milestone(operation, Stage::interrupt, now());
  cpu_.milestone(operation, Stage::poll, poll_began_, kNever);
  cpu_.milestone(operation, Stage::poll, cpu_.time());
}

void Poller::check_sleeper() {
  if (!queue_.has_entry()) return;
  testbed_.runner().fail(
      "lost_wakeup",
      fmt::format("{}: a thread sleeps on CQ {}, which is armed and has had an unread entry for "
                  "{:.0f} us with no notification",
                  scope_.name(), queue_.handle(), to_ns(testbed_.wakeup_timeout()) / 1000));
}

}  // namespace pvrdma::sim
