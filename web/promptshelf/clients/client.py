"""What Promptshelf knows about one editor."""

from collections.abc import Callable
from dataclasses import dataclass

from promptshelf.clients.config_snippet import Address, Snippet
from promptshelf.clients.slash_command import Command, Target


@dataclass(frozen=True)
class Client:
    key: str
    label: str
    snippet: Callable[[Address], Snippet]
    command: Callable[[Target], Command] | None = None  # None where no syntax is published
    where_to_find: str = ""  # how people reach prompts in an editor that has no command
    skills_folder: str = ""  # in a project, if it reads Agent Skills
