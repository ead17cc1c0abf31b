"""Agent Skills, which no one editor owns."""

from promptshelf.clients.file_format import CannotCarry, FileFormat, Outline, markdown_file

_LONGEST_DESCRIPTION = 1024


def write(outline: Outline) -> str:
    if outline.arguments and not outline.takes_all_typed:
        raise CannotCarry("It has named arguments, and a skill has none.")
    outline.refuse(r"\$ARGUMENTS|(?<![^\s(])!`|^```!", "some clients would act on")
    fields = {"name": outline.name, "description": outline.description[:_LONGEST_DESCRIPTION]}
    return markdown_file(fields, outline.spelled(lambda *_: "$ARGUMENTS"))


FORMAT = FileFormat("skills", "Agent Skills", write, "{name}/SKILL.md")
