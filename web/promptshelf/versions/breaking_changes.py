"""What differs between two descriptors, and whether it breaks callers.

Version history and `promptshelf check --baseline` both go by this.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from promptshelf.catalog.published_tags import with_tags_as_a_field
from promptshelf.descriptor import Argument, Descriptor
from promptshelf.jsontypes import Json
from promptshelf.origin import Origin, Skill

_FIELD_NAMES = {"icons": "icon", "_meta": "metadata"}


@dataclass(frozen=True)
class Change:
    summary: str
    breaking: bool = False


ADDED = Change("prompt added")
REMOVED = Change("prompt removed", breaking=True)
RESTORED = Change("prompt restored")
PASSED_OVER = Change("its file is no longer read as a prompt")
REREAD = Change("same file, read by other rules")
TEXT_CHANGED = Change("text changed")


def compare(old: Descriptor, new: Descriptor, ignoring: Collection[str] = ()) -> list[Change]:
    before, after = with_tags_as_a_field(old), with_tags_as_a_field(new)
    return [
        *([Change(f"renamed from `{old.name}` to `{new.name}`")] if old.name != new.name else []),
        *_argument_changes(old.arguments, new.arguments),
        *(
            Change(summary)
            for summary in _field_changes(before, after, but={"arguments", *ignoring})
        ),
    ]


def compare_files(old: Origin | None, new: Origin | None) -> list[Change]:
    """What changed in a file prompt or a skill, apart from its descriptor and its text."""
    if not (old and new):
        return []
    names = sorted(old.choices.keys() | new.choices.keys())
    changed = [name for name in names if old.choices.get(name) != new.choices.get(name)]
    changes = [Change(f"argument `{name}`: choices changed") for name in changed]
    if old.skill and new.skill and _digests(old.skill) != _digests(new.skill):
        changes.append(Change("skill files changed"))
    return changes


def _digests(skill: Skill) -> dict[str, str]:
    """A change to SKILL.md shows as one of text, unless that is never captured."""
    return {
        file.path: file.digest for file in (skill.other_files if skill.is_prompt else skill.files)
    }


def summarise(changes: list[Change]) -> str:
    return "; ".join(change.summary for change in changes)


def _argument_changes(
    old_list: Sequence[Argument], new_list: Sequence[Argument]
) -> Iterator[Change]:
    old = {argument.name: argument for argument in old_list}
    new = {argument.name: argument for argument in new_list}
    # One name gone and another in its place is taken for a rename.
    renames = {
        was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old
    }
    kept = {name: renames.get(name, name) for name in old if name in new or name in renames}

    for was, now in renames.items():
        yield Change(f"argument `{was}` renamed to `{now}`", breaking=True)
    for name in old:
        if name not in kept:
            yield Change(f"argument `{name}` removed", breaking=True)
    successors = set(kept.values())
    for name, argument in new.items():
        if name not in successors:
            kind = "required" if argument.required else "optional"
            yield Change(f"{kind} argument `{name}` added", breaking=argument.required)
    # Slash commands pass values by position, so inserting an argument before another breaks them.
    if list(kept.values()) != list(new)[: len(kept)]:
        order = ", ".join(f"`{name}`" for name in new)
        yield Change(f"arguments reordered to {order}", breaking=True)
    for was, now in kept.items():
        yield from _changes_within(old[was], new[now])


def _changes_within(old: Argument, new: Argument) -> Iterator[Change]:
    subject = f"argument `{new.name}`"
    if old.required != new.required:
        kind = "required" if new.required else "optional"
        yield Change(f"{subject} is now {kind}", breaking=new.required)
    for summary in _field_changes(old.json, new.json, but={"required"}):
        yield Change(f"{subject}: {summary}")


def _field_changes(old: Json, new: Json, but: set[str]) -> Iterator[str]:
    for key in sorted((old.keys() | new.keys()) - but - {"name"}):
        before, after = old.get(key), new.get(key)
        if before != after:
            verb = "added" if before is None else "removed" if after is None else "changed"
            yield f"{_FIELD_NAMES.get(key, key)} {verb}"
