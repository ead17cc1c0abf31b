"""Reads the playground's form."""

import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request
from starlette.datastructures import FormData

from promptshelf.catalog.entry import Entry
from promptshelf.descriptor import Argument
from promptshelf.serving.middleware import MAX_BODY_BYTES


def field_name(argument: Argument, prefix: str = "arg") -> str:
    return f"{prefix}.{quote(argument.name)}"


@dataclass(frozen=True)
class ArgumentForm:
    data: FormData

    def all(self, name: str) -> list[str]:
        # Browsers submit every line break as CRLF.
        values = self.data.getlist(name)
        return [re.sub("\r\n?", "\n", value) for value in values if isinstance(value, str)]

    def text(self, name: str) -> str:
        return "".join(self.all(name)[:1])

    def arguments(self, entry: Entry) -> dict[str, str]:
        """A blank field is left out, unless its box for an empty string is ticked."""
        values = {}
        for argument in entry.arguments:
            value = self.text(field_name(argument))
            if value.strip() or field_name(argument, "empty") in self.data:
                values[argument.name] = value
        return values


async def _read(request: Request) -> ArgumentForm:
    return ArgumentForm(await request.form(max_files=0, max_part_size=MAX_BODY_BYTES))


Submitted = Annotated[ArgumentForm, Depends(_read)]
