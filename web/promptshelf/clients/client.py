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
    install_link: Callable[[Address], str] | None = None  # opens the editor, to add the server
    file_format: FileFormat | None = None  # of its own prompt files
    reads_skills_from: str = ""  # for an editor that has no such files, but reads Agent Skills
    own_command: Callable[[Target], Command] | None = None  # for a file in its own format
    sign_in_step: str = ""  # what starts its sign-in to a server, if it does not start by itself

    @property
    def skills_folder(self) -> str:
        """In a project. Empty if it reads no Agent Skills."""
        return self.file_format.skills_folder if self.file_format else self.reads_skills_from
