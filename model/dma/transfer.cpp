#include "model/dma/transfer.h"

#include <memory>

namespace pvrdma {
namespace {

struct TransferPool : tlm::tlm_mm_interface {
  void free(tlm::tlm_generic_payload* payload) override {
    auto* transfer = static_cast<Transfer*>(payload);
    transfer->frame = {};
    transfer->reset();  // Frees any extension that a target attached for one transaction.
    spare.push_back(transfer);
  }

  std::vector<std::unique_ptr<Transfer>> all;
  std::vector<Transfer*> spare;
};

}  // namespace

Transfer& Transfer::allocate() {
  // Never destroyed, since a target may hold a transaction for longer than the engine lives.
  static auto* const pool = new TransferPool;
  if (pool->spare.empty()) {
    pool->spare.push_back(pool->all.emplace_back(new Transfer).get());
    pool->spare.back()->set_mm(pool);
  }
  Transfer& transfer = *pool->spare.back();
  pool->spare.pop_back();
  transfer.acquire();
  return transfer;
}

}  // namespace pvrdma
