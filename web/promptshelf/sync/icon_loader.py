"""Loads and stores a listing's icons, so that a page never loads anything from a server."""

import asyncio
import hashlib
from dataclasses import dataclass
from itertools import chain

from promptshelf.jsontypes import Json
from promptshelf.sources.secrets import redact
from promptshelf.sources.spec import ServerSpec
from promptshelf.store.database import Database
from promptshelf.store.tables import IconRow
from promptshelf.upstream.errors import UpstreamError
from promptshelf.upstream.icon_download import candidates, load_icon

_SECONDS_FOR_DOWNLOADS = 10


@dataclass(frozen=True)
class IconIds:
    icon_id: str | None = None
    dark_icon_id: str | None = None  # only when it differs


NO_ICONS = IconIds()


class IconLoader:
    """Loads the icons of one listing, each source once."""

    def __init__(self, server_id: str, spec: ServerSpec, problems: dict[str, str]) -> None:
        """`problems` is kept up to date: a warning for each owner that has no usable icon."""
        self._server_id = server_id
        self._spec = spec
        self._problems = problems
        self._loaded: dict[str, IconRow] = {}
        self._failures: dict[str, str] = {}
        self._deadline = asyncio.get_running_loop().time() + _SECONDS_FOR_DOWNLOADS

    async def choose(self, owner_id: str, owner_name: str, icons: list[Json]) -> IconIds:
        self._problems.pop(owner_id, None)
        if not icons:
            return NO_ICONS
        sources = candidates(icons, "light"), candidates(icons, "dark")
        light, dark = [await self._first_usable(each) for each in sources]
        if not (light or dark):
            cause = next((self._failures[each] for each in chain(*sources)), "Its type is unknown.")
            warning = f"The icon of {owner_name[:80]!r} is not shown. {cause}"
            self._problems[owner_id] = redact(warning, self._spec)
        return IconIds(light or dark, dark if light and dark != light else None)

    def save(self, db: Database) -> None:
        if icons := [icon.model_dump() for icon in self._loaded.values()]:
            with db.write() as session:
                session.execute(db.insert(IconRow).on_conflict_do_nothing(), icons)

    async def _first_usable(self, sources: list[str]) -> str | None:
        for source in sources:
            if source not in self._loaded and source not in self._failures:
                await self._load(source)
            if icon := self._loaded.get(source):
                return icon.id
        return None

    async def _load(self, source: str) -> None:
        await asyncio.sleep(0)  # thousands of data: URIs would never yield by themselves
        try:
            async with asyncio.timeout_at(None if source.startswith("data:") else self._deadline):
                icon = await load_icon(source, self._spec.url)
        except (UpstreamError, TimeoutError) as error:
            self._failures[source] = str(error) or "It took too long to load."
            return
        id = hashlib.sha256(icon.data).hexdigest()[:20]
        self._loaded[source] = IconRow(server_id=self._server_id, id=id, **vars(icon))
