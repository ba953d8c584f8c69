#include "model/qp/fast_registration.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "model/qp/datapath.h"

namespace pvrdma {
namespace {

MemoryRegion* find_fast_region(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key) {
  MemoryRegion* region = objects.mr_by_key(key);
  return region != nullptr && region->kind == MemoryRegion::Kind::fast && region->pd == pd
             ? region
             : nullptr;
}

std::string no_fast_region(std::uint32_t pd, std::uint32_t key) {
  return fmt::format("key {:#x} names no fast-register region of PD {}", key, pd);
}

std::string check_registration(const MemoryRegion* region, std::uint32_t pd,
                               const abi::FastRegOperands& operands) {
  if (region == nullptr) return no_fast_region(pd, operands.rkey);
  if (operands.page_shift != abi::kPageShift)
    return fmt::format("page_shift is {}; it must be 12", operands.page_shift);
  if (operands.page_list_len == 0 || operands.page_list_len > region->capacity) {
    return fmt::format("page_list_len is {}; it must be 1 to {}", operands.page_list_len,
                       region->capacity);
  }
  if (pages_spanned(operands.iova_start, operands.length) > operands.page_list_len ||
      operands.iova_start + operands.length < operands.iova_start) {
    return fmt::format("length {} from iova_start {:#x} does not fit in {} pages", operands.length,
                       operands.iova_start, operands.page_list_len);
  }
  if (!is_page_address(operands.pl_pdir_dma))
    return fmt::format("pl_pdir_dma is {:#x}; it must be a nonzero multiple of 4096",
                       operands.pl_pdir_dma);
  return {};
}

void finish_local_operation(Datapath& path, Connection& connection, const std::string& problem) {
  if (problem.empty()) {
    path.sends.finish_oldest(connection, abi::WcStatus::success);
  } else {
    path.sends.fail_oldest(connection, abi::WcStatus::mw_bind_err, problem);
  }
}

void on_page_list(Datapath& path, Connection& connection, std::vector<std::uint64_t> pages) {
  connection.registering = false;
  if (connection.flushes_sends()) return;
  const abi::FastRegOperands& operands = connection.requester.oldest().header.wr.fast_reg;
  // The region may have been destroyed meanwhile.
  MemoryRegion* region = find_fast_region(path.objects, connection.qp->pd, operands.rkey);
  std::string problem = check_registration(region, connection.qp->pd, operands);
  if (pages.empty()) problem = "the page list at pl_pdir_dma cannot be read";
  if (problem.empty()) {
    region->pages = std::move(pages);
    region->key = operands.rkey;
    region->access = operands.access_flags;
    region->start = operands.iova_start;
    region->length = operands.length;
    region->valid = true;
  }
  finish_local_operation(path, connection, problem);
  connection.send_queue.top_up();
  path.wake(connection);
}

}  // namespace

std::string invalidate_key(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key) {
  MemoryRegion* region = find_fast_region(objects, pd, key);
  if (region == nullptr || region->key != key) return no_fast_region(pd, key);
  region->valid = false;
  return {};
}

void execute_local_operation(Datapath& path, Connection& connection) {
  const abi::SendWqeHeader& header = connection.requester.oldest().header;
  const std::uint32_t pd = connection.qp->pd;
  if (header.opcode == abi::WrOpcode::local_inv) {
    finish_local_operation(path, connection, invalidate_key(path.objects, pd, header.ex));
    return;
  }
  const abi::FastRegOperands& operands = header.wr.fast_reg;
  const std::string problem =
      check_registration(find_fast_region(path.objects, pd, operands.rkey), pd, operands);
  if (!problem.empty()) {
    finish_local_operation(path, connection, problem);
    return;
  }
  connection.registering = true;
  path.directories.read(operands.pl_pdir_dma, operands.page_list_len,
                        [&path, ref = connection.ref()](std::vector<std::uint64_t> pages) {
                          if (Connection* alive = ref.get())
                            on_page_list(path, *alive, std::move(pages));
                        });
}

}  // namespace pvrdma
