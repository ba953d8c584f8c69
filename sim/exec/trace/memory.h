#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/abi/bytes.h"

namespace pvrdma::exec {

/// Thrown while a system call is served, to fail it with this errno.
struct CallError {
  int number = 0;
};

inline void fail_unless(bool holds, int number) {
  if (!holds) throw CallError{number};
}

template <typename T>
std::span<std::uint8_t> bytes_in(T& value) {
  return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

/// A traced thread's memory, with the rights that the thread itself has.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t thread) : thread_(thread) {}

  /// Returns how many bytes there were before a page that cannot be read.
  std::size_t read_some(std::uint64_t address, std::span<std::uint8_t> bytes) const;

  // These throw CallError with EFAULT.
  void read(std::uint64_t address, std::span<std::uint8_t> bytes) const;
  void write(std::uint64_t address, std::span<const std::uint8_t> bytes) const;
  std::string path(std::uint64_t address) const;
  template <typename T>
  T load(std::uint64_t address) const {
    T value{};
    read(address, bytes_in(value));
    return value;
  }
  template <typename T>
  void store(std::uint64_t address, const T& value) const {
    write(address, abi::bytes_of(value));
  }
  /// For a result that the caller may have left out.
  template <typename T>
  void store_if_wanted(std::uint64_t address, const T& value) const {
    if (address != 0) store(address, value);
  }
  template <typename T>
  std::vector<T> load_array(std::uint64_t address, std::size_t count) const {
    std::vector<T> values(count);
    read(address, {reinterpret_cast<std::uint8_t*>(values.data()), count * sizeof(T)});
    return values;
  }
  template <typename T>
  void store_array(std::uint64_t address, const std::vector<T>& values) const {
    write(address,
          {reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
  }

 private:
  pid_t thread_;
};

}  // namespace pvrdma::exec
