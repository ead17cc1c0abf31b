"""Renders one version of a prompt, and never another in its place."""

from dataclasses import replace

from promptshelf.errors import Conflict
from promptshelf.playground.renderer import Call, Question, Renderer, Result
from promptshelf.sync.capture import placeholders_for
from promptshelf.versions.pinning import Pin, no_longer_given
from promptshelf.versions.transcript import transcript


async def render_pinned(renderer: Renderer, person: str, pin: Pin, call: Call) -> Result | Question:
    entry = pin.entry
    reply = await renderer.render(person, entry, replace(call, template=pin.template))
    if pin.reviewed_text is None:
        return reply
    if isinstance(reply, Question):
        raise no_longer_given(entry)
    text = transcript(reply.messages)
    if not pin.is_reproduced_by(text, call.arguments):
        # Either the server's wording has changed, or these values lead it down another branch.
        probe = Call(entry.capture_arguments or placeholders_for(entry.descriptor), counts_as=None)
        again = await renderer.render(person, entry, probe)
        if isinstance(again, Question) or transcript(again.messages) != pin.reviewed_text:
            raise no_longer_given(entry)
        if not pin.has_only_known_words(text, call.arguments):
            raise Conflict(
                f"With these values, {entry.server.name} adds wording that the captured text of "
                f"version {entry.version} does not have."
            )
    return replace(reply, description=entry.description)
