"""How the child process confines itself, before it starts a thread or reads any code."""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import termios
from pathlib import Path
from typing import Any

PR_SET_PDEATHSIG = 1
CLONE_THREAD = 0x10000
# Anything else fails: sockets, new processes, signals, links, folders and changes of mode among them.
SYSTEM_CALLS = """read write readv writev pread64 pwrite64 lseek close open openat fstat newfstatat stat lstat statx
    getdents64 readlink readlinkat access faccessat faccessat2 getcwd mmap munmap mremap mprotect madvise brk futex
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall clock_gettime clock_getres clock_nanosleep
    nanosleep gettimeofday time getrandom getpid gettid getuid geteuid getgid getegid exit exit_group sched_yield
    sched_getaffinity set_robust_list rseq membarrier uname sysinfo getrusage times dup dup2 dup3 poll ppoll select
    pselect6 unlink unlinkat rename renameat ftruncate fsync fdatasync"""


def lock_down(settings: dict[str, Any]) -> None:
    import pyseccomp
    from py_landlock import AccessFs, Landlock

    os.environ.clear()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MALLOC_ARENA_MAX="1", JOBLIB_MULTIPROCESSING="0")
    os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", **settings["processor"])
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    limits = {resource.RLIMIT_AS: settings["memory"], resource.RLIMIT_FSIZE: settings["disk"]}
    limits |= {resource.RLIMIT_NOFILE: 32, resource.RLIMIT_CORE: 0}
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))

    files = Landlock().allow_read(".", *(path for path in settings["readable"] if Path(path).is_dir()))
    writing = AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE
    files.add_path_rule(".", access=writing).add_path_rule("/dev/urandom", access=AccessFs.READ_FILE).apply()

    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS.split():
        calls.add_rule(pyseccomp.ALLOW, name)
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        calls.add_rule(pyseccomp.ALLOW, "fcntl", pyseccomp.Arg(1, pyseccomp.EQ, command))
    calls.add_rule(pyseccomp.ALLOW, "ioctl", pyseccomp.Arg(1, pyseccomp.EQ, termios.FIOCLEX))
    calls.add_rule(pyseccomp.ALLOW, "prlimit64", pyseccomp.Arg(2, pyseccomp.EQ, 0))
    calls.add_rule(pyseccomp.ALLOW, "clone", pyseccomp.Arg(0, pyseccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    # A filter cannot read the flags of clone3. This answer makes the C library use clone.
    calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")
    calls.load()
