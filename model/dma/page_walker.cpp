#include "model/dma/page_walker.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "model/core/payload_data.h"

namespace pvrdma {
namespace {

std::uint64_t page_of(const Payload& request) { return request.get_address() >> abi::kPageShift; }

bool asks_for_entries(const Payload& request) {
  const std::uint64_t entries = request.get_data_length() / sizeof(std::uint64_t);
  return request.is_read() && entries != 0 &&
         request.get_data_length() % sizeof(std::uint64_t) == 0 &&
         page_of(request) % abi::kTableEntries + entries <= abi::kTableEntries &&
         request.get_extension<RegionTag>() != nullptr;
}

std::uint64_t table_key(const Payload& request) {
  return request.get_extension<RegionTag>()->region * abi::kTableEntries +
         page_of(request) % abi::kMaxDirectoryPages / abi::kTableEntries;
}

}  // namespace

PageWalker::PageWalker(const sc_core::sc_module_name& name, const DmaParams& params,
                       const Scope& scope)
    : sc_module(name),
      requests("requests", [this](Payload& request, Time at) { return on_request(request, at); }),
      scope_(scope),
      idle_walkers_(params.walkers),
      usage_(scope, "dma.walkers", params.walkers),
      level_(scope.signal("walker.reading", 4, kDmaPurposeNames)),
      page_(scope.signal("walker.page", 18)) {
  if (params.directory_entries != 0)
    tables_.emplace(params.directory_entries, scope, "dma.directory");
}

Time PageWalker::on_request(Payload& request, Time at) {
  if (!asks_for_entries(request)) {
    requests.respond(request, tlm::TLM_COMMAND_ERROR_RESPONSE, at);
    return at;
  }
  if (const DmaTag* tag = dma_tag_of(request)) usage_.waited += tag->wait;
  if (idle_walkers_ == 0) {
    waiting_.push({&request, now(), at});
    return kNever;
  }
  start({&request, now(), at});
  return at;
}

void PageWalker::start(Walk walk) {
  --idle_walkers_;
  ++usage_.requests;
  usage_.waited += now() - walk.since;
  page_.set(page_of(*walk.request), now());
  walk.since = now();
  if (const std::uint64_t* table = tables_ ? tables_->look_up(table_key(*walk.request)) : nullptr)
    return read_entry(walk, DmaPurpose::page_table, *table);
  read_entry(walk, DmaPurpose::page_directory, walk.request->get_extension<RegionTag>()->directory);
}

void PageWalker::read_entry(Walk walk, DmaPurpose level, std::uint64_t table) {
  const std::uint64_t page = page_of(*walk.request) % abi::kMaxDirectoryPages;
  const std::uint64_t entry =
      level == DmaPurpose::page_directory ? page / abi::kTableEntries : page % abi::kTableEntries;
  level_.open(level, now());
  dma.fetch(
      level, table + entry * sizeof(std::uint64_t),
      level == DmaPurpose::page_directory ? sizeof(std::uint64_t) : walk.request->get_data_length(),
      [this, walk, level](const DmaResult& result) { on_entry(walk, level, result); });
}

void PageWalker::on_entry(Walk walk, DmaPurpose level, const DmaResult& result) {
  level_.close(now());
  const auto address = abi::load<std::uint64_t>(result.data);
  if (!result.ok) {
    finish(walk, tlm::TLM_ADDRESS_ERROR_RESPONSE);
  } else if (!is_page_address(address) && result.data.size() == sizeof address) {
    // In a longer line, only the client knows which entries matter.
    scope_.diagnose(
        "bad_page_address",
        fmt::format("{} entry for page {} is {:#x}; it must be a nonzero multiple of 4096",
                    kDmaPurposeNames[static_cast<std::size_t>(level)], page_of(*walk.request),
                    address),
        now());
    finish(walk, tlm::TLM_ADDRESS_ERROR_RESPONSE);
  } else if (level == DmaPurpose::page_directory) {
    if (tables_) tables_->insert(table_key(*walk.request), address);
    read_entry(walk, DmaPurpose::page_table, address);
  } else {
    std::ranges::copy(result.data, data_of(*walk.request).begin());
    finish(walk, tlm::TLM_OK_RESPONSE);
  }
}

void PageWalker::finish(Walk walk, tlm::tlm_response_status status) {
  usage_.busy += now() - walk.since;
  requests.respond(*walk.request, status, std::max(now(), walk.requested));
  ++idle_walkers_;
  if (waiting_.empty()) return;
  const Walk next = waiting_.pop();
  start(next);
  requests.end_request(*next.request, std::max(now(), next.requested));
}

}  // namespace pvrdma
