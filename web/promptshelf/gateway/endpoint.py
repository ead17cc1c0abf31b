"""The gateway's routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import Route

from promptshelf.visit import Core


class Gateway:
    def __init__(self, core: Core) -> None:
        self.routes: list[Route] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield
