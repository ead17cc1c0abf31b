"""The servers that the operator's files declare right now."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from promptshelf.sources.config.reader import ConfigError, read_configs
from promptshelf.sources.config.usual_places import usual_config_files
from promptshelf.sources.library.location import STARTER_LIBRARY, folder_spec
from promptshelf.sources.spec import ServerSpec


class Sources:
    def __init__(self, configs: Sequence[Path], folders: Sequence[Path]) -> None:
        """Raises ConfigError, since at start-up there is no last good config to keep."""
        self.is_starter = not configs and not folders
        self._configs = configs
        self._folders = [STARTER_LIBRARY] if self.is_starter else folders
        for folder in self._folders:
            if not folder.is_dir():
                raise ConfigError(f"{folder} is not a folder.")
        self._fingerprint = self._stat()
        self.specs = self._read()
        self.error: str | None = None

    @cached_property
    def unused_configs(self) -> list[Path]:
        """Those in the usual places, to suggest when none was named."""
        return [] if self._configs else usual_config_files()

    def reload(self) -> None:
        # Polled, because file events are missed on network mounts and behind symbolic links.
        fingerprint = self._stat()
        if fingerprint == self._fingerprint:
            return
        self._fingerprint = fingerprint
        try:
            self.specs, self.error = self._read(), None
        except ConfigError as error:
            self.error = str(error)

    def _read(self) -> list[ServerSpec]:
        specs = {spec.name: spec for spec in read_configs(self._configs)}
        for folder in dict.fromkeys(folder.resolve() for folder in self._folders):
            spec = folder_spec(folder)
            if spec.name in specs:
                name = next(free for n in count(2) if (free := f"{spec.name}-{n}") not in specs)
                warning = f"Another server is called {spec.name}, so this folder is {name}."
                spec = replace(spec, name=name, warnings=(*spec.warnings, warning))
            specs[spec.name] = spec
        return list(specs.values())

    def _stat(self) -> list[tuple[int, int] | None]:
        return [_size_and_time(path) for path in self._configs]


def _size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns
