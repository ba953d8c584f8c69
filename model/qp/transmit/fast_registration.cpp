#include "model/qp/transmit/fast_registration.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "model/qp/common/fast_regions.h"

namespace pvrdma {
namespace {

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

}  // namespace

void FastRegistration::finish(SendContext& context, const std::string& problem) {
  if (problem.empty()) {
    retirement_.finish_oldest(context, abi::WcStatus::success);
  } else {
    retirement_.fail_oldest(context, abi::WcStatus::mw_bind_err, problem);
  }
}

void FastRegistration::on_page_list(SendContext& context, std::vector<std::uint64_t> pages) {
  context.registering = false;
  if (context.qp->flushes_sends()) return;
  const abi::FastRegOperands& operands = context.requester.oldest().header.wr.fast_reg;
  // The region may have been destroyed meanwhile.
  MemoryRegion* region = find_fast_region(objects_, context.qp->pd, operands.rkey);
  std::string problem = check_registration(region, context.qp->pd, operands);
  if (pages.empty()) problem = "the page list at pl_pdir_dma cannot be read";
  if (problem.empty()) {
    region->pages = std::move(pages);
    region->key = operands.rkey;
    region->access = operands.access_flags;
    region->start = operands.iova_start;
    region->length = operands.length;
    region->valid = true;
  }
  finish(context, problem);
  context.queue.top_up();
  engines_.wake(context);
}

void FastRegistration::execute(SendContext& context) {
  const abi::SendWqeHeader& header = context.requester.oldest().header;
  const std::uint32_t pd = context.qp->pd;
  if (header.opcode == abi::WrOpcode::local_inv) {
    finish(context, invalidate_key(objects_, pd, header.ex));
    return;
  }
  const abi::FastRegOperands& operands = header.wr.fast_reg;
  const std::string problem =
      check_registration(find_fast_region(objects_, pd, operands.rkey), pd, operands);
  if (!problem.empty()) {
    finish(context, problem);
    return;
  }
  context.registering = true;
  directories_.read(operands.pl_pdir_dma, operands.page_list_len,
                    [this, ref = SendRef(context)](std::vector<std::uint64_t> pages) {
                      if (SendContext* alive = ref.get()) on_page_list(*alive, std::move(pages));
                    });
}

}  // namespace pvrdma
