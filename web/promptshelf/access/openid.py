"""Signing in at an OpenID provider: the authorization code flow, with PKCE."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingStateError
from authlib.integrations.starlette_client import OAuth
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from promptshelf.access.claims import person_from
from promptshelf.access.people import Person
from promptshelf.errors import Unavailable, Unidentified
from promptshelf.jsontypes import Json
from promptshelf.settings import Settings

log = logging.getLogger(__name__)

_SECONDS_TO_ANSWER = 10


class Provider:
    """Its metadata is fetched at the first sign-in, so the app starts while it is down."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._issuer = str(settings.oidc_issuer).rstrip("/")
        secret = settings.oidc_client_secret
        self._client = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.oidc_scopes.split()])),
                "code_challenge_method": "S256",
                "timeout": _SECONDS_TO_ANSWER,
                "verify": httpx2.create_ssl_context(),  # once, as loading it blocks
            },
        )

    async def send_to(self, request: Request, callback_url: str, destination: str) -> Response:
        """The destination is kept with this sign-in's state, as several tabs may each have one."""
        with self._explaining_failures():
            started = await self._client.create_authorization_url(callback_url)
            await self._client.save_authorize_data(
                request, redirect_uri=callback_url, destination=destination, **started
            )
        return RedirectResponse(started["url"], HTTPStatus.FOUND)

    async def destination_of(self, request: Request) -> str | None:
        """Of the sign-in that this request returns from. Ask before `receive_from` ends it."""
        state = request.query_params.get("state")
        started = await self._client.framework.get_state_data(request.session, state)
        return started.get("destination") if started else None

    async def receive_from(self, request: Request) -> Person:
        with self._explaining_failures():
            token = await self._client.authorize_access_token(request)
            if not (claims := token.get("userinfo")):
                raise Unidentified("The provider did not say who you are: it sent no ID token.")
            # Many providers keep groups and names out of the ID token.
            if "userinfo_endpoint" in self._client.server_metadata:
                claims = await self._user_info(token) | claims
        person = person_from(claims, self._settings)
        if person.are_groups_left_out:
            log.warning("The provider left out the groups of someone who has too many.")
        return person

    async def _user_info(self, token: Json) -> Json:
        try:
            return dict(await self._client.userinfo(token=token))
        except httpx2.HTTPStatusError as error:
            # An access token that is made out to an API of its own is not good for UserInfo.
            if error.response.status_code not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise
            return {}

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except MismatchingStateError as error:
            raise Unidentified(
                "This sign-in has expired, or began in another browser; start again."
            ) from error
        except AuthlibBaseError as error:
            # Anyone can put a description into a link to the callback, so the page omits it.
            log.warning("Signing in at the OpenID provider failed: %.300r", str(error))
            raise Unidentified(
                f"Signing in at the provider failed: {error.error!s:.40}."
            ) from error
        except (httpx2.HTTPError, ValueError, RuntimeError) as error:
            # The last two are how Authlib reports a reply that is not JSON, or lacks an endpoint.
            log.warning("The OpenID provider cannot be used: %s", type(error).__name__)
            raise Unavailable(
                f"The sign-in provider at {self._issuer} is not answering as it should; "
                "try again shortly, or sign in with a token."
            ) from error
