#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/exec/calls/files.h"
#include "sim/exec/nodes/address.h"
#include "sim/exec/rdma/command_queue.h"
#include "sim/exec/rdma/user_queues.h"

namespace pvrdma::exec {

/// An open /dev/infiniband/uverbs0: Linux's `write` commands, over the modelled driver.
class VerbsFile final : public ServedFile, public std::enable_shared_from_this<VerbsFile> {
 public:
  struct Surroundings {
    Supervisor& supervisor;
    Files& files;
    sim::Driver& driver;
    CommandQueue& commands;
    TrafficLog& log;
    std::span<const NodeIdentity> nodes;
    std::shared_ptr<AddressSpace> space;
  };

  explicit VerbsFile(Surroundings surroundings) : around_(std::move(surroundings)) {}

  void write(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size) override;
  void map(Thread& thread) override;
  void on_closed() override;
  dev_t device() const override;

  /// Where the program has its doorbell page; zero if it has none.
  std::uint64_t doorbell_page() const { return doorbell_page_; }
  const sim::Driver& driver() const { return around_.driver; }
  sim::Context& context() { return *context_; }
  // By the device's handles. Null if it is not this file's.
  UserQp* find_qp(std::uint32_t handle) const { return find_in(qps_, handle); }
  UserCq* find_cq(std::uint32_t handle) const { return find_in(cqs_, handle); }
  UserSrq* find_srq(std::uint32_t handle) const { return find_in(srqs_, handle); }
  /// Returns whether any CQ had an entry taken.
  bool catch_up(const std::function<sim::Cpu&()>& core);
  void on_async_event(const abi::Eqe& event);

 private:
  struct Exchange;
  struct Region;
  /// Each kind is known to the program by the device's handle.
  template <typename Object>
  using Table = std::map<std::uint32_t, std::shared_ptr<Object>>;

  template <typename Object>
  static Object* find_in(const Table<Object>& table, std::uint32_t handle) {
    const auto found = table.find(handle);
    return found != table.end() ? found->second.get() : nullptr;
  }
  std::shared_ptr<EventFile> make_event_file(const char* what) const;
  void execute(Exchange& exchange);
  void finish(Thread& thread, Exchange& exchange);

  // These block, and throw CallError or DeviceError.
  void get_context(Exchange& exchange);
  void query_device(Exchange& exchange);
  void query_port(Exchange& exchange);
  void alloc_pd(Exchange& exchange);
  void reg_mr(Exchange& exchange);
  void create_cq(Exchange& exchange);
  void create_qp(Exchange& exchange);
  void query_qp(Exchange& exchange);
  void modify_qp(Exchange& exchange);
  void create_srq(Exchange& exchange);
  void modify_srq(Exchange& exchange);
  void query_srq(Exchange& exchange);
  void destroy(Exchange& exchange);

  Surroundings around_;
  std::uint64_t doorbell_page_ = 0;
  std::shared_ptr<EventFile> async_;
  std::optional<sim::Context> context_;
  Table<sim::ProtectionDomain> pds_;
  Table<UserCq> cqs_;
  Table<UserSrq> srqs_;
  Table<Region> regions_;
  Table<UserQp> qps_;
};

}  // namespace pvrdma::exec
