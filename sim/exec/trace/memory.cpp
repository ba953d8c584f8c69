#include "sim/exec/trace/memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

namespace pvrdma::exec {

std::size_t ProcessMemory::read_some(std::uint64_t address, std::span<std::uint8_t> bytes) const {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  return std::max<ssize_t>(process_vm_readv(thread_, &here, 1, &there, 1, 0), 0);
}

void ProcessMemory::read(std::uint64_t address, std::span<std::uint8_t> bytes) const {
  fail_unless(read_some(address, bytes) == bytes.size(), EFAULT);
}

void ProcessMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) const {
  const iovec here{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  fail_unless(std::cmp_equal(process_vm_writev(thread_, &here, 1, &there, 1, 0), bytes.size()),
              EFAULT);
}

std::string ProcessMemory::path(std::uint64_t address) const {
  std::array<std::uint8_t, PATH_MAX> storage;
  const auto text = std::span(storage).first(read_some(address, storage));
  const auto end = std::ranges::find(text, 0);
  fail_unless(end != text.end(), text.size() == storage.size() ? ENAMETOOLONG : EFAULT);
  return {text.begin(), end};
}

}  // namespace pvrdma::exec
