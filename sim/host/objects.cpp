#include "sim/host/objects.h"

#include <exception>

namespace pvrdma::sim {

namespace {

std::uint32_t page_size_flag(std::uint32_t page_shift) {
  if (page_shift == abi::kPageShift1GiB) return abi::kMrFlagPages1GiB;
  return page_shift == abi::kPageShift2MiB ? abi::kMrFlagPages2MiB : 0;
}

}  // namespace

void DeviceHandle::adopt(std::uint32_t value) {
  value_ = value;
  generation_ = driver_.generation();
  owned_ = true;
}

void DeviceHandle::destroy(Cpu* cpu) noexcept {
  if (!is_live()) return;
  owned_ = false;
  try {
    if (cpu != nullptr) cpu->settle();
    // Like Linux, go on and free the memory even if the device refuses.
    driver_.try_command(destroy_, abi::CmdHandle{.handle = value_});
  } catch (const std::exception&) {
    driver_.abandon();
  }
}

Context::Context(Driver& driver, Owner owner)
    : driver_(driver),
      page_(owner == Owner::user ? driver.take_uar_page() : 0),
      uar_address_(driver.uar_address(page_)) {
  if (is_kernel()) return;
  try {
    const abi::CmdCreateUc request{.pfn64 = uar_address_ >> abi::kPageShift};
    handle_.adopt(driver.command<abi::RespHandle>(abi::Command::create_uc, request).handle);
  } catch (const DeviceError&) {
    driver.return_uar_page(page_);
    throw;
  }
}

Context::~Context() {
  if (handle_.is_live()) driver_.return_uar_page(page_);
}

void Context::ring(std::uint32_t offset, std::uint32_t value) const {
  driver_.cpu().ring({.address = uar_address_ + offset, .value = {value, 0}});
}

ProtectionDomain::ProtectionDomain(Context& context)
    : context_(context), handle_(context.driver(), abi::Command::destroy_pd) {
  const abi::CmdHandle request{.handle = context.handle()};
  handle_.adopt(driver().command<abi::RespHandle>(abi::Command::create_pd, request).handle);
}

MemoryRegion::MemoryRegion(ProtectionDomain& pd, std::uint64_t address, std::uint64_t length,
                           std::uint32_t access, std::uint64_t start)
    : memory_(pd.driver().machine().memory),
      address_(start),
      directory_(memory_, address, checked_length(pd.driver(), address, length)),
      handle_(pd.driver(), abi::Command::destroy_mr) {
  create(pd, {.start = start,
              .length = length,
              .pdir_dma = directory_.bus_address(),
              .access_flags = access,
              .flags = page_size_flag(directory_.page_shift()),
              .nchunks = directory_.pages()});
}

MemoryRegion::MemoryRegion(ProtectionDomain& pd, const abi::CmdCreateMr& request)
    : memory_(pd.driver().machine().memory), handle_(pd.driver(), abi::Command::destroy_mr) {
  create(pd, request);
}

std::uint64_t MemoryRegion::checked_length(const Driver& driver, std::uint64_t address,
                                           std::uint64_t length) {
  driver.check_limit(abi::Command::create_mr, "length", length,
                     driver.caps().max_mr_size - address % abi::kPageSize, "max_mr_size");
  return length;
}

void MemoryRegion::create(ProtectionDomain& pd, abi::CmdCreateMr request) {
  request.pd_handle = pd.handle();
  const auto response = pd.driver().command<abi::RespCreateMr>(abi::Command::create_mr, request);
  handle_.adopt(response.mr_handle);
  lkey_ = response.lkey;
  rkey_ = response.rkey;
}

abi::FastRegOperands MemoryRegion::fast_register(std::uint64_t address, std::uint32_t length,
                                                 std::uint8_t tag, std::uint32_t access) {
  address_ = address;
  directory_ = PageDirectory(memory_, address, length);
  lkey_ = (lkey_ & ~0xFFU) | tag;
  rkey_ = (rkey_ & ~0xFFU) | tag;
  return {.iova_start = address,
          .pl_pdir_dma = directory_.bus_address(),
          .page_shift = abi::kPageShift,
          .page_list_len = directory_.pages(),
          .length = length,
          .access_flags = access,
          .rkey = rkey_};
}

}  // namespace pvrdma::sim
