#include "sim/exec/rdma/verbs_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <stdexcept>

#include "sim/exec/nodes/node_files.h"
#include "sim/exec/rdma/verbs_exchange.h"

namespace pvrdma::exec {
namespace {

/// The one extended command that Linux answers for a driver that knows of none.
constexpr std::uint32_t kQueryDeviceExtended =
    IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE;

/// Takes it out of the table, so that no doorbell finds it while the device destroys it.
template <typename Object>
std::shared_ptr<Object> take_unused(std::map<std::uint32_t, std::shared_ptr<Object>>& table,
                                    std::uint32_t handle) {
  std::shared_ptr<Object> object = object_in(table, handle);
  fail_unless(object.use_count() == 2, EBUSY);
  table.erase(handle);
  return object;
}

template <typename Table>
void destroy_all(Table& table) {
  while (!table.empty()) table.extract(table.begin());
}

}  // namespace

dev_t VerbsFile::device() const { return makedev(kVerbsMajor, kVerbsMinor); }

std::shared_ptr<EventFile> VerbsFile::make_event_file(const char* what) const {
  return std::make_shared<EventFile>(around_.supervisor.scheduler(), around_.files, what);
}

void VerbsFile::write(Thread& thread, OpenFile& /*file*/, std::uint64_t address, std::size_t size) {
  const ProcessMemory memory = thread.memory();
  const auto exchange = std::make_shared<Exchange>();
  fail_unless(size >= sizeof(ib_uverbs_cmd_hdr) && size <= abi::kPageSize, EINVAL);
  const auto header = memory.load<ib_uverbs_cmd_hdr>(address);
  const bool is_extended = (header.command & IB_USER_VERBS_CMD_FLAG_EXTENDED) != 0;
  fail_unless(!is_extended || header.command == kQueryDeviceExtended, EOPNOTSUPP);
  fail_unless(is_extended || (header.command <= IB_USER_VERBS_CMD_COMMAND_MASK &&
                              std::size_t{header.in_words} * 4 == size),
              EINVAL);
  *exchange = {header.command, size, std::size_t{header.out_words} * (is_extended ? 8 : 4),
               memory.load_array<std::uint8_t>(address + sizeof header, size - sizeof header)};
  // So that no object is made that the program cannot be told of.
  const auto response = abi::load<std::uint64_t>(exchange->request);
  memory.store_array(response, memory.load_array<std::uint8_t>(response, exchange->room));
  if (header.command == IB_USER_VERBS_CMD_CREATE_CQ) {
    if (const int channel = abi::load<ib_uverbs_create_cq>(exchange->request).comp_channel;
        channel >= 0) {
      exchange->channel =
          std::dynamic_pointer_cast<EventFile>(around_.files.get(thread, channel).served);
      fail_unless(exchange->channel != nullptr, EBADF);
    }
  }

  around_.supervisor.scheduler().note_work(thread);
  around_.supervisor.scheduler().hold(thread, "waits for a command of the adapter");
  around_.commands.submit([self = shared_from_this(), exchange, id = thread.tracee.id()] {
    try {
      self->execute(*exchange);
    } catch (const CallError& error) {
      exchange->error = error.number;
    } catch (const std::exception&) {
      // The arguments were checked, so the device or its host has no room.
      exchange->error = ENOMEM;
    }
    Supervisor& supervisor = self->around_.supervisor;
    if (Thread* caller = supervisor.table().find_thread(id))
      supervisor.scheduler().release(*caller, [=] { self->finish(*caller, *exchange); });
  });
}

void VerbsFile::finish(Thread& thread, Exchange& exchange) {
  try {
    fail_unless(exchange.error == 0, exchange.error);
    fail_unless(exchange.response.size() <= exchange.room, ENOSPC);
    if (exchange.to_open) {
      const int number = around_.files.install(thread, exchange.to_open, O_CLOEXEC);
      std::ranges::copy(abi::bytes_of(number), exchange.response.begin());
    }
    thread.memory().store_array(abi::load<std::uint64_t>(exchange.request), exchange.response);
    thread.tracee.answer(static_cast<long>(exchange.size));
  } catch (const CallError& error) {
    thread.tracee.answer(-error.number);
  }
}

void VerbsFile::execute(Exchange& exchange) {
  const std::uint32_t command = exchange.command;
  if (command == IB_USER_VERBS_CMD_GET_CONTEXT) return get_context(exchange);
  fail_unless(context_.has_value(), EINVAL);
  switch (command) {
    case IB_USER_VERBS_CMD_QUERY_DEVICE: return query_device(exchange);
    case kQueryDeviceExtended:
      query_device(exchange);
      exchange.give(std::uint32_t{0});
      // The length of the whole response.
      return exchange.give(static_cast<std::uint32_t>(exchange.response.size() + 4));
    case IB_USER_VERBS_CMD_QUERY_PORT: return query_port(exchange);
    case IB_USER_VERBS_CMD_ALLOC_PD: return alloc_pd(exchange);
    case IB_USER_VERBS_CMD_REG_MR: return reg_mr(exchange);
    case IB_USER_VERBS_CMD_CREATE_CQ: return create_cq(exchange);
    case IB_USER_VERBS_CMD_CREATE_QP: return create_qp(exchange);
    case IB_USER_VERBS_CMD_QUERY_QP: return query_qp(exchange);
    case IB_USER_VERBS_CMD_MODIFY_QP: return modify_qp(exchange);
    case IB_USER_VERBS_CMD_CREATE_SRQ: return create_srq(exchange);
    case IB_USER_VERBS_CMD_MODIFY_SRQ: return modify_srq(exchange);
    case IB_USER_VERBS_CMD_QUERY_SRQ: return query_srq(exchange);
    case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:
      exchange.to_open = make_event_file("a completion event");
      return exchange.give(ib_uverbs_create_comp_channel_resp{});
    default: return destroy(exchange);
  }
}

void VerbsFile::destroy(Exchange& exchange) {
  switch (exchange.command) {
    case IB_USER_VERBS_CMD_DEALLOC_PD:
      take_unused(pds_, exchange.take<ib_uverbs_dealloc_pd>().pd_handle);
      return;
    case IB_USER_VERBS_CMD_DEREG_MR:
      take_unused(regions_, exchange.take<ib_uverbs_dereg_mr>().mr_handle);
      return;
    case IB_USER_VERBS_CMD_DESTROY_CQ: {
      const auto cq = take_unused(cqs_, exchange.take<ib_uverbs_destroy_cq>().cq_handle);
      return exchange.give(ib_uverbs_destroy_cq_resp{cq->completions.close(), cq->events.close()});
    }
    case IB_USER_VERBS_CMD_DESTROY_QP: {
      const auto qp = take_unused(qps_, exchange.take<ib_uverbs_destroy_qp>().qp_handle);
      return exchange.give(ib_uverbs_destroy_qp_resp{qp->events.close()});
    }
    case IB_USER_VERBS_CMD_DESTROY_SRQ: {
      const auto srq = take_unused(srqs_, exchange.take<ib_uverbs_destroy_srq>().srq_handle);
      return exchange.give(ib_uverbs_destroy_srq_resp{srq->events.close()});
    }
    default: throw CallError{EOPNOTSUPP};
  }
}

/// The page can be neither read nor written, so each doorbell stops its thread.
void VerbsFile::map(Thread& thread) {
  const Call& call = thread.call;
  fail_unless(context_ && call.args[1] == abi::kPageSize && call.args[5] == 0, EINVAL);
  const long address = thread.tracee.run(
      call.with(2, PROT_NONE).with(3, MAP_PRIVATE | MAP_ANONYMOUS).with(4, ~std::uint64_t{0}));
  if (address > 0) doorbell_page_ = address;
}

void VerbsFile::on_closed() {
  doorbell_page_ = 0;
  around_.commands.submit([self = shared_from_this()] {
    destroy_all(self->qps_);
    destroy_all(self->regions_);
    destroy_all(self->srqs_);
    destroy_all(self->cqs_);
    destroy_all(self->pds_);
    self->context_.reset();
  });
}

bool VerbsFile::catch_up(const std::function<sim::Cpu&()>& core) {
  bool has_taken = false;
  for (const auto& [handle, cq] : cqs_) has_taken |= cq->queue.has_entry() && cq->catch_up(core());
  return has_taken;
}

void VerbsFile::on_async_event(const abi::Eqe& event) {
  using enum abi::EventType;
  const auto raise_on = [&event](auto* object) {
    if (object != nullptr) object->events.raise(event.type);
  };
  if (event.type == cq_err) return raise_on(find_cq(event.info));
  if (event.type == srq_err || event.type == srq_limit_reached)
    return raise_on(find_srq(event.info));
  if (event.type <= path_mig_err || event.type == qp_last_wqe_reached)
    return raise_on(find_qp(event.info));
  if (!async_) return;
  async_->push(
      abi::bytes_of(ib_uverbs_async_event_desc{event.info, static_cast<std::uint32_t>(event.type)}),
      nullptr);
}

}  // namespace pvrdma::exec
