#include "model/dma/tlb.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

constexpr std::uint64_t cache_key(const Location& location) {
  return location.region * abi::kMaxDirectoryPages + (location.offset >> abi::kPageShift);
}

}  // namespace

Tlb::Tlb(std::uint64_t entries, const Scope& scope, Translated translated)
    : scope_(scope),
      translated_(std::move(translated)),
      cache_(entries),
      walker_(
          "translate", [this](Payload& request, Time at) { on_response(request, at); },
          [this] { serve_backlog(); }),
      hit_count_(scope, "dma.tlb_hits"),
      miss_count_(scope, "dma.tlb_misses") {}

const std::uint64_t* Tlb::look_up(const Location& location) {
  const std::uint64_t* page = cache_.find(cache_key(location));
  ++(page != nullptr ? hit_count_ : miss_count_);
  return page;
}

void Tlb::translate(const Location& location, DmaAccess access) {
  if (backlog_.empty() && walker_.is_ready()) {
    join_or_ask({location, access});
  } else {
    backlog_.push({location, access});
  }
}

void Tlb::join_or_ask(const Waiter& waiter) {
  const std::uint64_t key = cache_key(waiter.location);
  Miss* idle = nullptr;
  for (Miss& miss : misses_) {
    if (!miss.request) {
      idle = &miss;
    } else if (miss.key == key) {
      miss.waiting.push_back(waiter.access);
      return;
    }
  }
  Miss& miss = idle != nullptr ? *idle : misses_.emplace_back();
  miss.key = key;
  miss.waiting.assign(1, waiter.access);
  miss.request = DmaRequest::make(DmaPurpose::page_table, waiter.location);
  DmaRequest& request = *miss.request;
  request.prepare(tlm::TLM_READ_COMMAND, waiter.location.offset / kMaxDmaBurst * kMaxDmaBurst,
                  request.own_data(sizeof(std::uint64_t)));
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

void Tlb::fill(Miss& miss) {
  std::optional<std::uint64_t> page;
  if (miss.request->is_response_ok()) page = abi::load<std::uint64_t>(data_of(*miss.request));
  if (page && !is_page_address(*page)) {
    scope_.diagnose(
        "bad_page_address",
        fmt::format("the page walker gave {:#x}; it must be a nonzero multiple of 4096", *page),
        now());
    page.reset();
  }
  if (page) cache_.insert(miss.key, *page);
  // By index, since what a translation sets going may join this miss.
  for (std::size_t i = 0; i < miss.waiting.size(); ++i) {  // NOLINT(modernize-loop-convert)
    translated_(miss.waiting[i], page);
  }
  miss.request = {};
}

void Tlb::serve_backlog() {
  while (!backlog_.empty() && walker_.is_ready()) {
    const Waiter waiter = backlog_.pop();
    if (const std::uint64_t* page = cache_.find(cache_key(waiter.location))) {
      translated_(waiter.access, *page);
    } else {
      join_or_ask(waiter);
    }
  }
}

}  // namespace pvrdma
