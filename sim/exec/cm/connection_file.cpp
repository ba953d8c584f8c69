#include "sim/exec/cm/connection_file.h"

#include <poll.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "sim/exec/nodes/node_files.h"

namespace pvrdma::exec {
namespace {

Endpoint required_endpoint(const sockaddr_in6& address) {
  const std::optional<Endpoint> endpoint = Endpoint::parse(abi::bytes_of(address));
  fail_unless(endpoint.has_value(), EINVAL);
  return *endpoint;
}

class ConnectionFile final : public ServedFile {
 public:
  ConnectionFile(Scheduler& scheduler, Files& files, ConnectionManager& manager, std::uint32_t node)
      : scheduler_(scheduler),
        files_(files),
        manager_(manager),
        channel_{node, {}, [this] { set_readable(!channel_.events.empty()); }} {}

  dev_t device() const override { return makedev(10, 121); }
  void on_closed() override { manager_.close(channel_); }

  void write(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size) override {
    fail_unless(size >= sizeof(rdma_ucm_cmd_hdr), EINVAL);
    const auto header = thread.memory().load<rdma_ucm_cmd_hdr>(address);
    fail_unless(header.cmd <= RDMA_USER_CM_CMD_JOIN_MCAST && header.in + sizeof header <= size,
                EINVAL);
    if (header.cmd == RDMA_USER_CM_CMD_GET_EVENT && channel_.events.empty()) {
      return files_.await(
          thread, file, POLLIN,
          {.what = "waits for an event of the connection manager", .restarts = true},
          file.blocks());
    }
    execute(thread, header,
            thread.memory().load_array<std::uint8_t>(address + sizeof header, header.in));
    scheduler_.note_work(thread);
    thread.tracee.answer(static_cast<long>(size));
  }

 private:
  void execute(const Thread& thread, const rdma_ucm_cmd_hdr& header,
               std::span<const std::uint8_t> request) {
    // An older library has room for less.
    const auto respond = [&](std::uint64_t address, const auto& response) {
      fail_unless(header.out != 0, ENOSPC);
      thread.memory().write(address, abi::bytes_of(response).first(
                                         std::min<std::size_t>(header.out, sizeof response)));
    };
    // Most requests start with one or the other.
    const auto id = abi::load<std::uint32_t>(request);
    const auto asked = abi::load<rdma_ucm_query>(request);
    switch (header.cmd) {
      case RDMA_USER_CM_CMD_CREATE_ID: {
        const auto create = abi::load<rdma_ucm_create_id>(request);
        return respond(create.response, manager_.create(channel_, create));
      }
      case RDMA_USER_CM_CMD_DESTROY_ID:
        return respond(asked.response, manager_.destroy(channel_, asked.id));
      case RDMA_USER_CM_CMD_BIND_IP: {
        const auto bind = abi::load<rdma_ucm_bind_ip>(request);
        return manager_.bind(channel_, bind.id, required_endpoint(bind.addr));
      }
      case RDMA_USER_CM_CMD_RESOLVE_IP: {
        const auto resolve = abi::load<rdma_ucm_resolve_ip>(request);
        return manager_.resolve_address(channel_, resolve.id,
                                        Endpoint::parse(abi::bytes_of(resolve.src_addr)),
                                        required_endpoint(resolve.dst_addr));
      }
      case RDMA_USER_CM_CMD_RESOLVE_ROUTE: return manager_.resolve_route(channel_, id);
      case RDMA_USER_CM_CMD_QUERY_ROUTE:
        return respond(asked.response, manager_.query_route(channel_, asked.id));
      case RDMA_USER_CM_CMD_CONNECT:
        return manager_.connect(channel_, abi::load<rdma_ucm_connect>(request));
      case RDMA_USER_CM_CMD_LISTEN: return manager_.listen(channel_, id);
      case RDMA_USER_CM_CMD_ACCEPT:
        return manager_.accept(channel_, abi::load<rdma_ucm_accept>(request));
      case RDMA_USER_CM_CMD_REJECT:
        return manager_.reject(channel_, abi::load<rdma_ucm_reject>(request));
      case RDMA_USER_CM_CMD_DISCONNECT: return manager_.disconnect(channel_, id);
      case RDMA_USER_CM_CMD_INIT_QP_ATTR:
        return respond(asked.response, manager_.qp_attributes(channel_, asked.id, asked.option));
      case RDMA_USER_CM_CMD_GET_EVENT:
        return respond(asked.response, manager_.take_event(channel_));
      case RDMA_USER_CM_CMD_SET_OPTION: {
        const auto option = abi::load<rdma_ucm_set_option>(request);
        return manager_.set_option(channel_, option,
                                   thread.memory().load<std::uint8_t>(option.optval));
      }
      case RDMA_USER_CM_CMD_NOTIFY: return;
      case RDMA_USER_CM_CMD_MIGRATE_ID: {
        const auto from = std::dynamic_pointer_cast<ConnectionFile>(
            files_.get(thread, static_cast<int>(asked.option)).served);
        fail_unless(from != nullptr, EINVAL);
        return respond(asked.response, manager_.migrate(from->channel_, channel_, asked.id));
      }
      default: throw CallError{EOPNOTSUPP};
    }
  }

  Scheduler& scheduler_;
  Files& files_;
  ConnectionManager& manager_;
  ConnectionManager::Channel channel_;
};

}  // namespace

void serve_connections(Supervisor& supervisor, Files& files, ConnectionManager& manager) {
  files.add_device(kConnectionDevice, [&](Thread& thread) {
    return std::make_shared<ConnectionFile>(supervisor.scheduler(), files, manager,
                                            thread.process.node);
  });
}

}  // namespace pvrdma::exec
