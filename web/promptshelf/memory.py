"""Hands freed memory back to the system, which glibc is slow to do."""

import ctypes
import gc
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """glibc would give each thread a heap of its own, though only one runs Python at a time."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """What tantivy's threads free would otherwise triple the footprint of the index."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def release_garbage() -> None:
    """Replies sit in reference cycles, which Python would leave for a long time."""
    gc.collect()
    release_freed_memory()
