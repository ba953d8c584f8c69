#include "model/dma/tlb.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

constexpr std::uint64_t page_number(const Location& location) {
  return location.offset >> location.page_shift;
}

constexpr std::uint64_t cache_key(const Location& location) {
  return location.region * abi::kMaxDirectoryPages + page_number(location);
}

constexpr std::uint64_t offset_in_page(const Location& location) {
  return location.offset & ((std::uint64_t{1} << location.page_shift) - 1);
}

std::uint64_t entry_of(const Payload& line, std::uint64_t index) {
  return abi::load<std::uint64_t>(data_of(line).subspan(index * sizeof(std::uint64_t)));
}

}  // namespace

Tlb::Tlb(const DmaParams& params, const Scope& scope, Translated translated)
    : hit_count_(scope, "dma.tlb_hits"),
      miss_count_(scope, "dma.tlb_misses"),
      cache_(params.tlb_entries, make_replacement(params.tlb_policy, params.tlb_entries)),
      translated_(std::move(translated)),
      line_(params.tlb_line),
      walker_(
          "translate", [this](Payload& request, Time at) { on_response(request, at); },
          [this] { serve_backlog(); }),
      scope_(scope) {}

inline std::uint64_t Tlb::find(const Location& location) {
  const std::uint64_t* page = cache_.find(cache_key(location));
  return page != nullptr ? *page + offset_in_page(location) : 0;
}

std::uint64_t Tlb::look_up(const Location& location) {
  const std::uint64_t address = find(location);
  ++(address != 0 ? hit_count_ : miss_count_);
  return address;
}

void Tlb::translate(const Location& location, DmaAccess access) {
  if (backlog_.empty() && walker_.is_ready()) {
    join_or_ask({location, access});
  } else {
    backlog_.push({location, access});
  }
}

void Tlb::join_or_ask(const Waiter& waiter) {
  const std::uint64_t key = cache_key(waiter.location) & ~(line_ - 1);
  Miss* idle = nullptr;
  for (Miss& miss : misses_) {
    if (!miss.request) {
      idle = &miss;
    } else if (miss.key == key) {
      miss.waiting.push_back(waiter);
      return;
    }
  }
  Miss& miss = idle != nullptr ? *idle : misses_.emplace_back();
  miss.key = key;
  miss.waiting.assign(1, waiter);
  miss.request = DmaRequest::make(DmaPurpose::page_table, waiter.location);
  DmaRequest& request = *miss.request;
  request.prepare(tlm::TLM_READ_COMMAND,
                  (page_number(waiter.location) & ~(line_ - 1)) << abi::kPageShift,
                  request.own_data(line_ * sizeof(std::uint64_t)));
  request.tag.wait = now() - waiter.access.tag->engine.ready_at;
  walker_.send(request, now());
}

void Tlb::on_response(const Payload& request, Time at) {
  Miss& miss = *std::ranges::find_if(
      misses_, [&request](const Miss& each) { return each.request && &*each.request == &request; });
  if (at <= now()) {
    fill(miss);
  } else {
    fills_.push(at, &miss);
  }
}

std::optional<std::uint64_t> Tlb::address_in(const Miss& miss, const Location& location) const {
  if (!miss.request->is_response_ok()) return std::nullopt;
  const std::uint64_t page = entry_of(*miss.request, cache_key(location) - miss.key);
  if (is_page_address(page)) return page + offset_in_page(location);
  scope_.diagnose(
      "bad_page_address",
      fmt::format("the page walker gave {:#x}; it must be a nonzero multiple of 4096", page),
      now());
  return std::nullopt;
}

void Tlb::fill(Miss& miss) {
  // The page that missed goes in last, so that its neighbours cannot evict it. Those past the
  // region's end may be anything, and are never asked for.
  const std::uint64_t wanted = cache_key(miss.waiting.front().location) - miss.key;
  for (std::uint64_t i = 1; i <= line_ && miss.request->is_response_ok(); ++i) {
    const std::uint64_t index = (wanted + i) & (line_ - 1);
    const std::uint64_t page = entry_of(*miss.request, index);
    if (is_page_address(page)) cache_.insert(miss.key + index, page);
  }
  // By index, since what a translation sets going may join this miss.
  for (std::size_t i = 0; i < miss.waiting.size(); ++i) {  // NOLINT(modernize-loop-convert)
    translated_(miss.waiting[i].access, address_in(miss, miss.waiting[i].location));
  }
  miss.request = {};
}

void Tlb::serve_backlog() {
  while (!backlog_.empty() && walker_.is_ready()) {
    const Waiter waiter = backlog_.pop();
    if (const std::uint64_t address = find(waiter.location)) {
      translated_(waiter.access, address);
    } else {
      join_or_ask(waiter);
    }
  }
}

}  // namespace pvrdma
