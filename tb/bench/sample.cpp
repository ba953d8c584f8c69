#include "tb/bench/sample.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <exception>
#include <iostream>

namespace pvrdma::bench {

std::optional<Sample> sample_in_child(const std::function<Sample()>& simulation) {
  static void* const shared =
      mmap(nullptr, sizeof(Sample), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return std::nullopt;
  const pid_t child = fork();
  if (child == 0) {
    try {
      *static_cast<Sample*>(shared) = simulation();
      _exit(0);
    } catch (const std::exception& error) {
      std::cerr << error.what() << "\n";
      _exit(1);
    }
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) return std::nullopt;
  Sample sample = *static_cast<Sample*>(shared);
  sample.peak_mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;
  return sample;
}

}  // namespace pvrdma::bench
