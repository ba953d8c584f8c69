#include "model/abi/shared_region.h"
#include "model/cmd/handlers.h"
#include "model/objects/memory_access.h"

namespace pvrdma::handlers {
namespace {

constexpr std::uint32_t kRemoteAccess =
    abi::kAccessRemoteWrite | abi::kAccessRemoteRead | abi::kAccessRemoteAtomic;

std::uint32_t page_shift_of(std::uint32_t flags) {
  if (flags == abi::kMrFlagPages1GiB) return abi::kPageShift1GiB;
  return flags == abi::kMrFlagPages2MiB ? abi::kPageShift2MiB : abi::kPageShift;
}

void check_user_region(Command& command, const abi::CmdCreateMr& request, std::uint32_t shift) {
  command.in_range(
      "length", request.length, 0,
      std::uint64_t{abi::kMaxDirectoryPages} * abi::kPageSize - request.start % abi::kPageSize);
  command.require(request.start + request.length >= request.start,
                  "start {:#x} plus length {} is above 2^64", request.start, request.length);
  const std::uint64_t needed = pages_spanned(request.start, request.length, shift);
  command.require(request.nchunks == needed, "nchunks is {}; start and length need {}",
                  request.nchunks, needed);
  if (needed > 0) command.page_address("pdir_dma", request.pdir_dma);
}

}  // namespace

bool find_context(const Device& device, Command& command, std::uint32_t handle) {
  if (handle != kKernelContext) command.find(device.objects.contexts, "ctx_handle", handle);
  return command.ok();
}

void create_uc(Device& device, Command& command) {
  std::uint64_t frame = command.request<abi::CmdCreateUc>().pfn64;
  if (device.objects.version() < abi::kPpn64Version) frame = static_cast<std::uint32_t>(frame);
  if (!command.in_range("pfn", frame, device.first_uar_frame + 1,
                        device.first_uar_frame + device.params.max_uar - 1, "device.max_uar"))
    return;
  const auto page = static_cast<std::uint32_t>(frame - device.first_uar_frame);
  HandleTable<UserContext>& contexts = device.objects.contexts;
  command.require(
      contexts.select([page](const UserContext& other) { return other.uar_page == page; }).empty(),
      "pfn {} is another context's; a page has at most 1", frame);
  if (!command.has_room(contexts, "device.max_uar", device.params.max_uar)) return;
  UserContext& context = contexts.add();
  context.uar_page = page;
  command.respond(abi::RespHandle{.handle = context.handle});
}

void create_pd(Device& device, Command& command) {
  const std::uint32_t context = command.request<abi::CmdHandle>().handle;
  find_context(device, command, context);
  if (!command.has_room(device.objects.pds, "device.max_pd", device.params.max_pd)) return;
  ProtectionDomain& pd = device.objects.pds.add();
  pd.context = context;
  command.respond(abi::RespHandle{.handle = pd.handle});
}

void create_mr(Device& device, Command& command) {
  auto request = command.request<abi::CmdCreateMr>();
  const std::uint32_t page_shift = page_shift_of(request.flags);
  if (page_shift != abi::kPageShift) request.flags = 0;
  const ProtectionDomain* pd = command.find(device.objects.pds, "pd_handle", request.pd_handle);
  if (!command.in_range("flags", request.flags, 0, abi::kMrFlagFastRegister)) return;
  const auto kind = static_cast<MemoryRegion::Kind>(request.flags);
  if (kind == MemoryRegion::Kind::user) {
    check_user_region(command, request, page_shift);
  } else {
    // Both name raw bus addresses.
    command.require(pd->context == kKernelContext, "flags is {}; it must be 0 in a user's PD",
                    request.flags);
  }
  if (kind == MemoryRegion::Kind::dma) {
    command.require((request.access_flags & kRemoteAccess) == 0,
                    "access_flags is {:#x}; a DMA region allows at most 0x1", request.access_flags);
  }
  if (kind == MemoryRegion::Kind::fast)
    command.in_range("nchunks", request.nchunks, 1, abi::kMaxFastRegPages);
  if (!command.has_room(device.objects.mrs, "device.max_mr", device.params.max_mr)) return;

  MemoryRegion& region = device.objects.mrs.add();
  const std::uint64_t serial = ++device.regions_created;
  region.kind = kind;
  region.pd = pd->handle;
  region.access = request.access_flags;
  // A new tag keeps a stale key from opening the next region with that handle.
  region.key = region.handle << 8 | static_cast<std::uint8_t>(serial);
  switch (kind) {
    case MemoryRegion::Kind::user:
      region.start = request.start;
      region.length = request.length;
      region.directory = request.pdir_dma;
      region.serial = serial;
      region.page_shift = page_shift;
      break;
    case MemoryRegion::Kind::dma: region.length = ~std::uint64_t{0}; break;
    case MemoryRegion::Kind::fast:
      region.valid = false;
      region.capacity = request.nchunks;
      break;
  }
  command.respond(
      abi::RespCreateMr{.mr_handle = region.handle, .lkey = region.key, .rkey = region.key});
}

}  // namespace pvrdma::handlers
