#include "model/roce/icrc.h"

#include <isa-l/crc.h>

#include <array>
#include <cstring>

#include "model/roce/wire_format.h"

namespace pvrdma::roce {
namespace {

#ifdef __x86_64__
[[gnu::target("avx")]] void clear_upper_halves() { __builtin_ia32_vzeroupper(); }
#endif

// ISA-L's AVX-512 CRC returns without VZEROUPPER, and on Intel's processors the next SSE
// instruction then stalls for about as long as the CRC of 4 KiB took.
std::uint32_t leave_avx(std::uint32_t crc) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) clear_upper_halves();
#endif
  return crc;
}

}  // namespace

std::uint32_t icrc(Encapsulation encapsulation, std::span<const std::uint8_t> covered) {
  // Fields that routers change count as ones, so the start is masked in a copy. An ACK fits in
  // that copy whole, which saves the CRC's second call.
  constexpr std::size_t kPrefix = 8;
  constexpr std::size_t kMostCopied = network_size(Encapsulation::ipv6) + kBthSize;
  std::array<std::uint8_t, kPrefix + kMostCopied> copy{};
  std::memset(copy.data(), 0xFF, kPrefix);
  std::uint8_t* network = copy.data() + kPrefix;
  const std::size_t copied =
      covered.size() <= kMostCopied ? covered.size() : network_size(encapsulation) + kBthSize;
  std::memcpy(network, covered.data(), copied);

  if (encapsulation == Encapsulation::ipv4) {
    network[1] = network[8] = network[10] = network[11] = 0xFF;
  } else {
    network[0] |= 0x0F;
    network[1] = network[2] = network[3] = network[7] = 0xFF;
  }
  std::uint8_t* bth = network + network_size(encapsulation);
  if (encapsulation != Encapsulation::v1) bth[-2] = bth[-1] = 0xFF;
  bth[4] = 0xFF;

  const std::uint32_t crc = crc32_gzip_refl(0, copy.data(), kPrefix + copied);
  if (copied == covered.size()) return leave_avx(crc);
  return leave_avx(crc32_gzip_refl(crc, covered.data() + copied, covered.size() - copied));
}

}  // namespace pvrdma::roce
