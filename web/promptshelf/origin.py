"""What is known of a prompt beyond its descriptor, when it comes from a file or is a skill."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from promptshelf.jsontypes import Json

Kind = Literal["prompt", "command", "skill", "agent"]

SKILL_FILE = "SKILL.md"


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class SkillFile(_Value):
    path: str  # from the skill's folder
    size: int
    digest: str  # sha256:HEX
    uri: str  # at its own server


class Skill(_Value):
    uri: str  # of its SKILL.md, at its own server
    files: tuple[SkillFile, ...]  # with SKILL.md. Empty if they are unknown or over the limit
    front_matter: Json | None  # None unless it meets the specification
    is_prompt: bool = True  # whether its server also answers `prompts/get` for it

    def file(self, path: str) -> SkillFile | None:
        return next((each for each in self.files if each.path == path), None)

    @property
    def other_files(self) -> list[SkillFile]:
        return [each for each in self.files if each.path != SKILL_FILE]


class ClientNote(_Value):
    """Something that the file's own client acts on, and that we leave as text."""

    written: str
    effect: str  # a sentence about what the client would do


class FileExample(_Value):
    """An example in a file's front matter."""

    name: str
    arguments: dict[str, str] = {}
    expect: tuple[Json, ...] = ()


class Origin(_Value):
    kind: Kind = "prompt"
    path: str | None = None  # in its library
    dialect: str = ""
    command: str = ""  # what that dialect's client calls it
    is_native: bool = True  # that client makes the same of the file as we do
    revision: str = ""  # changes with any change to the file's text
    owner: str = ""  # by its front matter, its plugin or CODEOWNERS
    examples: tuple[FileExample, ...] = ()
    content_digest: str = ""  # changes with the text, and not with the file's name
    derived: tuple[str, ...] = ()  # the descriptor's fields that we made up from the text
    choices: dict[str, tuple[str, ...]] = {}  # by argument; MCP has no field for them
    client_notes: tuple[ClientNote, ...] = ()
    skill: Skill | None = None


def file_digests(origin: Origin | None) -> dict[str, str] | None:
    """Of a skill's other files, by path."""
    skill = origin.skill if origin else None
    return {each.path: each.digest for each in skill.other_files} if skill else None


class PassedOver(_Value):
    path: str  # a folder's ends with a slash
    reason: str


class DialectCount(_Value):
    dialect: str  # its label
    kind: Kind
    count: int


class LibrarySummary(_Value):
    """What a scan of a library found."""

    layout: str
    found: tuple[DialectCount, ...]
    passed_over: tuple[PassedOver, ...]
