// The driver frees an object's memory whatever the answer, so destroying a live object never
// fails. What still depends on it is destroyed with it, or stopped.

#include "model/cmd/handlers.h"

namespace pvrdma::handlers {
namespace {

void report_dependents(const Device& device, const char* object, std::uint32_t handle,
                       std::size_t count, const char* fate) {
  if (count == 0) return;
  device.scope.diagnose("destroyed_in_use",
                        fmt::format("{} {} was destroyed with {} users, not 0; they are {}", object,
                                    handle, count, fate),
                        now());
}

void erase_object(Device& device, const QueuePair& qp) {
  device.engine.remove(qp);
  device.objects.erase_qp(qp);
}

void erase_object(Device& device, const MemoryRegion& region) {
  device.objects.mrs.erase(region.handle);
}

void erase_object(Device& device, const CompletionQueue& cq) {
  report_dependents(device, "CQ", cq.handle, device.objects.users_of(cq).size(), "now in ERR");
  device.engine.remove(cq);
  device.objects.cqs.erase(cq.handle);
}

void erase_object(Device& device, const SharedReceiveQueue& srq) {
  report_dependents(device, "SRQ", srq.handle, device.objects.users_of(srq).size(), "now in ERR");
  device.engine.remove(srq);
  device.objects.srqs.erase(srq.handle);
}

void erase_object(Device& device, const ProtectionDomain& pd);

template <typename T>
std::size_t erase_owned(Device& device, const HandleTable<T>& table, std::uint32_t T::* owner,
                        std::uint32_t handle) {
  const std::vector<T*> owned =
      table.select([=](const T& object) { return object.*owner == handle; });
  for (const T* object : owned) erase_object(device, *object);
  return owned.size();
}

void erase_object(Device& device, const ProtectionDomain& pd) {
  std::size_t count = erase_owned(device, device.objects.qps(), &QueuePair::pd, pd.handle);
  count += erase_owned(device, device.objects.srqs, &SharedReceiveQueue::pd, pd.handle);
  count += erase_owned(device, device.objects.mrs, &MemoryRegion::pd, pd.handle);
  report_dependents(device, "PD", pd.handle, count, "destroyed too");
  device.objects.pds.erase(pd.handle);
}

void erase_object(Device& device, const UserContext& context) {
  std::size_t count =
      erase_owned(device, device.objects.pds, &ProtectionDomain::context, context.handle);
  count += erase_owned(device, device.objects.cqs, &CompletionQueue::context, context.handle);
  report_dependents(device, "context", context.handle, count, "destroyed too");
  device.objects.contexts.erase(context.handle);
}

template <typename T>
void destroy(Device& device, Command& command, const HandleTable<T>& table, const char* field) {
  if (const T* object = command.find(table, field, command.request<abi::CmdHandle>().handle))
    erase_object(device, *object);
}

}  // namespace

void destroy_uc(Device& device, Command& command) {
  destroy(device, command, device.objects.contexts, "ctx_handle");
}

void destroy_pd(Device& device, Command& command) {
  destroy(device, command, device.objects.pds, "pd_handle");
}

void destroy_mr(Device& device, Command& command) {
  destroy(device, command, device.objects.mrs, "mr_handle");
}

void destroy_cq(Device& device, Command& command) {
  destroy(device, command, device.objects.cqs, "cq_handle");
}

void destroy_qp(Device& device, Command& command) {
  destroy(device, command, device.objects.qps(), "qp_handle");
}

void destroy_srq(Device& device, Command& command) {
  destroy(device, command, device.objects.srqs, "srq_handle");
}

}  // namespace pvrdma::handlers
