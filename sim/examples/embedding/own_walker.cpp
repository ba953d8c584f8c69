// Replaces the adapter's page walker, through its sockets alone, with one that remembers directory
// entries. Two hosts each write to themselves, one with each walker.

#include <map>

#include "model/sockets.h"
#include "platform.h"

namespace {

class CachingWalker : public sc_core::sc_module {
 public:
  // The names are those of the built-in walker's sockets.
  tlm_utils::simple_target_socket<CachingWalker> requests{"requests"};
  tlm_utils::simple_initiator_socket<CachingWalker> dma{"dma"};
  int walks = 0;
  int reads = 0;

  explicit CachingWalker(const sc_core::sc_module_name& name) : sc_module(name) {
    requests.register_b_transport(this, &CachingWalker::walk);
  }

 private:
  static constexpr std::uint64_t kEntriesPerTable = 512;

  void walk(tlm::tlm_generic_payload& request, sc_core::sc_time& delay) {
    ++walks;
    const auto& tag = *request.get_extension<pvrdma::RegionTag>();
    const std::uint64_t page = request.get_address() / pvrdma::abi::kPageSize;
    std::uint64_t& table = tables_[{tag.region, page / kEntriesPerTable}];
    if (table == 0) table = read_entry(tag.directory, page / kEntriesPerTable, delay);
    const std::uint64_t address =
        table == 0 ? 0 : read_entry(table, page % kEntriesPerTable, delay);
    std::memcpy(request.get_data_ptr(), &address, sizeof address);
    request.set_response_status(address != 0 ? tlm::TLM_OK_RESPONSE
                                             : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  /// Zero if it cannot be read.
  std::uint64_t read_entry(std::uint64_t table, std::uint64_t index, sc_core::sc_time& delay) {
    ++reads;
    std::uint64_t entry = 0;
    tlm::tlm_generic_payload read;
    read.set_read();
    read.set_address(table + index * sizeof entry);
    read.set_data_ptr(reinterpret_cast<unsigned char*>(&entry));
    read.set_data_length(sizeof entry);
    read.set_streaming_width(sizeof entry);
    dma->b_transport(read, delay);
    return read.is_response_ok() ? entry : 0;
  }

  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> tables_;
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  pvrdma::Reports reports;
  CachingWalker walker("walker");
  platform::Host built_in("built_in", reports, 1, 1);
  platform::Host own("own", reports, 2, 2, {.modules = {{"page_walker", &walker}}});
  for (platform::Host* host : {&built_in, &own})
    host->adapter.ethernet_out.bind(host->adapter.ethernet_in);
  sc_core::sc_start(1, sc_core::SC_MS);

  std::cout << "own walker: " << walker.walks << " walks, " << walker.reads << " reads\n";
  for (const platform::Host* host : {&built_in, &own}) {
    std::cout << host->basename() << ": " << reports.counters(host->adapter.name()).at("dma.reads")
              << " DMA reads\n";
  }
  return 0;
}
