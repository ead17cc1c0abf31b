"""Prompt folders as entries in the list of servers."""

import os
from pathlib import Path

from promptshelf.sources.spec import ServerSpec

STARTER_LIBRARY = Path(__file__).parent / "starter"


def folder_spec(path: Path) -> ServerSpec:
    folder = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - these never raise
    return ServerSpec(
        name=folder.name or str(folder), transport="folder", origin=str(folder), folder=folder
    )
