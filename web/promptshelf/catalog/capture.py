"""Gets a prompt's text, which `prompts/list` does not give, by rendering it with placeholders."""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from promptshelf.catalog.messages import transcript
from promptshelf.catalog.schedule import HOUR
from promptshelf.jsontypes import Json
from promptshelf.store.tables import CaptureState, Prompt
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.errors import (
    Disconnected,
    HttpError,
    NeedsAuth,
    TimedOut,
    Unreachable,
    UpstreamError,
)
from promptshelf.upstream.replies import Rendered
from promptshelf.upstream.transport.http_errors import UNAVAILABLE_STATUSES

CALLS_AT_ONCE = 4
MAX_TEXT_LENGTH = 2 * 1024 * 1024
_CLOCK = re.compile(r"\d:\d\d:\d\d|\d{10}")


@dataclass(frozen=True)
class Subject:
    """A prompt to capture, as it stood when that was decided."""

    id: str
    name: str
    arguments: dict[str, str]
    digest: str = ""
    version: int = 0
    text: str | None = None
    outcome: tuple[str, str | None] = (CaptureState.UNTRIED, None)  # last time's state and error

    @classmethod
    def of(cls, prompt: Prompt, text: str | None, descriptor: Json | None = None) -> "Subject":
        placeholders = placeholders_for(descriptor or prompt.descriptor)
        arguments = placeholders
        if (example := prompt.capture_arguments) is not None:
            arguments = {name: example[name] for name in placeholders if name in example}
        outcome = prompt.capture_state, prompt.capture_error
        return cls(prompt.id, prompt.name, arguments, prompt.digest, prompt.version, text, outcome)


@dataclass(frozen=True)
class Capture:
    subject: Subject
    state: CaptureState
    text: str | None = None
    error: str | None = None

    @property
    def is_change(self) -> bool:
        return self.state == CaptureState.CAPTURED and self.subject.text not in (None, self.text)

    @property
    def is_news(self) -> bool:
        """Whether there is anything to write."""
        is_first_text = self.subject.text is None and self.text is not None
        return self.is_change or is_first_text or (self.state, self.error) != self.subject.outcome


def placeholders_for(descriptor: Json) -> dict[str, str]:
    return {argument["name"]: f"{{{{{argument['name']}}}}}" for argument in descriptor["arguments"]}


def is_captured(prompt: Prompt, mode: str) -> bool:
    return not prompt.capture_off and (mode == "all" or (mode == "used" and prompt.capture_wanted))


class Capturer:
    def __init__(self, connection: Connection, *, is_static: bool) -> None:
        self._connection = connection
        self._is_static = is_static
        self._crashes: dict[str, list[float]] = {}  # when the server hung or died on each prompt
        self._not_before = 0.0

    async def capture(self, subjects: list[Subject]) -> tuple[list[Capture], set[str]]:
        """The captures, and the ids to try again because the server was not up to it."""
        subjects = [subject for subject in subjects if not self._is_given_up(subject)]
        suspects = iter([subject for subject in subjects if subject.id in self._crashes])
        others = iter([subject for subject in subjects if subject.id not in self._crashes])
        captures: list[Capture] = []

        async def work(waiting: Iterator[Subject]) -> None:
            while self._may_call() and (subject := next(waiting, None)):
                if capture := await self._capture(subject):
                    captures.append(capture)

        await asyncio.gather(*(work(others) for _ in range(CALLS_AT_ONCE)))
        await work(suspects)  # one at a time, to tell the culprit from those beside it
        settled = {each.subject.id for each in captures} - self._crashes.keys()
        return captures, {subject.id for subject in subjects} - settled

    def forgive(self) -> None:
        self._crashes.clear()
        self._not_before = 0

    def _may_call(self) -> bool:
        return self._connection.is_open and time.monotonic() >= self._not_before

    def _is_given_up(self, subject: Subject) -> bool:
        # A reconnection recaptures, so a prompt that kills its server would do so for ever.
        crashes = self._crashes.get(subject.id, [])
        return len(crashes) > 1 and time.monotonic() - crashes[-1] < HOUR

    async def _capture(self, subject: Subject) -> Capture | None:
        earlier = self._crashes.pop(subject.id, [])
        try:
            text = await self._render(subject)
            if self._is_static or subject.text in (None, text) or await self._holds(subject, text):
                return Capture(subject, CaptureState.CAPTURED, text)
            return Capture(subject, CaptureState.DYNAMIC, text)
        except UpstreamError as error:
            if _is_about_the_server(error):
                self._not_before = time.monotonic() + min(error.retry_after or 0.1, HOUR)
                return None
            if isinstance(error, Disconnected | TimedOut):
                self._crashes[subject.id] = [*earlier[-1:], time.monotonic()]
            return Capture(subject, CaptureState.FAILED, error=str(error))

    async def _holds(self, subject: Subject, text: str) -> bool:
        """Whether an identical call gives this new text again."""
        if await self._render(subject) != text:
            return False
        if _CLOCK.search(text) and _without_digits(text) == _without_digits(subject.text or ""):
            await asyncio.sleep(1.1)  # a clock looks steady until its next second
            return await self._render(subject) == text
        return True

    async def _render(self, subject: Subject) -> str:
        reply = await self._connection.get_prompt(
            subject.name, subject.arguments, interactive=False
        )
        assert isinstance(reply, Rendered)
        text = transcript(reply.messages)
        if len(text) > MAX_TEXT_LENGTH:
            raise UpstreamError(f"Its text is over the limit of {MAX_TEXT_LENGTH:,} characters.")
        return text


def _is_about_the_server(error: UpstreamError) -> bool:
    if isinstance(error, HttpError):
        return error.status in UNAVAILABLE_STATUSES
    return isinstance(error, Unreachable | NeedsAuth)


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "", text)
