#include "sim/study/interruption.h"

#include <atomic>

namespace pvrdma::sim {
namespace {

std::atomic<int> interruptions = 0;

void count_interruption(int /*signal*/) { ++interruptions; }

}  // namespace

Interruption::Interruption() {
  struct sigaction counting{};
  counting.sa_handler = count_interruption;
  counting.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    // As under nohup.
    if (kSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN) continue;
    sigaction(kSignals[i], &counting, nullptr);
  }
}

Interruption::~Interruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
}

int Interruption::count() { return interruptions; }

void Interruption::become_child() {
  for (const int signal : kSignals) {
    if (signal != SIGUSR1) std::signal(signal, SIG_IGN);
  }
}

void Interruption::pass_on(pid_t child) { kill(child, SIGUSR1); }

}  // namespace pvrdma::sim
