#include "sim/workload/test_run.h"

#include <array>
#include <memory>

#include "sim/workload/limit.h"
#include "sim/workload/ping_pong.h"
#include "sim/workload/stream.h"

namespace pvrdma::sim {
namespace {

/// The two processes of one size of a test.
class Session {
 public:
  Session(const TestPlan& plan, const TestPlan::Point& point, Testbed& testbed)
      : plan_(plan),
        point_(point),
        testbed_(testbed),
        tally_(plan.name, testbed.runner().hooks().request),
        client_(testbed.system().host(point.channel.src).machine(), point.channel.shape.threads),
        server_(testbed.system().host(point.channel.dst).machine(), point.channel.shape.threads) {
    Channel channel = point.channel;
    channel.fills_qps = !channel.shape.may_leave_qps();
    if (plan.is_ping_pong()) {
      add(std::make_unique<PingPong>(testbed, channel, tally_, client_, server_));
      return;
    }
    constexpr Demand::Kind kClosed = Demand::Kind::closed_loop;
    add(std::make_unique<Stream>(testbed, channel, kClosed, 0, tally_, client_, server_));
    if (plan.bidirectional) {
      add(std::make_unique<Stream>(testbed, channel.reversed(), kClosed, 0, tally_, server_,
                                   client_));
    }
  }

  Result measure() {
    Round round = point_.round;
    round.warmup = point_.warmup;
    Runner& runner = testbed_.runner();
    Measurement measurement(runner, testbed_.system().monitor(), tally_,
                            {.round = round,
                             .tasks = tasks_,
                             .nodes = {point_.channel.src, point_.channel.dst},
                             .cores = cores_of(client_, server_),
                             .settling = testbed_.settling()});
    testbed_.settle();
    measurement.begin();
    if (runner.run(std::array{&measurement})) testbed_.settle();

    Result result = plan_.blank_result(point_);
    measurement.report(result, !plan_.is_latency, plan_.is_ping_pong() ? 2 : 1);
    result.limit = limit_of(result, point_.channel, testbed_.system().params(), "");
    return result;
  }

 private:
  void add(std::unique_ptr<Task> task) {
    tasks_.push_back(owned_.emplace_back(std::move(task)).get());
  }

  const TestPlan& plan_;
  const TestPlan::Point& point_;
  Testbed& testbed_;
  Tally tally_;
  Cores client_;
  Cores server_;
  std::vector<std::unique_ptr<Task>> owned_;
  std::vector<Task*> tasks_;
};

}  // namespace

void run_test(const TestPlan& plan, Testbed& testbed, std::vector<Result>& results,
              const std::function<void()>& at_end) {
  for (const TestPlan::Point& point : plan.points) {
    testbed.runner().set_position(results.size(), plan.points.size());
    Session session(plan, point, testbed);
    results.push_back(session.measure());
    if (testbed.system().monitor().failure() || &point == &plan.points.back()) return at_end();
  }
}

}  // namespace pvrdma::sim
