"""Finds what renders one version of a prompt, or says why nothing can."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.view import CatalogView
from promptshelf.errors import Conflict, Gone, NotFound
from promptshelf.sources.library.template import Template
from promptshelf.store.enums import CaptureState
from promptshelf.versions import history, labels


@dataclass(frozen=True)
class Pin:
    entry: Entry  # with the descriptor and the number of the version
    template: Template | None = None  # without one, its server renders it
    reviewed_text: str | None = None  # the captured text, which the server's answer must match

    def is_reproduced_by(self, text: str, values: Mapping[str, str]) -> bool:
        """Whether a text is the captured one, with these values in place of its placeholders."""
        placeholders = "|".join(re.escape(f"{{{{{name}}}}}") for name in values) or "(?!)"
        return text == re.sub(placeholders, lambda m: values[m[0][2:-2]], self.reviewed_text or "")

    def has_only_known_words(self, text: str, values: Mapping[str, str]) -> bool:
        """A server may leave out a sentence, or fill in a default that its descriptor names."""
        about = [f"{each.default or ''} {each.description or ''}" for each in self.entry.arguments]
        return _words(text) <= _words(
            " ".join([self.reviewed_text or "", *values.values(), *about])
        )


def pin(catalog: CatalogView, entry: Entry, wanted: int | str) -> Pin:
    """`wanted` is a version's number or a label."""
    is_label = isinstance(wanted, str) and not re.fullmatch("[0-9]{1,18}", wanted)
    number = _labelled(catalog, entry, str(wanted)) if is_label else int(wanted)
    version = history.version(catalog, entry, number)
    if not entry.server.configured:
        raise Gone(f"The server {entry.server.name} has been removed.")
    if version.change == "removed":
        raise Conflict(f"Version {number} records that the prompt was removed.")
    as_it_was = replace(entry, descriptor=version.descriptor, version=number, problem=None)
    is_computed = entry.capture_state == CaptureState.DYNAMIC
    if not is_computed and (template := history.template(catalog, entry, number)):
        return Pin(replace(as_it_was, removed=False), template)
    if number == entry.version and not is_label:
        return Pin(entry)
    if version.text is None:
        raise Conflict(f"No text was captured for version {number}, so it cannot be reproduced.")
    newest_text = history.version(catalog, entry, entry.version).text
    if entry.removed or newest_text not in (None, version.text):
        raise no_longer_given(as_it_was)
    return Pin(as_it_was, reviewed_text=version.text)


def no_longer_given(entry: Entry) -> Conflict:
    return Conflict(
        f"{entry.server.name} no longer gives the text of version {entry.version}, and a captured "
        "text cannot stand in for a server, which may do anything with a value."
    )


def _labelled(catalog: CatalogView, entry: Entry, label: str) -> int:
    if number := labels.of_prompt(catalog, entry).get(label.lower()):
        return number
    raise NotFound(f"This prompt has no version with the label {label[:40]}.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
