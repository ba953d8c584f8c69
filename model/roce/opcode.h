#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pvrdma::roce {

enum class Opcode : std::uint8_t {
  send_first,
  send_middle,
  send_last,
  send_last_imm,
  send_only,
  send_only_imm,
  write_first,
  write_middle,
  write_last,
  write_last_imm,
  write_only,
  write_only_imm,
  read_request,
  read_response_first,
  read_response_middle,
  read_response_last,
  read_response_only,
  acknowledge,
  atomic_acknowledge,
  compare_swap,
  fetch_add,
  send_last_invalidate = 0x16,
  send_only_invalidate = 0x17,
  ud_send_only = 0x64,
  ud_send_only_imm = 0x65,
};

/// What an opcode belongs to.
enum class Family : std::uint8_t {
  unknown,
  send,
  write,
  read,
  atomic,
  read_response,
  acknowledge,
  atomic_acknowledge,
  datagram
};

struct OpcodeInfo {
  // The extension headers, in their order on the wire, then its place in a message.
  enum Trait : std::uint16_t {
    kDeth = 1 << 0,
    kReth = 1 << 1,
    kAtomicEth = 1 << 2,
    kAeth = 1 << 3,
    kAtomicAckEth = 1 << 4,
    kImm = 1 << 5,
    kIeth = 1 << 6,
    kFirst = 1 << 7,
    kLast = 1 << 8,
    kPayload = 1 << 9,
  };

  std::string_view name;
  Family family = Family::unknown;
  std::uint16_t traits = 0;
  std::uint8_t extension_size = 0;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  constexpr bool is_response() const {
    return family == Family::read_response || family == Family::acknowledge ||
           family == Family::atomic_acknowledge;
  }
};

inline constexpr std::array<OpcodeInfo, 256> kOpcodes = [] {
  using enum OpcodeInfo::Trait;
  using enum Opcode;
  std::array<OpcodeInfo, 256> table{};
  const auto add = [&table](Opcode opcode, std::string_view name, Family family, int traits) {
    const auto size = [traits](int header, int bytes) {
      return (traits & header) != 0 ? bytes : 0;
    };
    table[static_cast<std::uint8_t>(opcode)] = {
        name, family, static_cast<std::uint16_t>(traits),
        static_cast<std::uint8_t>(size(kDeth, 8) + size(kReth, 16) + size(kAtomicEth, 28) +
                                  size(kAeth, 4) + size(kAtomicAckEth, 8) + size(kImm, 4) +
                                  size(kIeth, 4))};
  };
  constexpr int kOnly = kFirst | kLast;
  add(send_first, "SEND_FIRST", Family::send, kPayload | kFirst);
  add(send_middle, "SEND_MIDDLE", Family::send, kPayload);
  add(send_last, "SEND_LAST", Family::send, kPayload | kLast);
  add(send_last_imm, "SEND_LAST_IMM", Family::send, kPayload | kLast | kImm);
  add(send_last_invalidate, "SEND_LAST_INV", Family::send, kPayload | kLast | kIeth);
  add(send_only, "SEND_ONLY", Family::send, kPayload | kOnly);
  add(send_only_imm, "SEND_ONLY_IMM", Family::send, kPayload | kOnly | kImm);
  add(send_only_invalidate, "SEND_ONLY_INV", Family::send, kPayload | kOnly | kIeth);
  add(write_first, "WRITE_FIRST", Family::write, kPayload | kFirst | kReth);
  add(write_middle, "WRITE_MIDDLE", Family::write, kPayload);
  add(write_last, "WRITE_LAST", Family::write, kPayload | kLast);
  add(write_last_imm, "WRITE_LAST_IMM", Family::write, kPayload | kLast | kImm);
  add(write_only, "WRITE_ONLY", Family::write, kPayload | kOnly | kReth);
  add(write_only_imm, "WRITE_ONLY_IMM", Family::write, kPayload | kOnly | kReth | kImm);
  add(read_request, "READ_REQUEST", Family::read, kOnly | kReth);
  add(read_response_first, "READ_RESP_FIRST", Family::read_response, kPayload | kFirst | kAeth);
  add(read_response_middle, "READ_RESP_MIDDLE", Family::read_response, kPayload);
  add(read_response_last, "READ_RESP_LAST", Family::read_response, kPayload | kLast | kAeth);
  add(read_response_only, "READ_RESP_ONLY", Family::read_response, kPayload | kOnly | kAeth);
  add(acknowledge, "ACK", Family::acknowledge, kOnly | kAeth);
  add(atomic_acknowledge, "ATOMIC_ACK", Family::atomic_acknowledge, kOnly | kAeth | kAtomicAckEth);
  add(compare_swap, "COMPARE_SWAP", Family::atomic, kOnly | kAtomicEth);
  add(fetch_add, "FETCH_ADD", Family::atomic, kOnly | kAtomicEth);
  add(ud_send_only, "UD_SEND", Family::datagram, kPayload | kOnly | kDeth);
  add(ud_send_only_imm, "UD_SEND_IMM", Family::datagram, kPayload | kOnly | kDeth | kImm);
  return table;
}();

constexpr const OpcodeInfo& info_of(Opcode opcode) {
  return kOpcodes[static_cast<std::uint8_t>(opcode)];
}

/// Whether an opcode, known or not, is in the reliable connection's range.
constexpr bool is_reliable(Opcode opcode) { return static_cast<std::uint8_t>(opcode) < 0x20; }

}  // namespace pvrdma::roce
