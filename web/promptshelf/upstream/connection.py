"""What the rest of Promptshelf uses to talk to one server."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import httpx2

from promptshelf.sources.secrets import redact
from promptshelf.sources.spec import ServerSpec
from promptshelf.upstream import questions, results
from promptshelf.upstream.authorization import Authorization
from promptshelf.upstream.dialer import Dialer
from promptshelf.upstream.errors import (
    Refused,
    SessionExpired,
    TimedOut,
    Unexplained,
    Unreachable,
    UpstreamError,
)
from promptshelf.upstream.link import Link
from promptshelf.upstream.listing import Draft
from promptshelf.upstream.replies import (
    MAX_ROUNDS,
    Completion,
    InputRequired,
    Json,
    Listing,
    Rendered,
)
from promptshelf.upstream.turns import Turns

MAX_MESSAGE_CHARACTERS = 2_000
MAX_LINKS = 8  # to one server; over stdio each is a process
NOT_READY_PAUSE_SECONDS = 0.05

_COMPLETION = ""  # in place of a prompt's name, which is never empty

T = TypeVar("T")


class Connection:
    """Opens when a call needs it. Only `UpstreamError` escapes, with no secret in its message.

    `on_change` means that a new listing is due: the prompts may have changed, or the server has
    gone away or come back. It can be called in bursts.
    """

    def __init__(
        self,
        spec: ServerSpec,
        *,
        timeout: float,
        on_change: Callable[[], None],
        auth: httpx2.Auth | None = None,
    ) -> None:
        self._spec = spec
        self._tokens = auth.recent_tokens if isinstance(auth, Authorization) else ()
        self._on_change = on_change
        self._calls = 0
        self._listings = 0
        self._last_used = time.monotonic()
        self._turns = Turns(timeout)
        new_link = partial(
            Link,
            spec,
            timeout=timeout,
            auth=auth,
            turns=self._turns,
            on_change=on_change,
            on_lost=self._on_upset,
        )
        self._dialer = Dialer(spec, new_link, on_recovery=self._on_upset)

    @property
    def is_open(self) -> bool:
        return self._dialer.is_open

    @property
    def idle_seconds(self) -> float:
        is_asking = any(link.questions.are_open for link in self._dialer.links)
        if self._calls or self._listings or is_asking:
            return 0
        return time.monotonic() - self._last_used

    async def list_prompts(self) -> Listing:
        self._listings += 1
        try:
            with self._redacting():
                return await _explained(partial(self._with_link, self._list, patient=True))
        finally:
            self._listings -= 1

    async def get_prompt(
        self,
        name: str,
        arguments: dict[str, str],
        *,
        state: str | None = None,
        responses: dict[str, Json] | None = None,
        interactive: bool = True,
    ) -> Rendered | InputRequired:
        """Unless `interactive`, nobody typed the arguments, and the outcome may be stored."""
        params: Json = {"name": name, "arguments": arguments}
        get = partial(_get, params=params, state=state, responses=responses, attended=interactive)
        with self._in_use(), self._redacting():
            try:
                if state and (asker := self._link_that_asked(state, name)):
                    with asker.in_use():
                        outcome = _read(await asker.questions.resume(state, responses or {}))
                else:
                    call = partial(self._call, name, get, attended=interactive)
                    outcome = await (call() if interactive else _explained(call))
            except Refused as refusal:
                outcome = results.read_refusal(refusal)
            if isinstance(outcome, InputRequired) and not interactive:
                raise UpstreamError(results.ASKS_FOR_INPUT)
            return outcome

    async def complete(
        self, name: str, argument: str, value: str, context: dict[str, str]
    ) -> Completion:
        """Asks whatever the server declares, because some complete without saying so."""
        params = {
            "ref": {"type": "ref/prompt", "name": name},
            "argument": {"name": argument, "value": value},
            "context": {"arguments": context},
        }
        try:
            with self._in_use():
                complete = partial(_complete, params=params)
                result = await self._call(_COMPLETION, complete, attended=False)
        except UpstreamError:
            return Completion([])
        return results.read_completion(result)

    async def close(self) -> None:
        await self._dialer.close()

    async def end(self) -> None:
        """Close for good: later calls fail, and start nothing."""
        await self._dialer.end()

    async def _call(self, name: str, use: Callable[[Link], Awaitable[T]], *, attended: bool) -> T:
        """For a request during which a legacy server could ask a question."""
        if (await self._link(patient=False)).is_modern:
            return await self._with_link(use)
        async with self._turns.taking(name) if attended else nullcontext():
            link = await self._link(patient=False)
            if self._turns.may_ask(name) and link.questions.would_confuse(attended=attended):
                self._leave(link, name)
            return await self._with_link(use)

    def _leave(self, link: Link, name: str) -> None:
        """Leave the link to its calls. Past the limit, only a prompt that never asks can work."""
        if len(self._dialer.links) < MAX_LINKS:
            link.retire()
        elif self._turns.asks(name):
            raise UpstreamError(
                f"The server has reached the limit of {MAX_LINKS} open questions. "
                "Try again when one has been answered or has expired."
            )

    async def _with_link(self, use: Callable[[Link], Awaitable[T]], *, patient: bool = False) -> T:
        link = await self._link(patient)
        try:
            with link.in_use():
                return await use(link)
        except Unreachable:
            self._on_upset()  # Without a stream to lose, this is the first sign that it is down.
            raise
        except SessionExpired:
            link.retire()
        link = await self._link(patient)
        with link.in_use():
            outcome = await use(link)
        self._on_upset()  # A server that forgot its sessions has probably restarted.
        return outcome

    async def _link(self, patient: bool) -> Link:
        was_open = self.is_open
        link = await self._dialer.link(patient=patient)
        if not was_open:
            self._last_used = time.monotonic()
        return link

    async def _list(self, link: Link) -> Listing:
        draft = Draft(self._spec)
        if link.handshake.has_prompts:
            await draft.read(partial(_page, link))
        elif link.route.transport == "http":
            link.retire()  # Only a new handshake can show that it has gained prompts.
        if link.folder:
            draft.add_folder_notes(link.folder)
        return draft.finish(link.server)

    def _link_that_asked(self, state: str, name: str) -> Link | None:
        links = self._dialer.links
        return next((link for link in links if link.questions.holds(state, name)), None)

    def _on_upset(self) -> None:
        # A listing in flight reports it anyway, and asking for another could loop for ever.
        if not self._listings:
            self._on_change()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            self._last_used = time.monotonic()

    @contextmanager
    def _redacting(self) -> Iterator[None]:
        try:
            yield
        except UpstreamError as error:
            spec = replace(self._spec, expanded=self._spec.expanded.union(self._tokens))
            message = redact(str(error), spec)[:MAX_MESSAGE_CHARACTERS]
            error.args = (message.encode(errors="replace").decode(),)
            raise


async def _explained(attempt: Callable[[], Awaitable[T]]) -> T:
    """A new child has been told nothing personal, so if it dies too, its words can be shown."""
    with suppress(Unexplained):
        return await attempt()
    return await attempt()


async def _page(link: Link, params: Json) -> Json:
    try:
        return await link.request("prompts/list", params)
    except UpstreamError as failure:
        # It may be hung, or no longer the server that we shook hands with: start afresh next time.
        if link.route.transport == "http" or isinstance(failure, TimedOut):
            link.retire()
        raise


async def _get(
    link: Link, params: Json, state: str | None, responses: dict[str, Json] | None, attended: bool
) -> Rendered | InputRequired:
    if link.is_modern:
        return await _get_modern(link, params, state, responses, attended)
    if state is not None:
        raise UpstreamError(questions.EXPIRED)
    # Here responses can only answer a request to visit a URL, which has no state.
    if any(response.get("action") != "accept" for response in (responses or {}).values()):
        raise UpstreamError("The prompt cannot go on without the visit that was declined.")
    send = partial(link.send, "prompts/get", params, personal=attended)
    return _read(await link.questions.start(params["name"], send, interactive=attended))


async def _get_modern(
    link: Link, params: Json, state: str | None, responses: dict[str, Json] | None, attended: bool
) -> Rendered | InputRequired:
    for attempt in range(MAX_ROUNDS + 1):
        round_fields = {"requestState": state, "inputResponses": responses or None}
        given = {key: value for key, value in round_fields.items() if value is not None}
        result = await link.request("prompts/get", params | given, personal=attended)
        outcome = results.read_prompt(result)
        if isinstance(outcome, Rendered) or outcome.requests:
            return outcome
        # State without a question means "not ready, ask again".
        state, responses = outcome.state, None
        await asyncio.sleep(NOT_READY_PAUSE_SECONDS * attempt)
    raise UpstreamError(results.TOO_MANY_ROUNDS)


async def _complete(link: Link, params: Json) -> Json:
    if link.is_modern:
        return await link.request("completion/complete", params, personal=True)
    send = partial(link.send, "completion/complete", params, personal=True)
    result = await link.questions.start(_COMPLETION, send, interactive=False)
    assert not isinstance(result, InputRequired)
    return result


def _read(step: Json | InputRequired) -> Rendered | InputRequired:
    return step if isinstance(step, InputRequired) else results.read_prompt(step)
