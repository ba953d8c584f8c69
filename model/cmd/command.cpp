#include "model/cmd/command.h"

namespace pvrdma {

void Command::with_pages(std::uint64_t directory, std::uint32_t count, Continuation then) {
  if (!page_address("pdir_dma", directory)) return;
  directory_ = directory;
  page_count_ = count;
  continuation_ = std::move(then);
}

void Command::fail(DeviceError error, std::string reason) {
  if (!ok()) return;
  error_ = error;
  reason_ = std::move(reason);
}

HostRing make_ring(std::span<const std::uint64_t> pages, std::uint32_t first_page,
                   std::uint32_t indices_offset, std::uint32_t entries, std::uint32_t stride) {
  const std::span<const std::uint64_t> used = pages.subspan(
      first_page, (std::uint64_t{entries} * stride + abi::kPageSize - 1) / abi::kPageSize);
  return {{entries}, stride, pages.front() + indices_offset, {used.begin(), used.end()}};
}

}  // namespace pvrdma
