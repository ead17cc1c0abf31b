"""Tunes the garbage collector and the allocator of a serving process."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Callable

_TRIM_SECONDS = 2


def before_loading() -> None:
    gc.disable()  # importing makes no garbage, yet collecting takes a fifth of its time


def after_loading() -> None:
    gc.freeze()  # what is loaded by now stays, so collections need not walk it
    gc.set_threshold(10_000)
    gc.enable()


def keep_returning_freed_memory() -> None:
    """glibc keeps what an import or an index merge has freed, which can be most of the process."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=_repeat, args=[trim], daemon=True).start()


def _repeat(trim: Callable[[int], int]) -> None:
    while True:
        time.sleep(_TRIM_SECONDS)
        trim(0)
