#include "sim/study/test_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/study/flow_keys.h"
#include "sim/study/load_keys.h"

namespace pvrdma::sim {
namespace {

auto into(std::optional<std::uint64_t> TestSpec::* field, Unit unit = Unit::count) {
  return [field, unit](TestSpec& test, const std::string& text) {
    test.*field = parse_quantity(text, unit);
  };
}

auto into(bool TestSpec::* field) {
  return [field](TestSpec& test, const std::string& text) { test.*field = parse_switch(text); };
}

void set_size(TestSpec& test, const std::string& text) {
  test.sizes = {parse_quantity(text, Unit::size)};
}

// perftest's duration is a bare number of seconds.
void set_duration(TestSpec& test, const std::string& text) {
  const bool bare = !text.empty() && std::isdigit(static_cast<unsigned char>(text.back())) != 0;
  test.duration = parse_quantity(bare ? text + "s" : text, Unit::time);
}

void set_transport(TestSpec& test, const std::string& text) {
  for (const char* other : {"uc", "xrc", "dc", "srd", "raweth"}) {
    if (lower_case(trimmed(text)) != other) continue;
    throw InputError(
        fmt::format("{} is not modelled, as the adapter has only RC and UD; use -c RC", text));
  }
  test.transport = parse_transport(text);
}

void set_atomic(TestSpec& test, const std::string& text) {
  const std::string name = lower_case(trimmed(text));
  if (name == "fetch_and_add" || name == "fetch_add") {
    test.atomic = AtomicKind::fetch_add;
  } else if (name == "cmp_and_swap" || name == "compare_swap") {
    test.atomic = AtomicKind::compare_swap;
  } else {
    throw unknown_name("atomic type", text, {"FETCH_AND_ADD", "CMP_AND_SWAP"});
  }
}

void set_direction(TestSpec& test, const std::string& text) {
  const std::string name = lower_case(trimmed(text));
  if (name != "read" && name != "write") throw unknown_name("direction", text, {"read", "write"});
  test.direction = name == "read" ? DmaDirection::read : DmaDirection::write;
}

void use_huge_pages(TestSpec& test, const std::string& text) {
  if (parse_switch(text)) test.shape.page_size = 1 << 21;
}

/// Something that perftest can do and the model cannot.
struct MissingFeature {
  const char* name;
  const char* instead;
  Bearing bearing = Bearing::excludes;
};

constexpr MissingFeature kDeviceMemory{
    "a buffer in a GPU or another device",
    "leave it out for host memory, and --set host.memory_latency and pcie.lanes to the path's"};
constexpr MissingFeature kDualPort{"a second port", "leave it out, and simulate one port"};
constexpr MissingFeature kMulticast{"multicast", "use -c UD for datagrams to one peer"};
constexpr MissingFeature kRateLimit{"a rate limiter in software or in other units",
                                    "give --rate_limit alone, in Gb/s"};
constexpr MissingFeature kPause{"a pause between requests", "use a scenario's flow with a 'rate'"};
constexpr MissingFeature kRawEthernet{"raw Ethernet", "use send_bw or send_lat with -c UD"};
constexpr MissingFeature kOtherTransport{"the DC or SRD transport", "use -c RC"};
constexpr MissingFeature kOffload{"encryption or signature offload", "leave it out for plain data"};
constexpr MissingFeature kImmediate{"a test with immediate data",
                                    "use send_bw or send_lat, which also consume a receive"};
constexpr MissingFeature kPaging{"on-demand paging",
                                 "leave it out; --warmup 0 shows cold translations"};
constexpr MissingFeature kNullRegion{"a null memory region", "leave it out to move real data"};
constexpr MissingFeature kSharedReceives{"a test on a shared receive queue",
                                         "leave it out, and size each QP's own with -r",
                                         Bearing::warns};
constexpr MissingFeature kReceiveList{"a list of receives in one post",
                                      "leave it out, and lower host.post_recv with --set",
                                      Bearing::warns};
constexpr MissingFeature kRegionPerQp{"a memory region for each QP",
                                      "leave it out, and the QPs share one", Bearing::warns};
constexpr MissingFeature kPollBatch{
    "the size of a poll's batch", "leave it out, and change host.poll with --set", Bearing::warns};
constexpr MissingFeature kSteering{"a TLP processing hint",
                                   "leave it out, and change host.memory_latency with --set",
                                   Bearing::warns};
constexpr MissingFeature kCongestion{"a choice of congestion control",
                                     "leave it out: two nodes on one path do not congest",
                                     Bearing::warns};
constexpr MissingFeature kEndless{"a run without end", "use -D TIME, such as -D 10ms",
                                  Bearing::none};
constexpr MissingFeature kPerftestJson{"perftest's JSON file", "use --json FILE", Bearing::none};
constexpr MissingFeature kPassMark{"a pass mark", "use --json FILE, and test the figure in it",
                                   Bearing::none};
constexpr MissingFeature kPerftestVersion{"perftest's version", "use 'pvrdma-sim --version'",
                                          Bearing::none};

TestFlag modelled(const char* key, const char* names, const char* value, const char* help,
                  decltype(TestFlag::apply) apply, Bearing bearing = Bearing::none) {
  return {key, names, value, help, std::move(apply), bearing};
}

/// It cannot change a figure.
TestFlag ignored(const char* names, const char* value = "", Bearing bearing = Bearing::none) {
  return {.names = names, .value = value, .bearing = bearing};
}

/// It cannot change a figure of the model, but might on hardware.
TestFlag tuning(const char* names, const char* value = "") {
  return ignored(names, value, Bearing::defines);
}

TestFlag refused(const MissingFeature& feature, const char* names, const char* value = "",
                 const char* neutral = "") {
  return {.names = names,
          .value = value,
          .bearing = feature.bearing,
          .feature = feature.name,
          .instead = feature.instead,
          .neutral = neutral};
}

std::vector<TestFlag> with_load_flags(std::vector<TestFlag> flags) {
  for (const LoadKey& each : load_keys()) {
    const auto apply = [&each](TestSpec& test, const std::string& text) {
      each.apply(test.shape, text);
    };
    const bool hides_limits = std::string_view(each.key) == "rate_limit";
    flags.push_back({each.key, std::string("--") + each.key, each.value, each.help, apply,
                     hides_limits ? Bearing::excludes : Bearing::defines});
  }
  return flags;
}

}  // namespace

const std::vector<TestFlag>& perftest_flags() {
  static const std::vector<TestFlag> flags = with_load_flags({
      modelled("size", "-s,--size", "SIZE", "Bytes of a message", set_size),
      modelled("all", "-a,--all", "", "Every power of two from 2B to 8MiB",
               into(&TestSpec::all_sizes)),
      modelled("iters", "-n,--iters", "N", "Iterations on each QP", into(&TestSpec::iterations)),
      modelled("duration", "-D,--duration", "TIME", "Run for this much simulated time",
               set_duration),
      modelled("transport", "-c,--connection", "RC|UD", "Transport", set_transport),
      modelled("mtu", "-m,--mtu", "SIZE", "Path MTU", into(&TestSpec::mtu, Unit::size)),
      modelled("qps", "-q,--qp", "N", "Queue pairs", into(&TestSpec::qps)),
      modelled("tx_depth", "-t,--tx-depth", "N", "Send queue depth", into(&TestSpec::tx_depth)),
      modelled("rx_depth", "-r,--rx-depth", "N", "Receive queue depth", into(&TestSpec::rx_depth),
               Bearing::defines),
      modelled("post_list", "-l,--post_list", "N", "Requests for each doorbell",
               into(&TestSpec::post_list)),
      modelled("cq_mod", "-Q,--cq-mod", "N", "Requests for each signalled completion",
               into(&TestSpec::cq_mod)),
      modelled("outs", "-o,--outs", "N", "READs or atomics in flight",
               into(&TestSpec::outstanding)),
      modelled("inline", "-I,--inline_size", "SIZE", "Largest message sent inline",
               into(&TestSpec::inline_size, Unit::size)),
      modelled("atomic_type", "-A,--atomic_type", "TYPE", "FETCH_AND_ADD or CMP_AND_SWAP",
               set_atomic),
      modelled("qp_timeout", "-u,--qp-timeout", "N", "The ACK timeout is 4.096us * 2^N",
               into(&TestSpec::qp_timeout)),
      modelled("events", "-e,--events", "", "Sleep on completion events instead of polling",
               into(&TestSpec::events)),
      modelled("bidirectional", "-b,--bidirectional", "", "Send both ways",
               into(&TestSpec::bidirectional)),
      modelled("reversed", "--reversed", "", "Send from node 1 to node 0",
               into(&TestSpec::reversed), Bearing::defines),
      modelled("loopback", "--loopback", "", "Put both ends on one adapter",
               into(&TestSpec::loopback)),
      modelled("warmup", "--warmup", "N", "Requests on each QP before measuring",
               into(&TestSpec::warmup)),
      modelled("direction", "--direction", "read|write", "Of dma_bw", set_direction),
      modelled("use_hugepages", "--use_hugepages", "", "As --page_size 2MiB", use_huge_pages,
               Bearing::defines),

      // Finding the peer.
      ignored("-d,--ib-dev", "NAME"),
      ignored("-x,--gid-index", "N"),
      ignored("-p,--port", "N"),
      ignored("-R,--rdma_cm"),
      ignored("-z,--com_rdma_cm,--comm_rdma_cm"),
      ignored("-L,--hop_limit", "N"),
      ignored("--bind_source_ip", "ADDRESS"),
      ignored("--ipv6"),
      ignored("--ipv6-addr"),
      ignored("--dlid", "N"),
      ignored("--pkey_index", "N"),
      ignored("--force-link", "TYPE"),
      ignored("--dont_xchg_versions"),
      // Timing and printing.
      ignored("-F,--CPU-freq"),
      ignored("-N,--noPeak"),
      ignored("-H,--report-histogrm,--report-histogram"),
      ignored("-U,--report-unsorted"),
      ignored("-W,--report-counters", "LIST"),
      ignored("-f,--margin", "N"),
      ignored("--report_gbits"),
      ignored("--cpu_util"),
      ignored("--output", "WHAT"),
      ignored("--perform_warm_up"),
      ignored("--wait_destroy", "N"),
      ignored("--payload_file_path", "FILE"),
      ignored("-C,--report-cycles", "", Bearing::in_cycles),
      ignored("--report-both", "", Bearing::one_way_json),

      tuning("-i,--ib-port", "N"),
      tuning("-S,--sl", "N"),
      tuning("-T,--tos", "N"),
      tuning("--flow_label", "N"),
      tuning("-X,--vector", "N"),
      tuning("--disable_pcie_relaxed"),
      tuning("--use_old_post_send"),
      tuning("--no_lock"),
      tuning("--use_ooo"),
      tuning("--no_ddp"),
      tuning("--no_enhanced_reorder"),
      tuning("--disable_dynamic_polling"),

      refused(kDeviceMemory, "--use_cuda", "N"),
      refused(kDeviceMemory, "--use_cuda_bus_id", "ID"),
      refused(kDeviceMemory, "--use_cuda_dmabuf"),
      refused(kDeviceMemory, "--use_cuda_pcie_mapping"),
      refused(kDeviceMemory, "--cuda_mem_type", "N"),
      refused(kDeviceMemory, "--use_data_direct"),
      refused(kDeviceMemory, "--gpu_touch", "MODE"),
      refused(kDeviceMemory, "--use_rocm", "N"),
      refused(kDeviceMemory, "--use_rocm_dmabuf"),
      refused(kDeviceMemory, "--use_neuron", "N"),
      refused(kDeviceMemory, "--use_neuron_dmabuf"),
      refused(kDeviceMemory, "--use_hl", "ID"),
      refused(kDeviceMemory, "--use_mlu", "N"),
      refused(kDeviceMemory, "--use_mlu_dmabuf"),
      refused(kDeviceMemory, "--use_opencl", "N"),
      refused(kDeviceMemory, "--opencl_platform_id", "N"),
      refused(kDeviceMemory, "--use_ib_dm_dmabuf", "NAME"),
      refused(kDeviceMemory, "--mmap", "FILE"),
      refused(kDeviceMemory, "--mmap-offset", "N"),
      refused(kDualPort, "-O,--dualport"),
      refused(kDualPort, "--report-per-port"),
      refused(kMulticast, "-g,--mcg"),
      refused(kMulticast, "-M,--MGID", "GID"),
      refused(kMulticast, "--connectionless"),
      refused(kRateLimit, "--rate_units", "UNIT"),
      refused(kRateLimit, "--rate_limit_type", "TYPE"),
      refused(kRateLimit, "--burst_size", "N"),
      refused(kRateLimit, "--typical_pkt_size", "N"),
      refused(kPause, "--latency_gap", "N", "0"),
      refused(kImmediate, "--write_with_imm"),
      refused(kImmediate, "--send_with_imm"),
      refused(kPaging, "--odp"),
      refused(kNullRegion, "--use-null-mr"),
      refused(kSharedReceives, "--use-srq"),
      refused(kReceiveList, "--recv_post_list", "N", "1"),
      refused(kRegionPerQp, "--mr_per_qp"),
      refused(kPollBatch, "--cqe_poll", "N", "16"),
      refused(kSteering, "--tph_mem", "TYPE"),
      refused(kSteering, "--cpu_id", "N"),
      refused(kSteering, "--ph", "N"),
      refused(kCongestion, "--congest_type", "TYPE"),
      refused(kEndless, "--run_infinitely"),
      refused(kPerftestJson, "--out_json"),
      refused(kPerftestJson, "--out_json_file", "FILE"),
      refused(kPassMark, "-w,--limit_bw", "RATE"),
      refused(kPassMark, "-y,--limit_msgrate", "RATE"),
      refused(kPerftestVersion, "-V,--version"),
      refused(kOtherTransport, "--log_dci_streams", "N"),
      refused(kOtherTransport, "--log_active_dci_streams", "N"),
      refused(kOtherTransport, "--unsolicited_write"),
      refused(kOffload, "--aes_xts"),
      refused(kOffload, "--aes_block_size", "N"),
      refused(kOffload, "--encrypt_on_tx"),
      refused(kOffload, "--sig_before"),
      refused(kOffload, "--sig_offload"),
      refused(kOffload, "--kek_path", "FILE"),
      refused(kOffload, "--credentials_path", "FILE"),
      refused(kOffload, "--data_enc_keys_number", "N"),
      refused(kOffload, "--data_enc_key_app_path", "FILE"),
      refused(kRawEthernet, "-B,--source_mac", "MAC"),
      refused(kRawEthernet, "-E,--dest_mac", "MAC"),
      refused(kRawEthernet, "-j,--source_ip", "ADDRESS"),
      refused(kRawEthernet, "-J,--dest_ip", "ADDRESS"),
      refused(kRawEthernet, "-k,--source_port", "N"),
      refused(kRawEthernet, "-K,--dest_port", "N"),
      refused(kRawEthernet, "-Y,--ethertype", "N"),
      refused(kRawEthernet, "-Z,--server"),
      refused(kRawEthernet, "-P,--client"),
      refused(kRawEthernet, "-v,--mac_fwd"),
      refused(kRawEthernet, "-G,--use_rss"),
      refused(kRawEthernet, "--local_mac", "MAC"),
      refused(kRawEthernet, "--remote_mac", "MAC"),
      refused(kRawEthernet, "--local_ip", "ADDRESS"),
      refused(kRawEthernet, "--remote_ip", "ADDRESS"),
      refused(kRawEthernet, "--local_port", "N"),
      refused(kRawEthernet, "--remote_port", "N"),
      refused(kRawEthernet, "--tcp"),
      refused(kRawEthernet, "--raw_ipv6"),
      refused(kRawEthernet, "--raw_mcast"),
      refused(kRawEthernet, "--promiscuous"),
      refused(kRawEthernet, "--sniffer"),
      refused(kRawEthernet, "--flows", "N"),
      refused(kRawEthernet, "--flows_burst", "N"),
      refused(kRawEthernet, "--reply_every", "N"),
      refused(kRawEthernet, "--vlan_en"),
      refused(kRawEthernet, "--vlan_pcp", "N"),
  });
  return flags;
}

const std::vector<TestFlag>& test_flags() {
  static const std::vector<TestFlag> flags = [] {
    std::vector<TestFlag> chosen;
    std::ranges::copy_if(perftest_flags(), std::back_inserter(chosen),
                         [](const TestFlag& flag) { return flag.apply != nullptr; });
    return chosen;
  }();
  return flags;
}

const TestFlag* find_test_flag(const std::string& key) {
  const auto found = std::ranges::find_if(test_flags(), [&key](const TestFlag& flag) {
    return flag.key == key || flag.long_name() == "--" + key;
  });
  return found == test_flags().end() ? nullptr : &*found;
}

}  // namespace pvrdma::sim
