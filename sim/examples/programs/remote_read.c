// A client reads a server's memory with RDMA READs, checks it, and prints how long one takes.
//
//   cc -O2 remote_read.c -o remote_read -lrdmacm -libverbs
//   pvrdma-sim exec --pair -- ./remote_read

#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kBytes = 4096, kReads = 100 };

/// What the server tells the client as it accepts.
struct Offer {
  uint64_t address;
  uint32_t rkey;
};

static uint8_t memory[kBytes];

static void check(int ok, const char* what) {
  if (ok) return;
  perror(what);
  exit(1);
}

static double microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

/// Without a server's name, one to listen on.
static struct rdma_cm_id* make_endpoint(const char* server) {
  const struct rdma_addrinfo hints = {.ai_flags = server ? 0 : RAI_PASSIVE,
                                      .ai_port_space = RDMA_PS_TCP};
  struct rdma_addrinfo* address = NULL;
  check(rdma_getaddrinfo(server, "7471", &hints, &address) == 0, "rdma_getaddrinfo");
  struct ibv_qp_init_attr queues = {.cap = {1, 1, 1, 1}, .sq_sig_all = 1};
  struct rdma_cm_id* id = NULL;
  check(rdma_create_ep(&id, address, NULL, &queues) == 0, "rdma_create_ep");
  rdma_freeaddrinfo(address);
  return id;
}

static void serve(void) {
  for (int i = 0; i < kBytes; ++i) memory[i] = (uint8_t)(7 * i);
  struct rdma_cm_id* listener = make_endpoint(NULL);
  struct rdma_cm_id* id = NULL;
  check(rdma_listen(listener, 1) == 0 && rdma_get_request(listener, &id) == 0, "rdma_listen");
  const struct ibv_mr* region = rdma_reg_read(id, memory, kBytes);
  check(region != NULL, "rdma_reg_read");
  const struct Offer offer = {(uintptr_t)memory, region->rkey};
  struct rdma_conn_param reply = {&offer, sizeof offer, .responder_resources = 1};
  check(rdma_accept(id, &reply) == 0, "rdma_accept");

  // The READs need nothing of this side, which sleeps until the client disconnects.
  struct rdma_cm_event* event = NULL;
  check(rdma_get_cm_event(id->channel, &event) == 0, "rdma_get_cm_event");
}

static void ask(const char* server) {
  struct rdma_cm_id* id = make_endpoint(server);
  struct ibv_mr* region = rdma_reg_msgs(id, memory, kBytes);
  check(region != NULL && rdma_connect(id, NULL) == 0, "rdma_connect");
  struct Offer offer;
  memcpy(&offer, id->event->param.conn.private_data, sizeof offer);

  const double start = microseconds();
  for (int read = 0; read < kReads; ++read) {
    check(rdma_post_read(id, NULL, memory, kBytes, region, 0, offer.address, offer.rkey) == 0,
          "rdma_post_read");
    struct ibv_wc completion;
    while (ibv_poll_cq(id->send_cq, 1, &completion) == 0) continue;
    check(completion.status == IBV_WC_SUCCESS, ibv_wc_status_str(completion.status));
  }
  const double each = (microseconds() - start) / kReads;
  for (int i = 0; i < kBytes; ++i) check(memory[i] == (uint8_t)(7 * i), "wrong data");
  printf("A READ of %d bytes takes %.3f us\n", kBytes, each);
  rdma_disconnect(id);
}

int main(int argc, char** argv) {
  argc > 1 ? ask(argv[1]) : serve();
  return 0;
}
