#include "model/dma/directory_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"

namespace pvrdma {

void DirectoryReader::read(std::uint64_t directory, std::uint32_t pages, Done done) {
  jobs_.push({directory, pages, std::move(done), dma_.accesses().enter()});
  if (jobs_.size() == 1) start();
}

void DirectoryReader::start() {
  const std::uint32_t tables = (jobs_.front().pages + abi::kTableEntries - 1) / abi::kTableEntries;
  dma_.fetch(DmaPurpose::page_directory, jobs_.front().directory, tables * sizeof(std::uint64_t),
             [this](const DmaResult& result) { on_directory(result); });
}

void DirectoryReader::on_directory(const DmaResult& result) {
  std::vector<std::uint64_t> tables;
  failed_ = !append(result, "page_directory", tables);
  if (failed_) {
    finish();
    return;
  }
  tables_left_ = tables.size();
  std::uint32_t left = jobs_.front().pages;
  for (const std::uint64_t table : tables) {
    const std::uint32_t entries = std::min(left, abi::kTableEntries);
    dma_.fetch(DmaPurpose::page_table, table, entries * sizeof(std::uint64_t),
               [this](const DmaResult& fetched) { on_table(fetched); });
    left -= entries;
  }
}

void DirectoryReader::on_table(const DmaResult& result) {
  failed_ = failed_ || !append(result, "page_table", pages_);
  if (--tables_left_ == 0) finish();
}

bool DirectoryReader::append(const DmaResult& result, const char* level,
                             std::vector<std::uint64_t>& list) const {
  for (std::size_t at = 0; at < result.data.size(); at += sizeof(std::uint64_t)) {
    const auto address = abi::load<std::uint64_t>(result.data.subspan(at));
    if (!is_page_address(address)) {
      scope_.diagnose("bad_page_address",
                      fmt::format("{} entry {} is {:#x}; it must be a nonzero multiple of 4096",
                                  level, list.size(), address),
                      now());
      return false;
    }
    list.push_back(address);
  }
  return result.ok;
}

void DirectoryReader::finish() {
  std::vector<std::uint64_t> pages = std::exchange(pages_, {});
  if (failed_) pages.clear();
  const Job job = jobs_.pop();
  if (!jobs_.empty()) start();
  dma_.accesses().leave(job.ticket);
  job.done(std::move(pages));
}

}  // namespace pvrdma
