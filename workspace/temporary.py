"""Folders for unsaved work, which go when their process does: at once on SIGTERM, or at the next start after a kill."""

import os
import shutil
import signal
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

PREFIX = "tabletrace-unsaved-"
LOCK = "in-use.lock"
WORK = "work"
_owners: dict[Path, int] = {}
"""The process that made each folder. A forked child inherits this, and must leave its parent's folders alone."""


class TemporaryFolder:
    """Its lock is what shows that it is in use: the system frees a lock however the process ends."""

    def __init__(self) -> None:
        _catch_sigterm()
        root = Path(tempfile.mkdtemp(prefix=PREFIX))
        _owners[root], lock = os.getpid(), _lock_of(root)
        self.remove = weakref.finalize(self, _remove, root, lock)
        # Where the file system has no locks, a sweep cannot take one either.
        with suppress(OSError):
            lock.acquire()
        # Made last, because a sweep passes over a folder without it.
        self.path = root / WORK
        self.path.mkdir()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def sweep() -> None:
    """Remove what this user's killed processes left."""
    with suppress(OSError):
        for root in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
            with suppress(OSError):
                if root not in _owners and _is_ours(root):
                    with _lock_of(root):
                        pass
                    _erase(root)


def remove_all() -> None:
    """For a process that is about to end with no chance to close its conversations."""
    for root, owner in list(_owners.items()):
        if owner == os.getpid():
            _erase(root)


def _lock_of(root: Path) -> BaseFileLock:
    return FileLock(root / LOCK, blocking=False, thread_local=False, fallback_to_soft=False, preserve_lock_file=True)


def _is_ours(root: Path) -> bool:
    if root.is_symlink() or (hasattr(os, "geteuid") and root.stat().st_uid != os.geteuid()):
        return False
    return {entry.name for entry in root.iterdir()} == {LOCK, WORK}


def _remove(root: Path, lock: BaseFileLock) -> None:
    if _owners.get(root) == os.getpid():
        lock.release()
        _erase(root)
        del _owners[root]


def _erase(root: Path) -> None:
    # Another thread may still be writing. The lock file goes last, so that a sweep can finish what is cut short.
    for _ in range(3):
        shutil.rmtree(root / WORK, ignore_errors=True)
        if not (root / WORK).exists():
            shutil.rmtree(root, ignore_errors=True)
            return


def _catch_sigterm() -> None:
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)


def _terminate(number: int, _: object) -> None:
    remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    # A container's first process outlives that.
    os._exit(128 + number)
