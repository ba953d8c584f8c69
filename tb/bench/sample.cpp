#include "tb/bench/sample.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "posix/subprocess.h"
#include "posix/temporary.h"

namespace pvrdma::bench {

std::optional<Sample> sample_in_child(const std::function<Sample()>& simulation) {
  const posix::Descriptor file = posix::memory_file();
  posix::Subprocess child([&] {
    Sample sample = simulation();
    for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
      rusage usage{};
      getrusage(who, &usage);
      sample.peak_mebibytes =
          std::max(sample.peak_mebibytes, static_cast<double>(usage.ru_maxrss) / 1024);
    }
    posix::write_all(file.get(), {reinterpret_cast<const char*>(&sample), sizeof sample},
                     "a sample");
    return 0;
  });
  child.wait();
  if (child.exit_code() != 0) return std::nullopt;
  Sample sample;
  std::memcpy(&sample, posix::read_file(file.path()).data(), sizeof sample);
  return sample;
}

}  // namespace pvrdma::bench
