"""A title for every prompt, though most have only a name."""

import re

from promptshelf.descriptor import Descriptor

_WORD_BREAK = re.compile(r"[\s_\-./:]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def title_of(descriptor: Descriptor) -> str:
    return (descriptor.title or "").strip() or _title_from_name(descriptor.name)


def _title_from_name(name: str) -> str:
    words = [word for word in _WORD_BREAK.split(name) if word]
    if " " not in name:
        words = [word.lower() if word.istitle() else word for word in words]
    title = " ".join(words) or name
    return title[:1].upper() + title[1:]
