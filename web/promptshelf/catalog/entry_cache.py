"""Prompts that were looked up lately, so that showing one again needs no query."""

import threading
from collections.abc import Mapping

from cachetools import LRUCache

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.server import Server

_SIZE = 256


class EntryCache:
    def __init__(self) -> None:
        self._entries: LRUCache[str, Entry] = LRUCache(_SIZE)
        self._lock = threading.Lock()

    def get(self, key: str, servers: Mapping[str, Server]) -> Entry | None:
        """Any change to a prompt replaces its Server object, and that makes the entry stale."""
        with self._lock:
            entry = self._entries.get(key)
        return entry if entry and entry.server is servers[entry.server.id] else None

    def put(self, key: str, entry: Entry) -> None:
        with self._lock:
            self._entries[key] = entry
