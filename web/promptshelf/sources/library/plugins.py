"""Recognises plugins, extensions and marketplaces by their manifests."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptshelf.origin import Kind
from promptshelf.sources.documents import MB, DocumentError, parse_json, read_text
from promptshelf.sources.library.dialects import DIALECTS
from promptshelf.sources.library.dialects.dialect import Dialect

MARKETPLACES = (".claude-plugin/marketplace.json", ".github/plugin/marketplace.json")
_MANIFEST_LIMIT = 2 * MB
_MOST_KEYWORDS = 8
_CLAUDE_CODE = DIALECTS["claude-code"]


@dataclass(frozen=True)
class Plugin:
    name: str
    author: str
    keywords: tuple[str, ...]
    # By folder or file. One folder can serve several clients, as `commands/` often does.
    places: Mapping[Path, list[tuple[Dialect, Kind]]] = field(hash=False)


class Plugins:
    def __init__(self) -> None:
        self.is_marketplace = False
        self.problems: list[tuple[Path, DocumentError]] = []
        self._listed: dict[Path, dict[str, Any]] = {}  # what marketplaces say of each folder

    def at(self, folder: Path, names: set[str]) -> Plugin | None:
        """The plugin whose root this is. Call it for a folder before those inside it."""
        self._read_marketplace(folder, names)
        manifests = {
            dialect: manifest
            for dialect in DIALECTS.values()
            if (manifest := self._first(folder, names, dialect.manifests)) is not None
        }
        if not manifests and (folder in self._listed or _looks_like_a_plugin(folder, names)):
            manifests = {_CLAUDE_CODE: {}}
        if not manifests:
            return None
        about = self._listed.get(folder, {}) | next(iter(manifests.values()))
        places: dict[Path, list[tuple[Dialect, Kind]]] = {}
        for dialect, manifest in manifests.items():
            for usual, kind in dialect.plugin_places.items():
                for path in (usual, *_texts((about | manifest).get(usual))):
                    places.setdefault(_within(folder, path), []).append((dialect, kind))
        places.pop(folder, None)
        keywords = [*_texts(about.get("keywords")), *_texts(about.get("tags"))][:_MOST_KEYWORDS]
        name = next(iter(_texts(about.get("name"))), folder.name)
        author = about.get("author")
        authors = _texts(author.get("name") if isinstance(author, dict) else author)
        return Plugin(
            name, "".join(authors[:1]), (*keywords, *_texts(about.get("category"))[:1]), places
        )

    def _read_marketplace(self, folder: Path, names: set[str]) -> None:
        marketplace = self._first(folder, names, MARKETPLACES) or {}
        listed = marketplace.get("plugins")
        for entry in listed if isinstance(listed, list) else ():
            self.is_marketplace = True
            if isinstance(entry, dict) and isinstance(entry.get("source"), str):
                source = _within(folder, entry["source"])
                # Several entries can share one folder, and then none of them describes it.
                self._listed[source] = {} if source in self._listed else entry

    def _first(
        self, folder: Path, names: set[str], paths: tuple[str, ...]
    ) -> dict[str, Any] | None:
        for path in paths:
            if path.partition("/")[0] in names and os.path.isfile(folder / path):  # noqa: PTH113
                try:
                    document = parse_json(read_text(folder / path, _MANIFEST_LIMIT))
                except DocumentError as error:
                    self.problems.append((folder / path, error))
                    return {}
                return document if isinstance(document, dict) else {}
        return None


def _looks_like_a_plugin(folder: Path, names: set[str]) -> bool:
    """Claude Code needs no manifest."""
    usual = names & _CLAUDE_CODE.plugin_places.keys()
    return (
        bool(usual) if folder.parent.name == "plugins" else "commands" in usual and len(usual) > 1
    )


def _within(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(folder / path.replace("\0", "")))


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item.isprintable() and item.strip()]
