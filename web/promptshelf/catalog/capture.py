"""Gets a prompt's text, which `prompts/list` does not give, by rendering it with placeholders."""

import asyncio
import re
import time
from dataclasses import dataclass

from promptshelf.catalog.messages import transcript
from promptshelf.store.tables import CaptureState, Prompt
from promptshelf.upstream.connection import Connection
from promptshelf.upstream.errors import Refused, UpstreamError
from promptshelf.upstream.replies import Json, Rendered

CALLS_AT_ONCE = 4
MAX_TEXT_LENGTH = 2 * 1024 * 1024
_REST_AFTER_CRASH = 60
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


class Capturer:
    def __init__(self, connection: Connection, *, is_static: bool) -> None:
        self._connection = connection
        self._is_static = is_static
        self._crashed_at: dict[str, float] = {}

    async def capture(self, subjects: list[Subject]) -> list[Capture]:
        """Leaves out whatever it did not get to because the server went away."""
        waiting = (subject for subject in subjects if not self._is_resting(subject))
        captures: list[Capture] = []

        async def work() -> None:
            while self._connection.is_open and (subject := next(waiting, None)):
                captures.append(await self._capture(subject))

        await asyncio.gather(*(work() for _ in range(CALLS_AT_ONCE)))
        return captures

    def forget_crashes(self) -> None:
        self._crashed_at.clear()

    def _is_resting(self, subject: Subject) -> bool:
        # A reconnection recaptures, so a prompt that kills its server would do so for ever.
        crashed_at = self._crashed_at.get(subject.id)
        return crashed_at is not None and time.monotonic() - crashed_at < _REST_AFTER_CRASH

    async def _capture(self, subject: Subject) -> Capture:
        try:
            text = await self._render(subject)
            if self._is_static or subject.text in (None, text) or await self._holds(subject, text):
                return Capture(subject, CaptureState.CAPTURED, text)
            return Capture(subject, CaptureState.DYNAMIC, text)
        except UpstreamError as error:
            if not isinstance(error, Refused):
                self._crashed_at[subject.id] = time.monotonic()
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


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "", text)
