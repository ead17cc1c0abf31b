"""The ways in which an editor can reach a prompt, and the one that is most likely to work."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from promptshelf.catalog.entry import Entry
from promptshelf.clients.client import Client
from promptshelf.clients.shape import Shape
from promptshelf.clients.slash_command import Command, Target

# As the editor's own file, from the prompt's own server, or through the gateway.
Way = Literal["own", "direct", "gateway"]
# When the gateway goes before another way that would also work.
Preference = Literal["never", "for servers", "always"]


def ways_to(entry: Entry, client: Client) -> list[Way]:
    """The gateway comes last, since it works only for a person who has connected to it."""
    origin, own_format = entry.origin, client.file_format
    ways: list[Way] = ["gateway"] if client.command else []
    if not entry.path:
        return ["direct", *ways] if ways else []
    is_own = origin and origin.command and own_format and origin.dialect == own_format.key
    return ["own", *ways] if is_own else ways


def prefers_gateway(entry: Entry, preference: Preference) -> bool:
    return preference == "always" or (preference == "for servers" and not entry.path)


def best_way(entry: Entry, client: Client, preference: Preference) -> Way | None:
    ways = ways_to(entry, client)
    return ways[-1 if prefers_gateway(entry, preference) else 0] if ways else None


def command_by(
    way: Way,
    entry: Entry,
    client: Client,
    values: Mapping[str, str] | None = None,
    shape: Shape | None = None,
) -> Command:
    target = Target.of(entry, values, shape, via_gateway=way == "gateway")
    if way == "own" and entry.origin and client.own_command:
        return client.own_command(replace(target, name=entry.origin.command))
    assert client.command
    return client.command(target)
