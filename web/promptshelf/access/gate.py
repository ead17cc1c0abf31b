"""Identifies the caller of a request."""

from starlette.requests import HTTPConnection

from promptshelf.access.caller import LOCAL_USER, Caller
from promptshelf.access.guard import is_loopback
from promptshelf.errors import Unidentified
from promptshelf.settings import Settings


class Gate:
    def __init__(self, settings: Settings) -> None:
        self.is_local = is_loopback(settings.host) and not settings.public_url

    async def identify(self, request: HTTPConnection) -> Caller:
        if self.is_local:
            return LOCAL_USER
        raise Unidentified("Sign in, or send an API token as Authorization: Bearer.")
