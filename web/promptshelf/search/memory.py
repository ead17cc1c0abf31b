"""Hands freed memory back to the system."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """glibc keeps what tantivy's threads free, which can triple the footprint of the index."""
    if _trim:
        _trim(0)
