#include "model/dma/page_walker.h"

#include <fmt/core.h>

#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "model/dma/dma_engine.h"

namespace pvrdma {
namespace {

constexpr std::uint64_t page_of(const Location& location) {
  return location.offset >> abi::kPageShift;
}

constexpr std::uint64_t cache_key(const Location& location) {
  return location.region * abi::kMaxDirectoryPages + page_of(location);
}

}  // namespace

PageWalker::PageWalker(const sc_core::sc_module_name& name, const DmaParams& params,
                       const Scope& scope, DmaEngine& dma, Translated translated)
    : sc_module(name),
      scope_(scope),
      dma_(dma),
      translated_(std::move(translated)),
      cache_(params.tlb_entries),
      walks_(params.walkers),
      hits_(scope, "dma.tlb_hits"),
      misses_(scope, "dma.tlb_misses"),
      usage_(scope, "dma.walkers", params.walkers),
      level_(scope.signal("walker.reading", 4, kDmaPurposeNames)),
      page_(scope.signal("walker.page", 18)) {}

const std::uint64_t* PageWalker::look_up(const Location& location) {
  const std::uint64_t* page = cache_.find(cache_key(location));
  ++(page != nullptr ? hits_ : misses_);
  return page;
}

void PageWalker::walk(Transfer& transfer) {
  if (!backlog_.empty() || !join_or_start(transfer)) backlog_.push(&transfer);
}

bool PageWalker::join_or_start(Transfer& transfer) {
  const std::uint64_t key = cache_key(transfer.location);
  Walk* idle = nullptr;
  for (Walk& walk : walks_) {
    if (walk.waiting.empty()) {
      idle = &walk;
    } else if (walk.key == key) {
      walk.waiting.push_back(&transfer);
      return true;
    }
  }
  if (idle == nullptr) return false;
  idle->key = key;
  idle->started = now();
  idle->waiting.push_back(&transfer);
  ++usage_.requests;
  usage_.waited += now() - transfer.ready_at;
  page_.set(page_of(transfer.location), now());
  read_entry(*idle, DmaPurpose::page_directory, transfer.location.directory);
  return true;
}

void PageWalker::read_entry(Walk& walk, DmaPurpose level, std::uint64_t table) {
  const std::uint64_t page = walk.key % abi::kMaxDirectoryPages;
  const std::uint64_t entry =
      level == DmaPurpose::page_directory ? page / abi::kTableEntries : page % abi::kTableEntries;
  level_.open(level, now());
  dma_.fetch(level, table + entry * sizeof(std::uint64_t), sizeof(std::uint64_t),
             [this, &walk, level](const DmaResult& result) { on_entry(walk, level, result); });
}

void PageWalker::on_entry(Walk& walk, DmaPurpose level, const DmaResult& result) {
  level_.close(now());
  const auto address = abi::load<std::uint64_t>(result.data);
  if (!result.ok) {
    finish(walk, std::nullopt);
  } else if (!is_page_address(address)) {
    scope_.diagnose(
        "bad_page_address",
        fmt::format("{} entry for page {} is {:#x}; it must be a nonzero multiple of 4096",
                    kDmaPurposeNames[static_cast<std::size_t>(level)],
                    walk.key % abi::kMaxDirectoryPages, address),
        now());
    finish(walk, std::nullopt);
  } else if (level == DmaPurpose::page_directory) {
    read_entry(walk, DmaPurpose::page_table, address);
  } else {
    cache_.insert(walk.key, address);
    finish(walk, address);
  }
}

void PageWalker::finish(Walk& walk, std::optional<std::uint64_t> page) {
  usage_.busy += now() - walk.started;
  // By index, since what a translation sets going may join this walk.
  for (std::size_t i = 0; i < walk.waiting.size(); ++i) {  // NOLINT(modernize-loop-convert)
    translated_(*walk.waiting[i], page);
  }
  walk.waiting.clear();
  while (!backlog_.empty()) {
    Transfer& next = *backlog_.front();
    if (const std::uint64_t* cached = cache_.find(cache_key(next.location))) {
      translated_(next, *cached);
    } else if (!join_or_start(next)) {
      break;
    }
    backlog_.drop_front();
  }
}

}  // namespace pvrdma
