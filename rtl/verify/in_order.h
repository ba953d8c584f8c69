#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <mutex>
#include <vector>

namespace pvrdma::cosim {

/// Runs work(0) to work(count - 1) on `threads` threads. `take(index, result)` gets the results one
/// at a time and in order, until it returns false, so what it sees does not depend on the threads.
template <typename Work, typename Take>
void run_in_order(std::uint64_t count, std::size_t threads, const Work& work, const Take& take) {
  std::mutex mutex;
  std::map<std::uint64_t, decltype(work(count))> finished;
  std::uint64_t started = 0;
  std::uint64_t taken = 0;
  bool stopped = false;
  const auto serve = [&] {
    std::unique_lock lock(mutex);
    while (!stopped && started < count) {
      const std::uint64_t index = started++;
      lock.unlock();
      auto result = work(index);
      lock.lock();
      finished.emplace(index, std::move(result));
      for (; !stopped && finished.contains(taken); ++taken) {
        stopped = !take(taken, finished.extract(taken).mapped());
      }
    }
  };
  const auto serve_or_stop_all = [&] {
    try {
      serve();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      stopped = true;
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min<std::uint64_t>(threads, count));
  for (std::future<void>& worker : workers)
    worker = std::async(std::launch::async, serve_or_stop_all);
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace pvrdma::cosim
