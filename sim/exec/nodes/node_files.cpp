#include "sim/exec/nodes/node_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"
#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

/// "fe80:0000:...", with every digit.
std::string hex_groups(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 2)
    text += fmt::format("{}{:02x}{:02x}", i == 0 ? "" : ":", bytes[i], bytes[i + 1]);
  return text;
}

/// Programs take the rate of the time-stamp counter from either of two lines.
std::string cpuinfo() {
  std::ifstream real("/proc/cpuinfo");
  std::string text;
  for (std::string line; std::getline(real, line); text += line + "\n") {
    if (line.starts_with("cpu MHz")) line = fmt::format("cpu MHz\t\t: {}.000", kCounterMhz);
    if (line.starts_with("model name"))
      line = fmt::format("model name\t: Simulated CPU @ {:.2f}GHz", kCounterMhz / 1000.0);
  }
  return text;
}

}  // namespace

FileSet sysfs_of(const NodeIdentity& node) {
  const std::string device = fmt::format("infiniband/{}/", kDeviceName);
  const std::string port = device + "ports/1/";
  const std::string interface = fmt::format("net/{}/", kInterfaceName);
  const std::string modalias = fmt::format("pci:v{0:08X}d{1:08X}sv{0:08X}sd00000001bc02sc80i00",
                                           abi::kVendorId, abi::kDeviceId);
  FileSet files{
      {"infiniband_verbs/abi_version", "6"},
      {"infiniband_verbs/uverbs0/abi_version", "3"},
      {"infiniband_verbs/uverbs0/dev", fmt::format("{}:{}", kVerbsMajor, kVerbsMinor)},
      {"infiniband_verbs/uverbs0/ibdev", kDeviceName},
      {"misc/rdma_cm/abi_version", "4"},
      {device + "node_type", "1: CA"},
      {device + "node_guid", hex_groups(abi::bytes_of(node.guid))},
      {device + "sys_image_guid", hex_groups(abi::bytes_of(node.guid))},
      {device + "device/modalias", modalias},
      {device + "device/vendor", fmt::format("{:#06x}", abi::kVendorId)},
      {device + "device/device", fmt::format("{:#06x}", abi::kDeviceId)},
      {device + "device/numa_node", "-1"},
      {device + "device/" + interface + "address", mac_text(node.mac)},
      {port + "pkeys/0", fmt::format("{:#06x}", abi::kDefaultPkey)},
      {port + "link_layer", "Ethernet"},
      {port + "state", "4: ACTIVE"},
      {port + "phys_state", "5: LinkUp"},
      {interface + "address", mac_text(node.mac)},
      {interface + "mtu", std::to_string(kInterfaceMtu)},
      {interface + "operstate", "up"},
      {interface + "speed", std::to_string(node.link_rate / 1'000'000)},
  };
  const std::array gids{node.link_local, node.ipv4};
  for (std::uint32_t index = 0; index < node.gid_table_length; ++index) {
    const bool is_bound = index < gids.size();
    files[fmt::format("{}gids/{}", port, index)] = hex_groups(is_bound ? gids[index] : abi::Gid{});
    // Linux fails the read for an empty entry, which libibverbs takes to mean this.
    files[fmt::format("{}gid_attrs/types/{}", port, index)] = is_bound ? "RoCE v2" : "IB/RoCE v1";
    if (is_bound) files[fmt::format("{}gid_attrs/ndevs/{}", port, index)] = kInterfaceName;
  }
  for (auto& [path, content] : files) content += "\n";
  return files;
}

FileSet replaced_files(std::span<const NodeIdentity> nodes) {
  std::string hosts = "127.0.0.1 localhost\n";
  for (std::uint32_t node = 0; node < nodes.size(); ++node)
    hosts += fmt::format("{} {}\n", Endpoint{nodes[node].ipv4}.ip_text(), host_name(node));
  return {{"/etc/hosts", hosts},
          {"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"},
          {"/proc/cpuinfo", cpuinfo()}};
}

FileSet host_files(std::size_t nodes) {
  FileSet files;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    files["mpich-hosts"] += host_name(node) + "\n";
    files["openmpi-hosts"] += host_name(node) + " slots=1\n";
  }
  return files;
}

void set_environment() {
  // A launcher that sees a batch system would start its ranks on the real cluster.
  std::vector<std::string> dropped;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    for (const char* prefix : {"SLURM_", "PBS_", "LSB_", "SGE_", "PE_HOSTFILE", "PMI_", "PMIX_"}) {
      if (text.starts_with(prefix)) dropped.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : dropped) unsetenv(name.c_str());

  const std::string ssh = fmt::format("{}/bin/ssh", kRunFolder);
  const std::string host_file = fmt::format("{}/openmpi-hosts", kRunFolder);
  const char* const path = std::getenv("PATH");
  setenv(
      "PATH",
      fmt::format("{}/bin:{}:/usr/sbin", kRunFolder, path != nullptr ? path : "/usr/bin").c_str(),
      1);
  setenv("TMPDIR", "/dev/shm", 1);
  setenv("PVRDMA_DEVICE", kDeviceName, 1);
  const std::vector<std::pair<const char*, std::string>> defaults{
      {"UCX_TLS", "rc_v,ud_v,self"},
      {"UCX_IB_GID_INDEX", "1"},
      // It would look for the packet's type in a field where only NVIDIA's adapters put it.
      {"UCX_UD_VERBS_ETH_DGID_CHECK", "n"},
      {"UCX_WARN_UNUSED_ENV_VARS", "n"},
      {"HYDRA_HOST_FILE", fmt::format("{}/mpich-hosts", kRunFolder)},
      {"HYDRA_LAUNCHER", "ssh"},
      {"HYDRA_LAUNCHER_EXEC", ssh},
      {"MPIR_CVAR_NOLOCAL", "1"},
      {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
      {"OMPI_MCA_pml", "ucx"},
      {"OMPI_MCA_pml_ucx_tls", "any"},
      {"OMPI_MCA_pml_ucx_devices", "any"},
      {"OMPI_MCA_osc", "ucx"},
      {"OMPI_MCA_btl", "self"},
      // Open MPI 4.
      {"OMPI_MCA_orte_default_hostfile", host_file},
      {"OMPI_MCA_plm_rsh_agent", ssh},
      {"OMPI_MCA_rmaps_base_mapping_policy", "node"},
      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
      // Open MPI 5.
      {"PRTE_MCA_prte_default_hostfile", host_file},
      {"PRTE_MCA_plm_ssh_agent", ssh},
      {"PRTE_MCA_rmaps_default_mapping_policy", "node:oversubscribe"},
      {"PRTE_MCA_hwloc_default_binding_policy", "none"},
  };
  for (const auto& [name, value] : defaults) setenv(name, value.c_str(), 0);
}

}  // namespace pvrdma::exec
