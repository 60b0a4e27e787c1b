// A seccomp filter that lists what is allowed, so that a call which a later kernel adds is refused. It is written out
// by hand, since the worker links nothing that a bare machine may lack, and libseccomp's licence rules out a static
// link.

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <vector>

#include "replay/sandbox/confined/confine.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

#if defined(__x86_64__) || defined(__aarch64__)

namespace {

using Filter = std::vector<sock_filter>;
using CallList = std::initializer_list<uint32_t>;

// clang-format off
const CallList plainly_allowed{
    // Files, of which Landlock decides which.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_close, SYS_lseek,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
    SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat,
    SYS_symlinkat, SYS_ftruncate, SYS_fallocate, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_fadvise64, SYS_sendfile,
    SYS_copy_file_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_umask, SYS_close_range,
    // Memory.
    SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk, SYS_msync, SYS_mincore, SYS_mlock, SYS_munlock,
    SYS_membarrier, SYS_memfd_create, SYS_mbind, SYS_get_mempolicy, SYS_set_mempolicy,
    // Threads and children.
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_set_tid_address, SYS_sched_yield, SYS_sched_getaffinity,
    SYS_sched_setaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_max,
    SYS_sched_get_priority_min, SYS_execve, SYS_wait4, SYS_waitid, SYS_exit, SYS_exit_group, SYS_prctl, SYS_kcmp,
    // Signals, time and waiting.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_restart_syscall, SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep,
    SYS_gettimeofday, SYS_times, SYS_setitimer, SYS_getitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_delete,
    SYS_timerfd_create, SYS_timerfd_settime, SYS_eventfd2, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_ppoll,
    SYS_pselect6,
    // Facts about the process and the machine.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid,
    SYS_getresgid, SYS_getgroups, SYS_capget, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_getrusage, SYS_getrlimit,
    SYS_getpriority, SYS_getcpu,
    // The channel to clreplay. NVIDIA's driver also listens on a socket, where nothing can be accepted.
    SYS_sendto, SYS_sendmsg, SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getsockopt, SYS_setsockopt,
    SYS_bind, SYS_listen,
#ifdef __x86_64__
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link,
    SYS_symlink, SYS_creat, SYS_dup2, SYS_pipe, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_alarm, SYS_pause, SYS_time,
    SYS_eventfd, SYS_epoll_create, SYS_epoll_wait, SYS_poll, SYS_select, SYS_getpgrp,
#endif
};

/// Landlock would let these change any file of the user's. Linkers make them on their own output, and mind a failure.
const CallList without_effect{
    SYS_fchmod, SYS_fchmodat, SYS_utimensat,
#ifdef __x86_64__
    SYS_chmod, SYS_utime, SYS_utimes,
#endif
};
// clang-format on

#ifdef __x86_64__
constexpr uint32_t own_architecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#endif

constexpr sock_filter allowed = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
constexpr sock_filter answer(uint32_t error) { return BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error); }
constexpr sock_filter load_word(size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
}

Filter operator+(Filter first, const Filter& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// `body` always ends in an answer.
Filter if_equal(uint32_t value, const Filter& body) {
  return Filter{BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, static_cast<uint8_t>(body.size()))} + body;
}

Filter if_among(const CallList& values, const Filter& body) {
  Filter all;
  for (const uint32_t value : values) all = all + if_equal(value, body);
  return all;
}

/// Its low half, which is all that the kernel reads of the arguments that are tested here.
Filter argument(size_t index, uint32_t mask = UINT32_MAX) {
  return {load_word(offsetof(seccomp_data, args) + index * sizeof(uint64_t)),
          BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask)};
}

Filter call_filter() {
  const Filter allow{allowed};
  const Filter refuse{answer(EPERM)};
  const auto only_if = [&](const Filter& value, const CallList& values) {
    return value + if_among(values, allow) + refuse;
  };
  const auto not_if = [&](const Filter& value, const CallList& values) { return value + if_among(values, refuse); };
  const auto self = static_cast<uint32_t>(getpid());
  constexpr uint32_t namespaces =
      CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
  // Before Linux 6.2, Landlock does not see that this empties a file.
  const auto opening = [&](size_t flags) {
    return not_if(argument(flags, O_ACCMODE | O_TRUNC), {O_TRUNC, O_ACCMODE | O_TRUNC}) + allow;
  };
  // A datagram socket could send to any address without connecting.
  const Filter local_stream =
      argument(0) + if_equal(AF_UNIX, only_if(argument(1, 0xf), {SOCK_STREAM, SOCK_SEQPACKET})) + refuse;
  // By their families: those of file systems change a file through a descriptor that is open for reading alone.
  constexpr uint32_t btrfs_family = 0x94;
  constexpr uint32_t socket_family = 0x89;
  const Filter control =
      not_if(argument(1, 0xff00), {'f' << 8, 'v' << 8, 'X' << 8, btrfs_family << 8, socket_family << 8}) +
      not_if(argument(1), {TIOCSTI, TIOCLINUX}) + allow;
  // Without setsid and setpgid, whatever the worker starts stays in its group, and is killed with it.
  Filter calls =
      if_among(plainly_allowed, allow) + if_among(without_effect, {answer(0)}) + if_equal(SYS_openat, opening(2)) +
      if_equal(SYS_ioctl, control) +
      if_equal(SYS_fcntl, not_if(argument(1), {F_SETOWN, F_SETOWN_EX, F_SETLEASE}) + allow) +
      if_among({SYS_socket, SYS_socketpair}, local_stream) + if_among({SYS_connect, SYS_accept, SYS_accept4}, refuse) +
      if_among({SYS_kill, SYS_tgkill}, only_if(argument(0), {self})) +
      if_equal(SYS_prlimit64, only_if(argument(0), {0})) + if_equal(SYS_clone, only_if(argument(0, namespaces), {0}));
#ifdef __x86_64__
  calls = calls + if_equal(SYS_open, opening(1));
#endif
  // The C library takes this answer for an old kernel, and falls back from clone3 and openat2, whose flags cannot be
  // seen.
  const Filter unknown{answer(ENOSYS)};
  return Filter{load_word(offsetof(seccomp_data, arch)), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0)} +
         unknown + Filter{load_word(offsetof(seccomp_data, nr))} + calls + unknown;
}

}  // namespace

std::string why_no_call_filter() {
  const bool is_there = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, nullptr) != 0 && errno == EFAULT;
  return is_there ? "" : "its kernel or container offers no seccomp";
}

void restrict_system_calls() {
  Filter filter = call_filter();
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  // Older kernels would otherwise slow the processor down, and with it every profile.
  constexpr unsigned flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) != 0)
    throw Error(formatted("the sandbox cannot be set up: seccomp: {}", std::strerror(errno)));
}

#else

std::string why_no_call_filter() { return "clreplay has no seccomp filter for its processor"; }
void restrict_system_calls() { throw Error(why_no_call_filter()); }

#endif

}  // namespace clr
