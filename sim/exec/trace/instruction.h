#pragma once

// The few x86-64 instructions that the supervisor must recognise.

#include <sys/user.h>

#include <array>
#include <cstdint>
#include <optional>

#include "sim/exec/trace/memory.h"

namespace pvrdma::exec {

class Instruction {
 public:
  using Bytes = std::array<std::uint8_t, 16>;
  struct Store {
    std::uint32_t value = 0;
    unsigned length = 0;  ///< Of the instruction.
  };

  explicit Instruction(const Bytes& bytes) : bytes_(bytes) {}
  Instruction(const ProcessMemory& memory, std::uint64_t address) {
    memory.read_some(address, bytes_);
  }

  bool is_rdtsc() const { return bytes_[0] == 0x0F && bytes_[1] == 0x31; }
  bool is_rdtscp() const { return bytes_[0] == 0x0F && bytes_[1] == 0x01 && bytes_[2] == 0xF9; }
  bool is_pause() const { return bytes_[0] == 0xF3 && bytes_[1] == 0x90; }
  /// An add, sub, inc or dec of a place in memory.
  bool counts_in_memory() const;
  /// Nothing unless it is a mov of 32 bits to memory.
  std::optional<Store> store(const user_regs_struct& registers) const;

 private:
  Bytes bytes_{};
};

}  // namespace pvrdma::exec
