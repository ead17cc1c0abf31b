"""What differs between two versions, in their descriptors and in their texts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from promptshelf.catalog.published_tags import with_tags_as_a_field
from promptshelf.descriptor import Descriptor
from promptshelf.digests import digest
from promptshelf.jsontypes import Json
from promptshelf.versions.breaking_changes import compare
from promptshelf.versions.history import Version
from promptshelf.versions.word_diff import Block, diff


@dataclass(frozen=True)
class VersionDiff:
    old: Version
    new: Version
    descriptor: list[Block]
    text: list[Block] | None  # None unless both have a text

    @property
    def changed_files(self) -> list[str]:
        """Of a skill's other files, whose earlier content is not kept."""
        old, new = self.old.files, self.new.files
        if old is None or new is None:
            return []
        return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))

    @property
    def is_breaking(self) -> bool:
        return any(each.breaking for each in compare(self.old.descriptor, self.new.descriptor))


def diff_versions(old: Version, new: Version) -> VersionDiff:
    descriptor = diff(outline(old.descriptor), outline(new.descriptor))
    text = None if old.text is None or new.text is None else diff(old.text, new.text)
    return VersionDiff(old, new, descriptor, text)


def outline(descriptor: Descriptor) -> str:
    """A descriptor as lines that people can compare."""
    lines = [*_field_lines(with_tags_as_a_field(descriptor), but=("arguments",))]
    for argument in descriptor.arguments:
        lines.append(f"argument {argument.name}" + " (required)" * argument.required)
        lines += [f"  {line}" for line in _field_lines(argument.json, but=("name", "required"))]
    return "".join(f"{line}\n" for line in lines)


def _field_lines(fields: Json, but: tuple[str, ...]) -> Iterator[str]:
    first = ["name", "title", "description"]
    for key in [*first, *sorted(fields.keys() - first)]:
        if key in fields and key not in but:
            value = fields[key]
            if not isinstance(value, str):
                value = json.dumps(value, sort_keys=True, ensure_ascii=False)
            yield f"{key}: {digest(value)[:8] if key == 'icons' else value}"
