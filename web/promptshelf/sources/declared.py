"""The servers that the operator's files declare right now."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from promptshelf.sources.config.reader import ConfigError, read_configs
from promptshelf.sources.config.usual_places import usual_config_files
from promptshelf.sources.environment import inherited_variables
from promptshelf.sources.library.location import STARTER_LIBRARY, NamedFolder, folder_specs
from promptshelf.sources.spec import ServerSpec


class Sources:
    def __init__(
        self, configs: Sequence[Path], folders: Sequence[Path], *, is_local: bool = True
    ) -> None:
        """Raises ConfigError, since at start-up there is no last good config to keep."""
        self.is_starter = not configs and not folders
        self._configs = configs
        self._is_local = is_local
        options = dict.fromkeys([STARTER_LIBRARY] if self.is_starter else folders)
        self._folders = [NamedFolder.parse(option) for option in options]
        self._earlier_names: Mapping[Path, str] = {}
        for each in self._folders:
            if not each.library.folder.is_dir():
                raise ConfigError(f"{each.library.as_given} is not a folder.")
        self._fingerprint = self._stat()
        self.specs = self._read()
        self.error: str | None = None

    def keep_folder_names(self, earlier: Mapping[Path, str]) -> None:
        self._earlier_names = earlier
        self.specs = self._read()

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
        inherited = inherited_variables(everything=self._is_local)
        specs = [
            replace(spec, inherited=inherited, inherits_all=self._is_local)
            if spec.command
            else spec
            for spec in read_configs(self._configs)
        ]
        taken = {spec.name for spec in specs}
        given = Counter(each.name for each in self._folders if each.name)
        if clash := next((name for name in given if given[name] > 1 or name in taken), None):
            raise ConfigError(f"Two servers are called {clash}; give one of them another name.")
        return specs + folder_specs(self._folders, taken, self._earlier_names)

    def _stat(self) -> list[tuple[int, int] | None]:
        return [_size_and_time(path) for path in self._configs]


def _size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns
