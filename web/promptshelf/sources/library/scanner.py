"""Keeps a library's scan current, by reading just the saved files whenever that is enough."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path

from promptshelf.sources.library.file_cache import FileCache
from promptshelf.sources.library.listed_file import ListedFile
from promptshelf.sources.library.saved_files import SavedFiles
from promptshelf.sources.library.scan import Scan, scan_library
from promptshelf.sources.library.watch import Inputs
from promptshelf.sources.spec import Library

# The system drops events when there are many, and reports none for some network folders.
_MOST_SAVED = 100
_LONGEST_TRUST_SECONDS = 600


class Scanner:
    def __init__(self, library: Library, cache_file: Path | None = None) -> None:
        self.library = library
        self.scan = Scan(FileCache(cache_file))
        self.inputs = Inputs()
        self._saved_files: SavedFiles | None = None
        self._saved: set[Path] | None = None  # None when anything may have changed
        self._scanned_at = 0.0
        self._scanning, self._noting = threading.Lock(), threading.Lock()

    def note(self, saved: Iterable[Path] | None) -> None:
        """What the watcher saw. This does not block, unlike the rest."""
        with self._noting:
            if saved is None:
                self._saved = None
            elif self._saved is not None:
                self._saved.update(saved)

    def changes(self, *, saved_are_enough: bool) -> tuple[Scan, list[ListedFile] | None]:
        """The scan, and the only files that differ since the last call, if that is known."""
        with self._scanning:
            with self._noting:
                saved, self._saved = self._saved, set()
            try:
                listed = self._take_in(saved) if saved_are_enough and saved is not None else None
                return self._scan_all() if listed is None else self.scan, listed
            except BaseException:
                self.note(None)
                raise

    def rescan(self) -> Scan:
        """For anyone but the caller of `changes`."""
        with self._scanning:
            self.note(None)
            return self._scan_all()

    def close(self) -> None:
        self.scan.cache.close()

    def _take_in(self, saved: set[Path]) -> list[ListedFile] | None:
        is_recent = time.monotonic() - self._scanned_at < _LONGEST_TRUST_SECONDS
        if not (self._saved_files and is_recent and len(saved) <= _MOST_SAVED):
            return None
        listed = list(map(self._saved_files.take_in, sorted(saved)))
        self.scan.cache.save()
        return list(filter(None, listed)) if all(listed) else None

    def _scan_all(self) -> Scan:
        self.scan = scan = scan_library(self.library, self.scan)
        self.inputs, self._saved_files = Inputs.of(scan), SavedFiles(self.library, scan)
        self._scanned_at = time.monotonic()
        return scan
