"""Locks across processes. They are the operating system's, so a killed process cannot keep one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bikeseg_pipeline.progress import log


@contextmanager
def holding(lock_file: Path, what: str, wait_seconds: float = -1) -> Iterator[None]:
    """Hold a lock, and say so if that takes a wait. -1 waits for as long as the holder works."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for %s, which another run or query is using", what)
        with FileLock(_queue_of(lock_file), timeout=wait_seconds):
            lock.acquire(timeout=wait_seconds)
    try:
        yield
    finally:
        lock.release()


def is_held(lock_file: Path) -> bool:
    try:
        with FileLock(lock_file, timeout=0):
            return False
    except Timeout:
        return True


def is_awaited(lock_file: Path) -> bool:
    """Whether another process waits in `holding` for this lock."""
    return is_held(_queue_of(lock_file))


def _queue_of(lock_file: Path) -> Path:
    return lock_file.with_suffix(".queue.lock")
