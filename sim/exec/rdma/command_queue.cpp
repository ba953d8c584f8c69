#include "sim/exec/rdma/command_queue.h"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <utility>

#include "model/core/alarm.h"

namespace pvrdma::exec {

CommandQueue::CommandQueue() {
  sc_core::sc_spawn_options options;
  options.set_stack_size(1 << 20);
  options.dont_initialize();
  options.set_sensitivity(&submitted_);
  sc_core::sc_spawn(
      [this] {
        for (;; sc_core::wait()) {
          for (; !jobs_.empty(); jobs_.pop_front()) jobs_.front()();
        }
      },
      sc_core::sc_gen_unique_name("commands"), &options);
}

void CommandQueue::submit(std::function<void()> job) {
  jobs_.push_back(std::move(job));
  Alarm::run_ahead_until(0);
  submitted_.notify(delay_until(now()));
}

}  // namespace pvrdma::exec
