#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/dma/dma_port.h"

namespace pvrdma {

/// Reads whole page lists, for rings and fast registration, one after another.
class DirectoryReader {
 public:
  /// Gets an empty list, after a diagnostic, if any address is bad.
  using Done = std::function<void(std::vector<std::uint64_t>)>;

  DirectoryReader(DmaPort& dma, const Scope& scope) : dma_(dma), scope_(scope) {}

  /// `directory` is a page address, and `pages` from 1 to kMaxDirectoryPages. `done` runs later.
  void read(std::uint64_t directory, std::uint32_t pages, Done done);

 private:
  struct Job {
    std::uint64_t directory = 0;
    std::uint32_t pages = 0;
    Done done;
    DrainBarrier::Ticket ticket = 0;
  };

  void start();
  void on_directory(const DmaResult& result);
  void on_table(const DmaResult& result);
  bool append(const DmaResult& result, const char* level, std::vector<std::uint64_t>& list) const;
  void finish();

  DmaPort& dma_;
  Scope scope_;
  Fifo<Job> jobs_;
  std::vector<std::uint64_t> pages_;
  std::size_t tables_left_ = 0;
  bool failed_ = false;
};

}  // namespace pvrdma
