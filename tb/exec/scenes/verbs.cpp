// Scenes on one adapter, whose two QPs are connected to each other.

#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "tb/exec/scenes/scene.h"

namespace {

constexpr std::size_t kPage = 4096;
constexpr int kAllAccess =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;

char* map_pages(std::size_t size, int rights = PROT_READ | PROT_WRITE, void* at = nullptr) {
  return static_cast<char*>(
      mmap(at, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED : 0), -1, 0));
}

struct Loopback {
  explicit Loopback(std::uint32_t max_inline = 0) {
    for (ibv_qp*& qp : qps) {
      ibv_qp_init_attr init{
          .send_cq = cq, .recv_cq = cq, .cap = {16, 16, 1, 1, max_inline}, .qp_type = IBV_QPT_RC};
      qp = ibv_create_qp(pd, &init);
      CHECK(qp);
      granted_inline = init.cap.max_inline_data;
    }
    connect(qps[0], qps[1]);
    connect(qps[1], qps[0]);
  }

  void connect(ibv_qp* qp, const ibv_qp* peer) const {
    ibv_qp_attr attr{
        .qp_state = IBV_QPS_INIT,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer->qp_num,
        .qp_access_flags = kAllAccess,
        .ah_attr = {.grh = {.sgid_index = 1, .hop_limit = 1}, .is_global = 1, .port_num = 1},
        .max_rd_atomic = 1,
        .max_dest_rd_atomic = 1,
        .port_num = 1,
        .timeout = 14};
    CHECK(ibv_query_gid(context, 1, 1, &attr.ah_attr.grh.dgid) == 0);
    CHECK(ibv_modify_qp(qp, &attr,
                        IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) == 0);
    attr.qp_state = IBV_QPS_RTR;
    CHECK(ibv_modify_qp(qp, &attr,
                        IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                            IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) == 0);
    attr.qp_state = IBV_QPS_RTS;
    CHECK(ibv_modify_qp(qp, &attr,
                        IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                            IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC) == 0);
  }

  void post(ibv_wr_opcode opcode, ibv_sge local, const char* remote, std::uint32_t rkey,
            unsigned flags = IBV_SEND_SIGNALED) const {
    ibv_send_wr request{.sg_list = &local, .num_sge = 1, .opcode = opcode, .send_flags = flags};
    request.wr.rdma = {reinterpret_cast<std::uintptr_t>(remote), rkey};
    ibv_send_wr* bad = nullptr;
    CHECK(ibv_post_send(qps[0], &request, &bad) == 0);
  }
  ibv_wc_status completion() const {
    ibv_wc entry{};
    while (ibv_poll_cq(cq, 1, &entry) == 0) continue;
    return entry.status;
  }
  ibv_sge at(std::size_t offset, std::uint32_t length) const {
    return {reinterpret_cast<std::uintptr_t>(memory + offset), length, region->lkey};
  }

  ibv_context* context = ibv_open_device(ibv_get_device_list(nullptr)[0]);
  ibv_pd* pd = ibv_alloc_pd(context);
  ibv_cq* cq = ibv_create_cq(context, 64, nullptr, nullptr, 0);
  char* memory = map_pages(2 * kPage);
  ibv_mr* region = ibv_reg_mr(pd, memory, 2 * kPage, kAllAccess);
  std::array<ibv_qp*, 2> qps{};
  std::uint32_t granted_inline = 0;
};

#define CHECK_NULL(call, error) CHECK((call) == nullptr && errno == (error))

/// The values are those of Linux's RDMA core and its vmw_pvrdma driver.
SCENE(bad_arguments) {
  const Loopback link;
  char* const hole = map_pages(2 * kPage);
  munmap(hole + kPage, kPage);
  CHECK_NULL(ibv_reg_mr(link.pd, hole, 2 * kPage, 0), EFAULT);
  CHECK_NULL(ibv_reg_mr(link.pd, map_pages(kPage, PROT_READ), kPage, kAllAccess), EFAULT);
  CHECK(ibv_reg_mr(link.pd, map_pages(kPage, PROT_READ), kPage, IBV_ACCESS_REMOTE_READ));
  CHECK_NULL(ibv_reg_mr(link.pd, hole, 0, 0), EINVAL);
  CHECK_NULL(ibv_reg_mr(link.pd, hole, kPage, IBV_ACCESS_REMOTE_WRITE), EINVAL);
  CHECK_NULL(ibv_create_cq(link.context, 4, nullptr, nullptr, 9), EINVAL);
  CHECK_NULL(ibv_create_cq(link.context, 1 << 24, nullptr, nullptr, 0), EINVAL);
  ibv_qp_init_attr init{
      .send_cq = link.cq, .recv_cq = link.cq, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_UC};
  CHECK_NULL(ibv_create_qp(link.pd, &init), EOPNOTSUPP);
  ibv_port_attr port{};
  CHECK(ibv_query_port(link.context, 2, &port) == EINVAL);
  ibv_qp_attr backwards{.qp_state = IBV_QPS_RTR};
  CHECK(ibv_modify_qp(link.qps[0], &backwards, IBV_QP_STATE) == EINVAL);
  CHECK(ibv_destroy_cq(link.cq) == EBUSY && ibv_dealloc_pd(link.pd) == EBUSY);
  CHECK_FAILS(write(link.context->cmd_fd, "abc", 3), EINVAL);
}

SCENE(registration_pins_pages) {
  const Loopback link;
  char* const pinned = map_pages(kPage);
  std::strcpy(pinned, "pinned");
  const ibv_mr* region = ibv_reg_mr(link.pd, pinned, kPage, kAllAccess);
  munmap(pinned, kPage);
  std::strcpy(map_pages(kPage, PROT_READ | PROT_WRITE, pinned), "its heir");
  link.post(IBV_WR_RDMA_READ, link.at(0, 7), pinned, region->rkey);
  CHECK(link.completion() == IBV_WC_SUCCESS && std::strcmp(link.memory, "pinned") == 0);
  link.post(IBV_WR_RDMA_WRITE, link.at(kPage, 16), pinned, region->rkey);
  CHECK(link.completion() == IBV_WC_SUCCESS && std::strcmp(pinned, "its heir") == 0);
}

SCENE(errors_are_events) {
  const Loopback link;
  link.post(IBV_WR_RDMA_WRITE, link.at(0, 8), link.memory, link.region->rkey + 1);
  CHECK(link.completion() == IBV_WC_REM_ACCESS_ERR);
  ibv_async_event event{};
  CHECK(ibv_get_async_event(link.context, &event) == 0);
  CHECK(event.event_type == IBV_EVENT_QP_ACCESS_ERR && event.element.qp == link.qps[1]);
  ibv_ack_async_event(&event);
  CHECK(ibv_destroy_qp(link.qps[1]) == 0);
}

/// Prints what the QP was granted. The data needs no key, and may change after the post.
SCENE(writes_inline) {
  const Loopback link(200);
  std::printf("%u\n", link.granted_inline);
  if (link.granted_inline == 0) return;
  std::array<char, 200> data{"inline"};
  link.post(IBV_WR_RDMA_WRITE, {reinterpret_cast<std::uintptr_t>(data.data()), data.size(), 0},
            link.memory, link.region->rkey, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
  *static_cast<volatile char*>(data.data()) = 'X';
  CHECK(link.completion() == IBV_WC_SUCCESS && std::strcmp(link.memory, "inline") == 0);
}

/// Eight datagrams go from one buffer without a wait, as UCX's acknowledgements can.
SCENE(sends_inline_datagrams) {
  constexpr std::size_t kSlot = 64;
  constexpr std::size_t kGrh = 40;
  constexpr std::uint32_t kQkey = 7;
  constexpr std::uint64_t kCount = 8;
  const Loopback link;
  ibv_qp_init_attr init{.send_cq = link.cq,
                        .recv_cq = link.cq,
                        .cap = {kCount, kCount, 1, 1, 8},
                        .qp_type = IBV_QPT_UD};
  ibv_qp* const qp = ibv_create_qp(link.pd, &init);
  CHECK(qp && init.cap.max_inline_data == 8);
  ibv_qp_attr attr{.qp_state = IBV_QPS_INIT, .qkey = kQkey, .port_num = 1};
  CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) ==
        0);
  attr.qp_state = IBV_QPS_RTR;
  CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE) == 0);
  attr.qp_state = IBV_QPS_RTS;
  CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN) == 0);
  ibv_ah_attr self{.grh = {.sgid_index = 1, .hop_limit = 1}, .is_global = 1, .port_num = 1};
  CHECK(ibv_query_gid(link.context, 1, 1, &self.grh.dgid) == 0);
  ibv_ah* const route = ibv_create_ah(link.pd, &self);
  CHECK(route);

  for (std::uint64_t i = 0; i < kCount; ++i) {
    ibv_sge slot = link.at(i * kSlot, kSlot);
    ibv_recv_wr receive{.sg_list = &slot, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    CHECK(ibv_post_recv(qp, &receive, &bad) == 0);
  }
  for (std::uint64_t number = 1; number <= kCount; ++number) {
    ibv_sge data{reinterpret_cast<std::uintptr_t>(&number), sizeof number, 0};
    ibv_send_wr send{
        .sg_list = &data, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE};
    send.wr.ud = {route, qp->qp_num, kQkey};
    ibv_send_wr* bad = nullptr;
    CHECK(ibv_post_send(qp, &send, &bad) == 0);
  }
  for (std::uint64_t i = 0; i < kCount; ++i) {
    CHECK(link.completion() == IBV_WC_SUCCESS);
    std::printf("%d", link.memory[i * kSlot + kGrh]);
  }
}

/// Destroying a QP takes the lock of its CQ, which the other thread holds at each of its stops.
SCENE(threads_share_a_cq) {
  const Loopback link;
  std::atomic<int> completions = 0;
  std::atomic<bool> done = false;
  std::thread poller([&] {
    for (ibv_wc entry{}; !done;) completions += ibv_poll_cq(link.cq, 1, &entry);
  });
  link.post(IBV_WR_RDMA_WRITE, link.at(0, 8), link.memory + kPage, link.region->rkey);
  while (completions == 0) continue;
  CHECK(ibv_destroy_qp(link.qps[0]) == 0);
  done = true;
  poller.join();
}

/// Prints how many microseconds 100 empty polls took.
SCENE(counts_polls) {
  const Loopback link;
  const double start = microseconds();
  ibv_wc entry{};
  for (int poll = 0; poll < 100; ++poll) ibv_poll_cq(link.cq, 1, &entry);
  std::printf("%.3f\n", microseconds() - start);
  link.post(IBV_WR_RDMA_WRITE, link.at(0, 8), link.memory + kPage, link.region->rkey);
  link.completion();
}

SCENE(polls_for_ever) { Loopback().completion(); }

SCENE(connections_are_refused) {
  rdma_event_channel* const channel = rdma_create_event_channel();
  const auto next_event = [channel](rdma_cm_event_type type) {
    rdma_cm_event* event = nullptr;
    CHECK(rdma_get_cm_event(channel, &event) == 0 && event->event == type);
    return event;
  };
  sockaddr_in address{AF_INET, htons(7000), {inet_addr("10.0.0.1")}};
  auto* const where = reinterpret_cast<sockaddr*>(&address);
  const auto make_id = [channel] {
    rdma_cm_id* id = nullptr;
    CHECK(rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP) == 0);
    return id;
  };
  const auto ask = [&] {
    rdma_cm_id* const id = make_id();
    CHECK(rdma_resolve_addr(id, nullptr, where, 1000) == 0 &&
          next_event(RDMA_CM_EVENT_ADDR_RESOLVED));
    CHECK(rdma_resolve_route(id, 1000) == 0 && next_event(RDMA_CM_EVENT_ROUTE_RESOLVED));
    rdma_conn_param param{"hello", 6};
    CHECK(rdma_connect(id, &param) == 0);
  };
  ask();
  CHECK(next_event(RDMA_CM_EVENT_REJECTED)->status == 8);
  rdma_cm_id* const listener = make_id();
  CHECK(rdma_bind_addr(listener, where) == 0 && rdma_listen(listener, 1) == 0);
  CHECK_FAILS(rdma_bind_addr(make_id(), where), EADDRINUSE);
  ask();
  const rdma_cm_event* request = next_event(RDMA_CM_EVENT_CONNECT_REQUEST);
  CHECK(request->listen_id == listener &&
        std::memcmp(request->param.conn.private_data, "hello", 6) == 0);
  CHECK(rdma_reject(request->id, "no", 3) == 0);
  const rdma_cm_event* rejection = next_event(RDMA_CM_EVENT_REJECTED);
  CHECK(rejection->status == 28 && std::memcmp(rejection->param.conn.private_data, "no", 3) == 0);
}

}  // namespace
