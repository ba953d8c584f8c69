#include "sim/exec/trace/shared_core.h"

#include <sys/prctl.h>

namespace pvrdma::exec {
namespace {

volatile std::sig_atomic_t traps_own_counter = 0;
struct sigaction fault_action_before;

void allow_own_counter() {
  prctl(PR_SET_TSC, PR_TSC_ENABLE);
  traps_own_counter = 0;
  sigaction(SIGSEGV, &fault_action_before, nullptr);
}

}  // namespace

SharedCore::SharedCore() {
  sched_getaffinity(0, sizeof processors_, &processors_);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

SharedCore::~SharedCore() {
  if (traps_own_counter != 0) allow_own_counter();
  sched_setaffinity(0, sizeof processors_, &processors_);
}

void SharedCore::trap_own_counter() {
  if (traps_own_counter != 0) return;
  // The instruction is tried again, so any other fault comes back to the handler that was there.
  struct sigaction action{};
  action.sa_handler = [](int) { allow_own_counter(); };
  sigaction(SIGSEGV, &action, &fault_action_before);
  traps_own_counter = 1;
  prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

}  // namespace pvrdma::exec
