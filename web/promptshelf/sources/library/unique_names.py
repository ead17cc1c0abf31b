"""Gives each prompt in a library a name of its own, whatever the order in which they were found."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from promptshelf.sources.library.listed_file import ListedFile


def with_unique_names(prompts: list[ListedFile]) -> dict[str, ListedFile]:
    """By name. `prompts` are in the order of their paths."""
    wanted = Counter(prompt.name for prompt in prompts)
    named = {prompt.name: prompt for prompt in prompts if wanted[prompt.name] == 1}
    rivals: defaultdict[str, list[ListedFile]] = defaultdict(list)
    for prompt in prompts:
        if wanted[prompt.name] > 1:
            rivals[prompt.name].append(prompt)
    for group in rivals.values():
        owners = {each.candidate.owner for each in group}
        kinds = Counter((each.candidate.owner, each.candidate.kind) for each in group)
        # A file that is itself called so comes before one that only says so, such as its copy.
        for prompt in sorted(
            group,
            key=lambda each: (each.name != each.candidate.name, each.candidate.kind == "agent"),
        ):
            is_expected = kinds[prompt.candidate.owner, prompt.candidate.kind] == 1
            choices = _choices(prompt, by_owner=len(owners) > 1, by_kind=is_expected)
            name = next(name for name in choices if name not in named)
            named[name] = _renamed(prompt, name, is_expected=is_expected)
    return named


def _choices(prompt: ListedFile, *, by_owner: bool, by_kind: bool) -> Iterator[str]:
    candidate = prompt.candidate
    name = f"{candidate.owner}:{prompt.name}" if by_owner and candidate.owner else prompt.name
    yield name
    if by_kind:
        yield f"{name}-{candidate.kind}"
    yield from (candidate.path_name, candidate.path.replace("/", "-"))
    yield from (f"{name}-{number}" for number in count(2))


def _renamed(prompt: ListedFile, name: str, *, is_expected: bool) -> ListedFile:
    """Two plugins may well use one name, as may a skill and an agent. Otherwise it is a mistake."""
    if name == prompt.name or is_expected:
        return replace(prompt, name=name)
    clash = f"another file has the name `{prompt.name}`, so this one is called `{name}`"
    return replace(
        prompt, name=name, warnings=(*prompt.warnings, f"{prompt.candidate.path}: {clash}.")
    )
