#include "sim/exec/trace/instruction.h"

#include <span>

namespace pvrdma::exec {
namespace {

using Registers = user_regs_struct;
constexpr std::array kNumberedRegisters{
    &Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
    &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi,
    &Registers::r8,  &Registers::r9,  &Registers::r10, &Registers::r11,
    &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15};

bool is_rex(std::uint8_t byte) { return byte >> 4 == 4; }

struct ModRm {
  explicit ModRm(std::uint8_t byte) : mod(byte >> 6), reg(byte >> 3 & 7), rm(byte & 7) {}

  bool names_memory() const { return mod != 3; }
  /// With the index byte and the displacement that follow it.
  unsigned length(std::uint8_t next) const {
    const bool has_index = rm == 4;
    const bool has_no_base = mod == 0 && (has_index ? next & 7 : rm) == 5;
    return 1 + (has_index ? 1 : 0) + (mod == 1 ? 1 : 0) + (mod == 2 || has_no_base ? 4 : 0);
  }

  unsigned mod;
  unsigned reg;
  unsigned rm;
};

}  // namespace

bool Instruction::counts_in_memory() const {
  constexpr std::uint8_t kLock = 0xF0;
  constexpr std::uint8_t kOperandSize = 0x66;
  constexpr std::uint8_t kThreadLocal = 0x64;
  unsigned at = 0;
  while (at < 4 && (bytes_[at] == kLock || bytes_[at] == kOperandSize ||
                    bytes_[at] == kThreadLocal || is_rex(bytes_[at]))) {
    ++at;
  }
  const ModRm operand(bytes_[at + 1]);
  if (!operand.names_memory()) return false;
  switch (bytes_[at]) {
    case 0x00:
    case 0x01:
    case 0x28:
    case 0x29: return true;
    case 0x80:
    case 0x81:
    case 0x83: return operand.reg == 0 || operand.reg == 5;
    case 0xFE:
    case 0xFF: return operand.reg <= 1;
    default: return false;
  }
}

std::optional<Instruction::Store> Instruction::store(const user_regs_struct& registers) const {
  constexpr std::uint8_t kFromRegister = 0x89;
  constexpr std::uint8_t kImmediate = 0xC7;
  constexpr unsigned kWide = 8;
  constexpr unsigned kHighRegister = 4;
  const unsigned at = is_rex(bytes_[0]) ? 1 : 0;
  const unsigned rex = at == 1 ? bytes_[0] : 0;
  const ModRm operand(bytes_[at + 1]);
  if ((rex & kWide) != 0 || !operand.names_memory()) return std::nullopt;
  const unsigned length = at + 1 + operand.length(bytes_[at + 2]);
  if (bytes_[at] == kImmediate)
    return Store{abi::load<std::uint32_t>(std::span(bytes_).subspan(length)), length + 4};
  if (bytes_[at] != kFromRegister) return std::nullopt;
  const auto source = kNumberedRegisters[operand.reg + ((rex & kHighRegister) != 0 ? 8 : 0)];
  return Store{static_cast<std::uint32_t>(registers.*source), length};
}

}  // namespace pvrdma::exec
