"""What a chat message says, before any chat's own format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.versions import history
from promptshelf.versions.announcements import Event

_ITEMS_SHOWN = 10


@dataclass(frozen=True)
class Item:
    """Its words come from prompts and commits, so a format must keep them as text."""

    heading: str
    detail: str
    url: str


@dataclass(frozen=True)
class Message:
    heading: str  # in our own words only
    items: Sequence[Item]
    total: int  # with the changes that have no item
    url: str  # of Changes

    @property
    def more(self) -> str:
        left_out = self.total - len(self.items)
        return f"And {left_out:,} more" if left_out else ""

    def shortened(self) -> "Message":
        return replace(self, items=self.items[:-1])


def about(catalog: CatalogView, events: Sequence[Event], base_url: str) -> Message:
    shown = sorted(events, key=lambda each: not each.breaking)[:_ITEMS_SHOWN]
    entries = {entry.id: entry for entry in catalog.entries([each.prompt_id for each in shown])}
    items = [
        _item(catalog, entries[each.prompt_id], each, base_url)
        for each in shown
        if each.prompt_id in entries
    ]
    return Message(heading_of(events), items, len(events), f"{base_url}/changes")


def heading_of(events: Sequence[Event]) -> str:
    if not events:
        return "A test from Promptshelf"
    counts = Counter(each.change for each in events)
    breaking = sum(each.breaking for each in events)
    if len(events) == 1:
        return f"{'Breaking: a' if breaking else 'A'} prompt was {events[0].change}"
    parts = ", ".join(f"{count:,} {change}" for change, count in counts.most_common())
    return f"{len(events):,} changes to prompts: {parts}" + (
        f" ({breaking:,} breaking)" * bool(breaking)
    )


def _item(catalog: CatalogView, entry: Entry, event: Event, base_url: str) -> Item:
    version = history.version(catalog, entry, event.version)
    if event.label:
        what, who, why = f"labelled {event.label}", event.by, ""
    else:
        what, who, why = version.summary, version.author or "", version.message or ""
    name = f"{_line(entry.title, 80)} v{version.number} ({_line(entry.server.name, 40)})"
    detail = _line(what[:1].upper() + what[1:], 200)
    if who:
        detail += f" · by {_line(who, 60)}"
    if subject := _line(why.partition("\n")[0], 100):
        detail += f" · “{subject}”"
    heading = f"Breaking: {name}" if event.breaking else name
    return Item(heading, detail, f"{base_url}{entry.url}/history?to={version.number}")


def _line(text: str, length: int) -> str:
    line = "".join(filter(str.isprintable, " ".join(text[: 10 * length].split())))
    return line if len(line) <= length else f"{line[: length - 1]}…"
