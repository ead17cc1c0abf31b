"""Icons, which are stored so that a page never loads anything from a server."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass

from promptshelf.catalog.shelf import Shelf
from promptshelf.errors import NotFound
from promptshelf.store.database import Database
from promptshelf.store.tables import Icon
from promptshelf.upstream.errors import UpstreamError
from promptshelf.upstream.icons import candidates, load_icon
from promptshelf.upstream.replies import Json

_SECONDS_FOR_DOWNLOADS = 10


@dataclass(frozen=True)
class IconIds:
    icon_id: str | None = None
    dark_icon_id: str | None = None  # only when it differs


class IconLoader:
    """Loads the icons of one listing, each source once."""

    def __init__(self, server_id: str, server_url: str | None) -> None:
        self._server_id = server_id
        self._server_url = server_url
        self._loaded: dict[str, Icon | None] = {}
        self._deadline = asyncio.get_running_loop().time() + _SECONDS_FOR_DOWNLOADS

    async def choose(self, icons: list[Json]) -> IconIds:
        light = await self._first_usable(candidates(icons, "light"))
        dark = await self._first_usable(candidates(icons, "dark"))
        return IconIds(light or dark, dark if light and dark != light else None)

    def save(self, db: Database) -> None:
        if icons := [icon.model_dump() for icon in self._loaded.values() if icon]:
            with db.write() as session:
                session.execute(db.insert(Icon).on_conflict_do_nothing(), icons)

    async def _first_usable(self, sources: list[str]) -> str | None:
        for source in sources:
            if source not in self._loaded:
                self._loaded[source] = await self._load(source)
            if icon := self._loaded[source]:
                return icon.id
        return None

    async def _load(self, source: str) -> Icon | None:
        with suppress(UpstreamError, TimeoutError):
            async with asyncio.timeout_at(None if source.startswith("data:") else self._deadline):
                icon = await load_icon(source, self._server_url)
            id = hashlib.sha256(icon.data).hexdigest()[:20]
            return Icon(
                server_id=self._server_id, id=id, media_type=icon.media_type, data=icon.data
            )
        return None


def find_icon(shelf: Shelf, server_id: str, icon_id: str) -> Icon:
    server = shelf.server(server_id)
    with shelf.db.read() as session:
        if icon := session.get(Icon, (server.id, icon_id)):
            return icon
    raise NotFound("There is no such icon.")
