"""Keeps the process small, and the garbage collector out of its way."""

import ctypes
import gc
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def before_loading() -> None:
    gc.disable()  # a fifth of the time to import goes on finding that nothing is garbage
    # glibc would give each thread a heap of its own, though only one runs Python at a time.
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def after_loading() -> None:
    gc.collect()
    gc.freeze()  # what is loaded by now stays, so collections need not walk it
    gc.set_threshold(10_000)
    gc.enable()


def release_freed_memory() -> None:
    """What tantivy's threads free would otherwise triple the footprint of the index."""
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def release_garbage() -> None:
    """Replies sit in reference cycles, which Python would leave for a long time."""
    gc.collect()
    release_freed_memory()
