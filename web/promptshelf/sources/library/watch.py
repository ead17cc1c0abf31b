"""Notices saves in a folder, even if the folder itself is removed or replaced."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from watchfiles import Change, awatch

_GROUPING_MS = 200
_FOLDER_CHECK_MS = 250


async def watch_folder(
    folder: Path, matters: Callable[[Path, Path], bool], on_change: Callable[[], None]
) -> None:
    """Runs until cancelled. `matters` is given the resolved folder and the changed path."""
    while True:
        identity = _identity(folder)
        if identity is None:
            await anyio.sleep(_FOLDER_CHECK_MS / 1000)
        else:
            with suppress(FileNotFoundError):
                await _watch_while_it_lasts(folder, identity, matters, on_change)
        if identity or _identity(folder):
            on_change()


async def _watch_while_it_lasts(
    folder: Path,
    identity: tuple[Path, int],
    matters: Callable[[Path, Path], bool],
    on_change: Callable[[], None],
) -> None:
    root = identity[0]
    async for changes in awatch(
        root,
        watch_filter=lambda _, path: Path(path) == root or matters(root, Path(path)),
        debounce=_GROUPING_MS,
        rust_timeout=_FOLDER_CHECK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if (Change.deleted, str(root)) in changes or _identity(folder) != identity:
            return
        if changes:
            on_change()


def _identity(folder: Path) -> tuple[Path, int] | None:
    try:
        return Path(os.path.realpath(folder)), folder.stat().st_ino
    except OSError:
        return None
