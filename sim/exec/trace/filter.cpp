#include "sim/exec/trace/filter.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <memory>
#include <sstream>
#include <system_error>

#include "posix/descriptor.h"

namespace pvrdma::exec {
namespace {

constexpr const char* kHarmlessCalls =
    // Memory.
    "get_mempolicy mbind membarrier memfd_create migrate_pages mincore mlock mlock2 mlockall "
    "move_pages mprotect mseal msync munlock munlockall pkey_alloc pkey_free pkey_mprotect "
    "process_vm_readv process_vm_writev set_mempolicy shmat shmctl shmdt shmget semctl semget "
    // Descriptors.
    "close close_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl eventfd eventfd2 "
    "inotify_add_watch inotify_init inotify_init1 inotify_rm_watch pidfd_open pipe pipe2 shutdown "
    "socketpair "
    // Files.
    "chdir chmod chown copy_file_range creat fadvise64 fallocate fchdir fchmod fchmodat fchmodat2 "
    "fchown fchownat fdatasync fgetxattr flistxattr fremovexattr fsetxattr fstatfs fsync ftruncate "
    "futimesat getcwd getdents getdents64 getxattr lchown lgetxattr link linkat listxattr "
    "llistxattr lremovexattr lseek lsetxattr mkdir mkdirat mknod mknodat pread64 preadv pwrite64 "
    "pwritev readahead readlink readlinkat removexattr rename renameat renameat2 rmdir setxattr "
    "statfs symlink symlinkat sync sync_file_range syncfs truncate umask unlink unlinkat utime "
    "utimensat utimes "
    // The process and its signal handlers.
    "arch_prctl capget capset execve execveat exit_group fork get_robust_list getegid geteuid "
    "getgid getgroups getpgid getpgrp getpid getppid getpriority getresgid getresuid getrlimit "
    "getsid gettid getuid ioprio_get ioprio_set prlimit64 rt_sigaction rt_sigpending "
    "rt_sigprocmask rt_sigreturn sched_get_priority_max sched_get_priority_min sched_getattr "
    "sched_getparam sched_getscheduler set_robust_list set_tid_address setfsgid setfsuid setgid "
    "setgroups setpgid setregid setresgid setresuid setreuid setrlimit setsid setuid sigaltstack "
    "uname vfork";

void check_seccomp(int result) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), "seccomp");
}

}  // namespace

void trap_calls() {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_TRACE(0)),
                                                                 seccomp_release);
  check_seccomp(filter ? 0 : -ENOSYS);
  check_seccomp(seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
  // Linux would otherwise slow the programs down, to guard against speculation.
  seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_SSB, 1);
  const auto allow_if = [&filter](int call, const scmp_arg_cmp& condition) {
    check_seccomp(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 1, &condition));
  };
  std::istringstream names(kHarmlessCalls);
  for (std::string name; names >> name;) {
    // One that the library does not know yet is refused like any other.
    if (const int call = seccomp_syscall_resolve_name(name.c_str()); call >= 0)
      check_seccomp(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 0, nullptr));
  }
  allow_if(SCMP_SYS(mmap), {3, SCMP_CMP_MASKED_EQ, MAP_SHARED | MAP_FIXED, 0});
  for (const scmp_datum_t command : {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC})
    allow_if(SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, command, 0});

  posix::checked(prctl(PR_SET_TSC, PR_TSC_SIGSEGV), "trapping rdtsc");
  check_seccomp(seccomp_load(filter.get()));
}

std::string name_of_call(long number) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(number)), std::free);
  return name ? name.get() : "number " + std::to_string(number);
}

}  // namespace pvrdma::exec
