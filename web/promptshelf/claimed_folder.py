"""Gives a process a folder of its own, since replicas on one machine cannot share a cache."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def claimed_folder(parent: Path, purpose: str) -> Iterator[Path]:
    """The first one for this purpose that no other process holds. A crash releases it too."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (parent / ".gitignore").write_text("*\n")
    key = hashlib.sha256(purpose.encode()).hexdigest()[:16]
    for number in count():
        lock = FileLock(parent / f"{key}-{number}.lock", thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            break
    try:
        yield parent.resolve() / f"{key}-{number}"
    finally:
        lock.release()
