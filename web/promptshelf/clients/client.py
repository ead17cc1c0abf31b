"""What Promptshelf knows about one editor."""

from collections.abc import Callable
from dataclasses import dataclass

from promptshelf.clients.config_snippet import Address, Snippet
from promptshelf.clients.file_format import FileFormat
from promptshelf.clients.slash_command import Command, Target


@dataclass(frozen=True)
class Client:
    key: str
    label: str
    snippet: Callable[[Address], Snippet]
    command: Callable[[Target], Command] | None = None  # None where no syntax is published
    where_to_find: str = ""  # how people reach prompts in an editor that has no command
    skills_folder: str = ""  # in a project, if it reads Agent Skills
    install_link: Callable[[Address], str] | None = None  # opens the editor, to add the server
    file_format: FileFormat | None = None  # of its own prompt files
    own_command: Callable[[Target], Command] | None = None  # for one of those files
    sign_in_step: str = ""  # what starts its sign-in to a server, if it does not start by itself
